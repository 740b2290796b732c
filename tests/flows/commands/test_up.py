"""The whole stack, as a team uses it."""

import signal
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen
from uuid import UUID

import pytest
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.states import Cancelling, Scheduled
from projects import SABOTAGED, WEBSOCKET, all_gone, assays, eventually, http_status

from flows.stores import tags


@pytest.fixture
def stack(stored_project):
    """Serves a job whose runs are killed in their third iteration."""
    project = stored_project
    project.sabotage("keep-killing")
    job = project.write(**SABOTAGED, schedule={"interval": 6}, register="assay")
    process = project.start("up", job, "--trust", "saboteur")
    try:
        lines = [process.stdout.readline().split() for _ in range(3)]
        assert all(lines), process.stderr.read()
        project.urls, project.process = dict(lines), process
        project.prefect = SyncPrefectClient(f"{project.urls['Prefect']}/api")
        project.deployment = project.prefect.read_deployment_by_name("fewlabel/job")
        yield project
    finally:
        if process.poll() is None:
            process.kill()
        process.communicate()


def test_the_life_of_a_stack(stack, page):
    """One test, since starting the servers costs as much as all that follows."""
    killed = a_killed_run_is_marked_and_goes_on_with_retry(stack)
    a_dead_runner_is_started_again(stack)
    cancel_stops_compiled_code(stack)
    no_server_lets_a_foreign_page_in(stack)
    the_pages_can_be_read(stack, page, killed)

    servers = stack.process.children(recursive=True)
    listening = [link for server in [stack.process, *servers] for link in server.net_connections() if not link.raddr]
    assert {link.laddr.ip for link in listening} == {"127.0.0.1"}
    stack.process.send_signal(signal.SIGINT)
    assert stack.process.wait(60) == 0
    eventually(lambda: all_gone(servers), 20)


def statuses(stack):
    return [run.info.status for run in stack.runs()]


def tasks_of(stack, flow_run_id):
    return stack.prefect.read_task_runs(flow_run_filter=FlowRunFilter(id={"any_": [flow_run_id]}))


def dashboard(stack):
    with urlopen(stack.urls["Dashboard"]) as reply:
        assert reply.headers["Cache-Control"] == "no-store"
        return reply.read().decode()


def a_killed_run_is_marked_and_goes_on_with_retry(stack):
    prefect = stack.prefect
    eventually(stack.runs)
    prefect.pause_deployment(stack.deployment.id)
    eventually(lambda: all(run.state.is_final() for run in prefect.read_flow_runs()))
    eventually(lambda: set(statuses(stack)) == {"KILLED"})
    *later, killed = stack.runs()
    for run in later:
        stack.mlflow.delete_run(run.info.run_id)
    Path("orders").unlink()
    flow_run_id = UUID(killed.data.tags[tags.FLOW_RUN])
    eventually(lambda: prefect.read_flow_run(flow_run_id).state.is_crashed())
    eventually(lambda: all(task.state.is_final() for task in tasks_of(stack, flow_run_id)))
    eventually(lambda: f"resume {killed.info.run_id}" in dashboard(stack))

    prefect.set_flow_run_state(flow_run_id, Scheduled(name="AwaitingRetry"), force=True)  # what Retry in the UI does
    eventually(lambda: prefect.read_flow_run(flow_run_id).state.is_completed())
    assert statuses(stack) == ["FINISHED"]
    assert "iteration 1" not in [task.name for task in tasks_of(stack, flow_run_id) if task.flow_run_run_count > 1]
    eventually(lambda: "fewlabel resume" not in dashboard(stack))
    return killed


def a_dead_runner_is_started_again(stack):
    next(child for child in stack.process.children() if "flows.teams.runner_process" in child.cmdline()).kill()
    assert "is started again" in next(line for line in stack.process.stderr if "has died" in line)
    eventually(lambda: not stack.prefect.read_deployment(stack.deployment.id).paused)
    stack.prefect.pause_deployment(stack.deployment.id)
    assays(44).to_csv("assays.csv", index=False)
    stack.prefect.create_flow_run_from_deployment(stack.deployment.id)
    eventually(lambda: statuses(stack) == ["FINISHED"] * 2)
    assert stack.summary("fewlabel-runs/job")["n_labeled"] == 44
    eventually(lambda: all(run.state.is_final() for run in stack.prefect.read_flow_runs()))


def cancel_stops_compiled_code(stack):
    stack.sabotage("spin")
    assays(48).to_csv("assays.csv", index=False)
    flow_run = stack.prefect.create_flow_run_from_deployment(stack.deployment.id)
    eventually(Path("orders.waiting").exists)
    asked = time.monotonic()
    stack.prefect.set_flow_run_state(flow_run.id, Cancelling())
    eventually(lambda: statuses(stack)[0] == "KILLED")
    assert time.monotonic() - asked < 25, "Prefect's own kill comes after 30 s"
    eventually(lambda: all(task.state.is_final() for task in tasks_of(stack, flow_run.id)))
    assert stack.prefect.read_flow_run(flow_run.id).state.is_cancelled()
    assert {task.run_count for task in tasks_of(stack, flow_run.id)} == {1}


def no_server_lets_a_foreign_page_in(stack):
    for url in (f"http://{urlsplit(url).netloc}" for url in stack.urls.values()):
        assert http_status(url, Origin=url) == http_status(url, Host="localhost:8000") == 200
        for foreign in [{"Host": "example.invalid"}, {"Origin": "http://example.invalid"}, {"Origin": "null"}]:
            assert http_status(url, **foreign) == 403
    events = f"{stack.urls['Prefect']}/api/events/in"
    assert http_status(events, **WEBSOCKET) == 101
    assert http_status(events, **WEBSOCKET, Origin="http://example.invalid") == 403


def the_pages_can_be_read(stack, page, run):
    page.set_default_timeout(90_000)
    page.goto(run.data.tags[tags.FLOW_RUN_URL])
    page.get_by_text(run.info.run_name).first.wait_for()
    page.goto(f"{stack.urls['Prefect']}/deployments/deployment/{stack.deployment.id}/run")
    page.get_by_text("Header row").first.wait_for()
    form = page.inner_text("body")
    assert form.index("Table") < form.index("Method") < form.index("Output folder") < form.index("Header row")
    page.goto(stack.urls["MLflow"])
    page.get_by_role("link", name=run.info.run_name).wait_for()
    page.goto("about:blank")
    page.errors.clear()  # those pages are not ours
    eventually(lambda: "3 runs" in dashboard(stack))


def test_a_bad_schedule_is_refused_before_anything_starts(bare_project):
    assert "cron" in bare_project.call("up", bare_project.write(schedule={"cron": "nightly"}), code=2).stderr
    assert not Path(".fewlabel").exists()
