"""The whole stack, as a team uses it."""

import json
import signal
from pathlib import Path
from urllib.request import urlopen
from uuid import UUID

import pytest
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.states import Scheduled
from projects import SABOTAGED, all_gone, assays, eventually

from flows.pipeline import tags


@pytest.fixture
def stack(stored_project):
    """Serves a job whose runs are killed in their third iteration."""
    project = stored_project
    project.sabotage("keep-killing")
    process = project.start("up", project.write(**SABOTAGED, schedule={"interval": 6}, register="assay"))
    try:
        lines = [process.stdout.readline().split() for _ in range(3)]
        assert all(lines), process.stderr.read()
        project.urls, project.process = dict(lines), process
        yield project
    finally:
        if process.poll() is None:
            process.kill()
        process.communicate()


def test_a_schedule_fires_is_killed_resumes_skips_and_retrains(stack, page):
    prefect = SyncPrefectClient(f"{stack.urls['Prefect']}/api")
    deployment = prefect.read_deployment_by_name("fewlabel/job")
    assert "target" in json.dumps(deployment.parameter_openapi_schema)

    def status():
        return [run.info.status for run in stack.runs()]

    eventually(status)
    prefect.pause_deployment(deployment.id)
    eventually(lambda: all(run.state.is_final() for run in prefect.read_flow_runs()))
    eventually(lambda: set(status()) == {"KILLED"})
    *later, killed = stack.runs()
    for run in later:
        stack.mlflow.delete_run(run.info.run_id)
    Path("orders").unlink()
    flow_run_id = UUID(killed.data.tags[tags.FLOW_RUN])
    eventually(lambda: prefect.read_flow_run(flow_run_id).state.is_crashed())
    eventually(lambda: f"resume {killed.info.run_id}" in urlopen(stack.urls["Dashboard"]).read().decode())

    prefect.set_flow_run_state(flow_run_id, Scheduled(name="AwaitingRetry"), force=True)  # what Retry in the UI does
    eventually(lambda: prefect.read_flow_run(flow_run_id).state.is_completed())
    assert status() == ["FINISHED"]
    its_tasks = prefect.read_task_runs(flow_run_filter=FlowRunFilter(id={"any_": [flow_run_id]}))
    assert not [task for task in its_tasks if task.name == "iteration 1" and task.flow_run_run_count > 1]

    unchanged = prefect.create_flow_run_from_deployment(deployment.id)
    eventually(lambda: prefect.read_flow_run(unchanged.id).state.name == "Skipped")
    assays(60).to_csv("assays.csv", index=False)
    prefect.create_flow_run_from_deployment(deployment.id)
    eventually(lambda: status() == ["FINISHED"] * 2)
    assert stack.summary("fewlabel-runs/job")["n_labeled"] == 60

    page.goto(killed.data.tags[tags.FLOW_RUN_URL])
    page.get_by_text("iteration 4").first.wait_for(state="attached", timeout=90_000)
    page.goto(f"{stack.urls['MLflow']}/#/experiments/{killed.info.experiment_id}/runs?compareRunsMode=CHART")
    page.get_by_placeholder("Search metric charts").fill("n_labeled", timeout=90_000)
    eventually(lambda: page.locator(".scatterlayer").first.locator("path.js-line").count() >= 2, 60)
    page.goto("about:blank")
    page.errors.clear()  # those two pages are not ours
    page.goto(stack.urls["Dashboard"])
    eventually(lambda: page.reload() and "2 runs" in page.inner_text("header"))

    servers = stack.process.children(recursive=True)
    listening = [link for server in [stack.process, *servers] for link in server.net_connections() if not link.raddr]
    assert {link.laddr.ip for link in listening} == {"127.0.0.1"}
    stack.process.send_signal(signal.SIGINT)
    assert stack.process.wait(60) == 0
    eventually(lambda: all_gone(servers), 20)


def test_a_bad_schedule_is_refused_before_anything_starts(bare_project):
    assert "cron" in bare_project.call("up", bare_project.write(schedule={"cron": "nightly"}), code=2).stderr
    assert not Path(".fewlabel").exists()
