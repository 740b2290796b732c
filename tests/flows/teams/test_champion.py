import shutil
from pathlib import Path

import mlflow
import numpy as np
from projects import assays

from flows.stores import tags


def test_the_alias_moves_only_on_the_evidence_of_new_labels_and_keep_spares_registered_models(project):
    def train(table, method, **settings):
        table.to_csv("assays.csv", index=False)
        result = project.call("run", "--params", project.write(method=method, out="out", keep=1, **settings))
        return " ".join(result.stdout.split())

    def champion():
        return int(project.mlflow.get_model_version_by_alias("assay", "champion").version)

    train(assays(12), "svr")
    assert "version 1 is the champion" in train(assays(12), "forest", register="assay")
    assert "too few new labels, 3" in train(assays(15).sample(frac=1, random_state=0), "m5", register="assay")
    assert champion() == 1
    assert "on 108 new labels" in train(assays(120), "m5", register="assay")
    assert champion() == 3
    table = assays(160)
    table["y"] = np.where(table.index < 120, table["y"].to_numpy()[::-1], table["y"])
    assert "version 3 stays" in train(table, "svr", register="assay")
    assert champion() == 3

    *registered, first = project.runs()
    kept = [{file.path for file in project.mlflow.list_artifacts(run.info.run_id)} for run in project.runs()]
    assert kept[-1] == {"summary.json", "report.html", "label_next.csv"}
    assert all("model" in files for files in kept[:-1])
    assert not any(tags.PRUNED in run.data.tags for run in registered)
    assert (
        "`keep` has removed"
        in project.call("predict", first.info.run_id, "assays.csv", "--out", "x.csv", code=2).stderr
    )
    assert not Path("x.csv").exists()

    its_run = project.mlflow.get_run(project.mlflow.get_model_version("assay", "3").run_id)
    project.mlflow.delete_run(its_run.info.run_id)
    shutil.rmtree(Path.from_uri(its_run.info.artifact_uri))  # as `mlflow gc` does
    project.call("predict", "models:/assay@champion", "assays.csv", "--out", "x.csv")
    assert len(mlflow.pyfunc.load_model("models:/assay@champion").predict(table)) == len(table)
    assert "version 3 stays the champion: on 40 new labels" in train(table, "svr", register="assay")
    project.call("dashboard")
    page = " ".join(Path("dashboard/index.html").read_text(encoding="utf-8").split())
    assert "version 3, whose run was deleted" in page
    assert "version 3 stays the champion: on 40 new labels" in page
