"""Against `mlflow server` with proxied artifacts, on the PostgreSQL database that FEWLABEL_TEST_POSTGRES names."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from projects import ROOT, SABOTAGED, background, eventually, free_port

from flows.teams.stack import await_answer

DATABASE = os.environ.get("FEWLABEL_TEST_POSTGRES", "")
OUTAGE_SECONDS = 10

needs_postgres = pytest.mark.skipif(not DATABASE, reason=".ci/run sets FEWLABEL_TEST_POSTGRES")


@contextmanager
def mlflow_server(port):
    options = ["--backend-store-uri", DATABASE, "--artifacts-destination", "proxied", "--workers", 1, "--port", port]
    env = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with background(sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", *options, env=env):
        await_answer(f"http://127.0.0.1:{port}/health")
        yield


@needs_postgres
def test_an_outage_loses_nothing_and_no_password_shows(project, prefect, monkeypatch):
    port = free_port()
    Path("mlflow.yaml").write_text(f"tracking_uri: http://ana:hunter2@127.0.0.1:{port}\nexperiment: team-{port}\n")
    for name in ("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD", "PGPASSWORD"):
        monkeypatch.setenv(name, "")
    project.sabotage("wait")
    with mlflow_server(port):
        process = project.start("run", "--params", project.write(**SABOTAGED, out="out", register=f"model-{port}"))
        eventually(Path("orders.waiting").exists)
    Path("orders").unlink()
    time.sleep(OUTAGE_SECONDS)
    with mlflow_server(port):
        shown = "".join(process.communicate(timeout=300))
        assert process.returncode == 0, shown
        run = project.runs()[0]
        assert run.info.artifact_uri.startswith("mlflow-artifacts:")
        assert sorted(point.step for point in project.mlflow.get_metric_history(run.info.run_id, "n_labeled")) == [
            *range(5)
        ]
        assert len(list(Path("proxied").rglob("iterations/*/labeled.parquet"))) == 5
        project.call("predict", f"models:/model-{port}@champion", "assays.csv", "--out", "x.csv", "--trust", "saboteur")
        project.call("dashboard", "--out", "out/site")

    monkeypatch.setenv("MLFLOW_TRACKING_URI", DATABASE)
    shown += project.call("runs").stdout
    assert shown.count(run.info.run_id) >= 3
    shown += repr([run.data, prefect.read_artifacts(), prefect.read_logs(), prefect.read_flow_runs()])
    shown += "".join(file.read_text(errors="ignore") for file in Path("out").rglob("*") if file.is_file())
    assert "hunter2" not in shown
    assert urlsplit(DATABASE).password not in shown


def test_prefect_yaml_deploys_to_a_work_pool(project, prefect, monkeypatch):
    from prefect.client.schemas.actions import WorkPoolCreate
    from prefect.workers.process import ProcessWorker

    template = ProcessWorker.get_default_base_job_template()
    prefect.create_work_pool(WorkPoolCreate(name="fewlabel", type="process", base_job_template=template))
    Path("prefect.yaml").write_text((ROOT / "prefect.yaml").read_text())
    store = project.folder / ".fewlabel"
    env = os.environ | {
        "FEWLABEL_DATA": str(project.folder / "assays.csv"),
        "FEWLABEL_TARGET": "y",
        "FEWLABEL_OUT": str(project.folder / "out"),
        "FEWLABEL_HOME": str(store),
        "MLFLOW_TRACKING_URI": f"sqlite:///{store / 'mlflow.db'}",
    }
    subprocess.run([sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all"], env=env, check=True)
    flow_run = prefect.create_flow_run_from_deployment(prefect.read_deployment_by_name("fewlabel/nightly").id)
    with background(sys.executable, "-m", "prefect", "worker", "start", "--pool", "fewlabel", "--type", "process"):
        eventually(lambda: prefect.read_flow_run(flow_run.id).state.is_final())
    assert prefect.read_flow_run(flow_run.id).state.is_completed()
    assert project.summary()["n_labeled"] == 40
