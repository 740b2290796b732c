from pathlib import Path

import pandas as pd
import pytest
import yaml
from dask_cluster import dask_cluster
from projects import SABOTAGED, all_gone, assays, free_port

from flows import cluster
from flows.stores import tags
from flows.stores.mlflow_store import Store
from flows.study.folder import OUR_NAMES

IN_ONE_CELL = 100
"""The size of L that only the sabotaged method reaches, and only at the larger ratio of the larger table."""


@pytest.fixture
def study(bare_project):
    assays(160).to_csv("large.csv", index=False)
    assays(60).to_csv("small.csv", index=False)
    datasets = [{"path": f"{name}.csv", "target": "y"} for name in ("large", "small")]
    settings = {"datasets": datasets, "methods": [SABOTAGED | {"name": "ours"}, "svr"], "ratios": [0.2, 0.9]}
    for name in ("here", "there"):
        Path(f"{name}.yaml").write_text(yaml.safe_dump(settings))


def runs_of_kind(kind):
    return list(Store.open().search(f"tags.`{tags.KIND}` = '{kind}'"))


def test_a_study_survives_killed_workers_and_dask_gives_the_local_results(project, study):
    project.sabotage("kill", IN_ONE_CELL)
    printed = project.call("compare", "here.yaml", "--out", "local").stdout
    assert "8 cells: 7 run now, 0 kept from before, 1 failed" in printed
    assert "Failed: large, ours, ratio 0.9: RuntimeError: The worker process died" in printed
    first = pd.read_csv("local/results.csv")

    for name in ("here", "there"):
        Path(f"{name}.yaml").write_text(Path(f"{name}.yaml").read_text() + "metrics: max_error\nbaseline: svr\n")
    assert "1 run now, 7 kept from before, 0 failed" in project.call("compare", "here.yaml", "--out", "local").stdout
    local = pd.read_csv("local/results.csv")
    assert (first["run_id"] == local["run_id"]).tolist() == first["error"].notna().tolist()
    assert {"dataset", "method", "ratio", "seed", "error", "labels_only_error", "seconds"} <= set(local.dropna(axis=1))
    assert (local["max_error"] > local["error"]).all()
    names = {file.name for file in Path("local").glob("[!.]*")}
    assert {"report.html", "regression-scores-max_error.tex", "regression-error-by-ratio-1-large.pdf"} <= names
    assert all(map(OUR_NAMES.fullmatch, names))

    (parent,), cells = runs_of_kind("study"), {run.info.run_id: run for run in runs_of_kind("cell")}
    assert cells.keys() == set(local["run_id"])
    assert {run.info.status for run in [parent, *cells.values()]} == {"FINISHED"}
    cell = cells[local["run_id"][0]].data
    assert cell.tags["mlflow.parentRunId"] == parent.info.run_id
    assert cell.params.items() >= {"dataset": "large", "method": "ours", "ratio": "0.2", "T": "0.25"}.items()
    assert cell.metrics["error"] == pytest.approx(local["error"][0])

    project.sabotage("kill", IN_ONE_CELL)
    with dask_cluster(project.folder / "elsewhere") as (address, workers):
        assert "8 run now" in project.call("compare", "there.yaml", "--out", "dask", "--dask", address).stdout
        assert sorted(all_gone([worker]) for worker in workers) == [False, True]
    varying = ["seconds", "labels_only_seconds", "run_id"]
    on_dask = pd.read_csv("dask/results.csv")
    pd.testing.assert_frame_equal(on_dask.drop(columns=varying), local.drop(columns=varying), check_exact=True)


def test_a_cluster_that_does_not_answer_is_bad_input(bare_project, study, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_SECONDS", 0.2)
    result = bare_project.call("compare", "here.yaml", "--dask", f"tcp://127.0.0.1:{free_port()}", code=2)
    assert "No Dask scheduler answers" in result.stderr
    assert not Path(".fewlabel").exists()
