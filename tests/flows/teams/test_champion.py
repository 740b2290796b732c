from pathlib import Path

import numpy as np
from projects import assays

from flows.pipeline import tags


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
    assert kept[-1] == {"summary.json", "report.html"}
    assert all("model" in files for files in kept[:-1])
    assert not any(tags.PRUNED in run.data.tags for run in registered)
    assert (
        "`keep` has removed"
        in project.call("predict", first.info.run_id, "assays.csv", "--out", "x.csv", code=2).stderr
    )
    assert not Path("x.csv").exists()
