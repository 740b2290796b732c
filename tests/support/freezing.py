"""Write the fixtures of a new stored format: `python tests/support/freezing.py tests/fixtures/format-N`.

They are a small model of each method with its answers, a run's served model, and a run that stopped halfway.
"""

import json
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from projects import Project, assays

from flows.pipeline import tasks
from flows.pipeline.model_folder import IN_FOLDER
from flows.stores import tags
from ssl_core import FewLabelClassifier, FewLabelRegressor, registry, save_model

OF_THIS_MACHINE = (tags.OWNER, tags.OUT, tags.FLOW_RUN, tags.ATTEMPT, "mlflow.", "prefect.")


def small_table():
    table = assays(n_given=16, n_rows=48)
    words = np.where(table["dose"] > 2, "strong smell in vial ", "clear and still in vial ")
    return table.assign(day=pd.date_range("2024-01-01", periods=48, freq="11D"), remark=words + table["sample"])


def freeze_models(folder):
    table, answers = small_table(), {}
    X, classes = table.drop(columns="y"), pd.cut(table["y"], 2, labels=["low", "high"]).astype(object)
    for task, methods in registry.METHODS.items():
        for name in methods:
            if task == "regression":
                answer = (model := FewLabelRegressor(name).fit(X, table["y"])).predict(X.tail(4))
            else:
                answer = (model := FewLabelClassifier(name).fit(X, classes)).predict_proba(X.tail(4))
            save_model(model, folder / f"{task}-{name}.fewlabel")
            answers[f"{task}-{name}"] = answer.tolist()
    X.tail(4).to_parquet(folder / "rows.parquet")
    (folder / "answers.json").write_text(json.dumps(answers) + "\n")


def freeze_runs(project, folder):
    assays().to_csv("assays.csv", index=False)
    project.call("run", "--params", project.write(method="m5", out="out"))
    project.call("predict", "out", "assays.csv", "--out", "served.csv")
    shutil.copy("served.csv", folder)
    shutil.copy(f"out/model/{IN_FOLDER}", folder / "served.fewlabel")

    def stop_in_the_third(*arguments, number, iterate=tasks.iterate):
        if number == 3:
            raise RuntimeError("stopped")
        return iterate(*arguments, number=number)

    with patch.object(tasks, "iterate", stop_in_the_third):
        project.call("run", "--params", project.write(method="mssra", params={"max_iter": 4}), code=1)
    run = project.runs()[0]
    shutil.copytree(run.info.artifact_uri.removeprefix("file://"), folder / "artifacts")
    points = [point for name in run.data.metrics for point in project.mlflow.get_metric_history(run.info.run_id, name)]
    record = {
        "tags": {name: value for name, value in run.data.tags.items() if not name.startswith(OF_THIS_MACHINE)},
        "params": run.data.params,
        "metrics": [[point.key, point.value, point.timestamp, point.step] for point in points],
    }
    (folder / "run.json").write_text(json.dumps(record).replace(str(project.folder), "/gone") + "\n")


if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    for part in ("models", "runs"):
        (target / part).mkdir(parents=True)
    freeze_models(target / "models")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        freeze_runs(Project(Path(scratch)), target / "runs")
