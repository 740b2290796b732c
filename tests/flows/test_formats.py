"""What a released version stored still opens. `tests/support/freezing.py` wrote the fixtures."""

import json

import pandas as pd
from mlflow.entities import Metric, Param
from projects import ROOT

from flows.stores.mlflow_store import Store

FORMAT_1 = ROOT / "tests" / "fixtures" / "format-1"
RUNS = FORMAT_1 / "runs"


def test_a_runs_model_gives_its_intervals(bare_project):
    bare_project.call("predict", RUNS / "served.fewlabel", RUNS / "artifacts/input/assays.csv", "--out", "answers.csv")
    pd.testing.assert_frame_equal(pd.read_csv("answers.csv"), pd.read_csv(RUNS / "served.csv"))


def test_a_half_finished_run_resumes(project):
    record, store = json.loads((RUNS / "run.json").read_text()), Store.open()
    run_id = store.client.create_run(store.experiment_id(), tags=record["tags"]).info.run_id
    params = [Param(*pair) for pair in record["params"].items()]
    store.client.log_batch(run_id, [Metric(*point) for point in record["metrics"]], params)
    store.client.log_artifacts(run_id, RUNS / "artifacts")
    store.client.set_terminated(run_id, "FAILED")

    result = project.call("resume", run_id, "--out", "out")
    assert "Iteration 2" not in result.stderr
    assert sorted(point.step for point in store.client.get_metric_history(run_id, "n_labeled")) == [0, 1, 2, 3, 4]
    last = pd.read_parquet(project.artifact(run_id, "iterations/004/labeled.parquet")).query("_iteration <= 2")
    stored = pd.read_parquet(RUNS / "artifacts/iterations/002/labeled.parquet")
    pd.testing.assert_frame_equal(last.reset_index(drop=True), stored)
