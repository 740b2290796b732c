"""What a run leaves, in its folder and in both stores."""

from pathlib import Path

import mlflow
import numpy as np
import openpyxl
import pandas as pd
import pytest
from prefect.client.schemas.filters import FlowRunFilter
from projects import N_GIVEN, N_ROWS, ROOT, SABOTAGED, assays, eventually

from flows.settings import load_settings
from flows.stores import tags
from ssl_core import FewLabelRegressor, read_table, registry

MSSRA = ["run", "assays.csv", "--target", "y", "--method", "mssra", "--set", "max_iter=3", "--out", "out"]


def of_flow_run(run):
    return {"flow_run_filter": FlowRunFilter(id={"any_": [run.data.tags[tags.FLOW_RUN]]})}


def test_a_run_from_end_to_end(project, prefect):
    result = project.call(*MSSRA)
    summary, (run,) = project.summary(), project.runs()
    assert summary["run_id"] == run.info.run_id
    assert (summary["n_labeled"], summary["n_unlabeled"], summary["iterations"]) == (N_GIVEN, N_ROWS - N_GIVEN, 3)
    assert summary["verdict_sentence"].split()[0] in result.stdout
    assert run.info.status == "FINISHED"
    assert {"T": "0.1", "max_iter": "3", "fingerprint": summary["fingerprint"]}.items() <= run.data.params.items()

    table = read_table("assays.csv")
    fitted = FewLabelRegressor("mssra", {"max_iter": 3}).fit(table.drop(columns="y"), table["y"])
    predictions = pd.read_csv("out/predictions.csv", dtype={"sample": str})
    pd.testing.assert_frame_equal(predictions[table.columns], assays(), check_dtype=False)
    np.testing.assert_array_equal(predictions["prediction"], fitted.transduction_)
    assert predictions["source"].value_counts().to_dict() == {"predicted": 108, "given": 40, "pseudo": 12}

    to_label = pd.read_csv("out/label_next.csv", dtype={"sample": str})
    assert to_label["sample"].tolist() == predictions.nsmallest(len(to_label), "label_next")["sample"].tolist()

    sizes = project.mlflow.get_metric_history(run.info.run_id, "n_labeled")
    assert sorted((point.step, point.value) for point in sizes) == [(0, 40), (1, 44), (2, 48), (3, 52)]
    last = pd.read_parquet(project.artifact(run.info.run_id, "iterations/003/labeled.parquet"))
    assert last.columns.tolist() == ["_row", *table.columns, "_iteration", "_score"]
    np.testing.assert_array_equal(last["_iteration"], predictions["iteration"][last["_row"]])

    served = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    np.testing.assert_array_equal(served.predict(table)["prediction"], fitted.predict(table))
    assert "fewlabel" not in Path("out/model/requirements.txt").read_text()

    def finished_tasks():
        names = {task.name for task in prefect.read_task_runs(**of_flow_run(run)) if task.state.is_completed()}
        return "write outputs" in names and names

    assert eventually(finished_tasks) >= {"ingest", "split", "iteration 1", "iteration 3", "final model", "evaluate"}
    artifacts = {artifact.key: artifact.data for artifact in prefect.read_artifacts(**of_flow_run(run))}
    assert run.info.run_id in artifacts["mlflow-run"]
    assert summary["verdict"] in artifacts["verdict"]
    assert run.data.tags[tags.FLOW_RUN] in run.data.tags[tags.FLOW_RUN_URL]


def test_an_experiment_scores_labels_that_training_never_sees(project):
    table = assays(n_given=N_ROWS)
    table.to_csv("assays.csv", index=False)
    project.call(*MSSRA, "--ratio", "0.3")
    first, metrics = pd.read_csv("out/predictions.csv"), project.runs()[0].data.metrics
    test = first[first["source"] == "test"]
    assert (len(test), (first["source"] == "given").sum()) == (40, 36)
    assert metrics["rmse"] == pytest.approx(np.sqrt(np.mean((test["prediction"] - test["y"]) ** 2)))
    assert {"hidden_rmse", "labels_only_rmse", "mae", "r2", "test_error", "pseudo_label_error"} <= metrics.keys()

    table.assign(y=table["y"].where(first["source"] == "given", -table["y"])).to_csv("assays.csv", index=False)
    project.call(*MSSRA, "--ratio", "0.3")
    ours = ["prediction", "source", "lower", "upper", "label_next"]
    pd.testing.assert_frame_equal(pd.read_csv("out/predictions.csv")[ours], first[ours])


def test_classes_in_a_workbook(project):
    table = assays().assign(sample=["007", "=1+1", *(f"s{row}" for row in range(2, N_ROWS))])
    table["y"] = pd.cut(table["y"], 2, labels=["low", "high"]).astype(object)
    with pd.ExcelWriter("assays.xlsx", engine_kwargs={"options": {"strings_to_formulas": False}}) as book:
        table.to_excel(book, index=False)
    project.call("run", "assays.xlsx", "--target", "y", "--method", "gaussian_em", "--out", "out")
    sheet = openpyxl.load_workbook("out/predictions.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:3]] == [("007", "s"), ("=1+1", "s")]
    predictions = pd.read_csv("out/predictions.csv")
    assert set(predictions["prediction"]) == {"low", "high"}
    assert predictions["confidence"].between(0.5, 1).all()
    soft = pd.read_parquet(project.artifact(project.summary()["run_id"], "iterations/001/labeled.parquet"))
    assert soft.columns.tolist() == ["_row", "y", "_weight"]


def test_a_task_that_fails_once_is_retried(project):
    project.sabotage("stumble")
    project.call("run", "--params", project.write(**SABOTAGED, out="out"))
    assert not (project.folder / "orders").exists()
    assert project.summary()["iterations"] == 4


def test_every_method_that_learns_from_unlabeled_rows_has_a_params_file():
    named = {load_settings(file).method for file in (ROOT / "params").glob("*.yaml")}
    assert {name for methods in registry.METHODS.values() for name in methods} - named == {"m5", "svr", "forest"}
