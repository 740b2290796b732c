"""What a released version stored still opens. `tests/support/freezing.py` wrote the fixtures."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from mlflow.entities import Metric, Param
from projects import ROOT

from flows.stores import tags
from flows.stores.mlflow_store import Store

FIXTURES = ROOT / "tests" / "fixtures"
FORMAT_1 = FIXTURES / "format-1"
every_format = pytest.mark.parametrize("runs", sorted(FIXTURES.glob("*/runs")), ids=lambda runs: runs.parent.name)


def restore(fixture, **other_tags):
    record, store = json.loads((fixture / "run.json").read_text()), Store.open()
    run_id = store.client.create_run(store.experiment_id(), tags=record["tags"] | other_tags).info.run_id
    params = [Param(*pair) for pair in record["params"].items()]
    store.client.log_batch(run_id, [Metric(*point) for point in record["metrics"]], params)
    store.client.log_artifacts(run_id, fixture / "artifacts")
    store.client.set_terminated(run_id, "FAILED")
    return run_id


@every_format
def test_a_runs_model_gives_its_intervals(bare_project, runs):
    (rows,) = runs.glob("artifacts/input/**/assays.csv")
    bare_project.call("predict", runs / "served.fewlabel", rows, "--out", "answers.csv")
    pd.testing.assert_frame_equal(pd.read_csv("answers.csv"), pd.read_csv(runs / "served.csv"))


@every_format
def test_a_half_finished_run_resumes_and_its_champion_is_challenged_after_a_move(project, runs):
    run_id = restore(runs)
    project.mlflow.log_artifact(run_id, shutil.copy(runs / "served.fewlabel", "model.fewlabel"), "model/data")
    project.mlflow.create_registered_model("assay")
    project.mlflow.create_model_version("assay", f"{project.mlflow.get_run(run_id).info.artifact_uri}/model", run_id)
    project.mlflow.set_registered_model_alias("assay", "champion", "1")
    project.go_to(project.folder.rename(project.folder.with_suffix(".moved")))

    assert "Iteration 2" not in project.call("resume", run_id, "--out", "out").stderr
    assert sorted(point.step for point in project.mlflow.get_metric_history(run_id, "n_labeled")) == [0, 1, 2, 3, 4]
    last = pd.read_parquet(project.artifact(run_id, "iterations/004/labeled.parquet")).query("_iteration <= 2")
    stored = pd.read_parquet(runs / "artifacts/iterations/002/labeled.parquet")
    pd.testing.assert_frame_equal(last.reset_index(drop=True), stored)
    printed = project.call("run", "assays.csv", "--target", "y", "--method", "svr", "--register", "assay").stdout
    assert "version 1 stays the champion: too few new labels, 0" in " ".join(printed.split())


@pytest.mark.parametrize(
    ("fixture", "other_tags"), [("auto-run", {}), ("runs", {tags.FINGERPRINT: "what an older reader saw"})]
)
def test_a_run_whose_checkpoints_do_not_fit_is_replayed_to_the_result_of_a_new_one(project, fixture, other_tags):
    run_id = restore(FORMAT_1 / fixture, **other_tags)
    project.mlflow.log_metric(run_id, "error", 1e9)
    assert "Iteration 1" in project.call("resume", run_id, "--out", "out").stderr
    run = project.mlflow.get_run(run_id)
    settings = json.loads(run.data.tags[f"{tags.SETTINGS}0"])
    shutil.copy(FORMAT_1 / fixture / "artifacts/input/assays.csv", ".")
    project.call("run", "--params", project.write(method=settings["method"], params=settings["params"], out="new"))
    assert Path("out/predictions.csv").read_text() == Path("new/predictions.csv").read_text()
    assert run.data.metrics["error"] == project.summary("new")["metrics"]["error"]
    assert run.data.tags[tags.FORMAT] == str(tags.FORMAT_VERSION)
