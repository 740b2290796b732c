"""A run that stopped, however it did, ends where an unbroken one does."""

import errno
import signal
from pathlib import Path
from uuid import UUID

import pytest
from projects import SABOTAGED, all_gone, eventually, http_status

from flows.pipeline import tasks
from flows.stores import tags


@pytest.fixture(scope="session")
def remembered():
    return {}


@pytest.fixture
def unbroken(project, remembered):
    if not remembered:
        project.call("run", "--params", project.write(**SABOTAGED), "--out", "unbroken")
        remembered.update(outcome(project, "unbroken"))
        project.mlflow.delete_run(project.summary("unbroken")["run_id"])
    project.write(**SABOTAGED, out="out")
    return remembered


def outcome(project, out="out"):
    summary = project.summary(out)
    run_id = summary.pop("run_id")
    history = {
        name: sorted((point.step, point.value) for point in project.mlflow.get_metric_history(run_id, name))
        for name in project.mlflow.get_run(run_id).data.metrics
    }
    sets = [project.artifact(run_id, f"iterations/{number:03}/labeled.parquet").read_bytes() for number in range(5)]
    return {"summary": summary, "rows": Path(out, "predictions.csv").read_text(), "history": history, "sets": sets}


def stored_file(run, path):
    return Path(run.info.artifact_uri.removeprefix("file://"), path)


@pytest.mark.parametrize(("action", "code", "status"), [("mask", 130, "KILLED"), ("kill", -9, "RUNNING")])
def test_resume_after_the_process_ended(project, prefect, unbroken, action, code, status):
    project.sabotage(action)
    stopped = project.run("run", "--params", "job.yaml", code=code)
    (run,) = project.runs()
    assert (run.info.status, run.data.tags[tags.ITERATION]) == (status, "2")
    assert "Traceback" not in stopped.stderr
    assert run.info.run_id in stopped.stderr
    assert f"fewlabel resume {run.info.run_id}" in project.call("runs").stdout
    written = stored_file(run, "iterations/002/labeled.parquet").stat().st_mtime_ns

    Path("orders").unlink(missing_ok=True)
    Path("assays.csv").unlink()
    project.call("resume", run.info.run_id[:8])
    assert [(again.info.run_id, again.info.status) for again in project.runs()] == [(run.info.run_id, "FINISHED")]
    assert stored_file(run, "iterations/002/labeled.parquet").stat().st_mtime_ns == written
    assert outcome(project) == unbroken
    assert prefect.read_flow_run(UUID(run.data.tags[tags.FLOW_RUN])).state.type in ("FAILED", "CRASHED")


def test_a_live_run_is_refused_and_its_private_server_dies_with_it(stored_project):
    project = stored_project
    project.sabotage("wait")
    process = project.start("run", "--params", project.write(**SABOTAGED))
    eventually(Path("orders.waiting").exists)
    servers = process.children(recursive=True)
    addresses = {link.laddr.ip for server in servers for link in server.net_connections() if link.status == "LISTEN"}
    assert addresses == {"127.0.0.1"}
    (port,) = {link.laddr.port for server in servers for link in server.net_connections() if link.status == "LISTEN"}
    assert http_status(f"http://127.0.0.1:{port}/api/admin/version") == 401
    assert http_status(f"http://127.0.0.1:{port}/api/health", Host="example.invalid") == 403
    assert "still running" in project.call("resume", project.runs()[0].info.run_id, code=2).stderr
    process.send_signal(signal.SIGKILL)
    process.communicate()
    eventually(lambda: all_gone(servers), 20)


@pytest.mark.parametrize("damage", [lambda data: data[:-30], lambda data: data[:60] + bytes(8) + data[68:]])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(project, unbroken, damage):
    project.sabotage("raise")
    project.call("run", "--params", "job.yaml", code=1)
    (run,) = project.runs()
    checkpoint = stored_file(run, "iterations/002/checkpoint.zip")
    sound = checkpoint.read_bytes()
    checkpoint.write_bytes(damage(sound))
    Path("orders").unlink()
    project.call("resume", run.info.run_id)
    assert checkpoint.read_bytes() == sound
    assert outcome(project) == unbroken


def test_a_full_disk_leaves_no_part_of_an_output(project, unbroken, monkeypatch):
    def fill_the_disk(folder, *_):
        folder.mkdir()
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(tasks, "write_model_folder", fill_the_disk)
        assert "No space left" in project.call("run", "--params", "job.yaml", code=1).stderr
    assert [path.name for path in Path("out").rglob("*") if path.is_file()] == ["run.lock"]
    project.call("resume", project.runs()[0].info.run_id, "--out", "elsewhere")
    assert outcome(project, "elsewhere") == unbroken


def test_from_iteration_makes_a_new_linked_run(project, unbroken):
    project.call("run", "--params", "job.yaml")
    first = project.summary()["run_id"]
    assert "reached iteration 4" in project.call("resume", first, "--from-iteration", "9", code=2).stderr
    result = project.call("resume", first, "--from-iteration", "2", "--out", "again")
    assert "Iteration 1" not in result.stderr
    assert "Iteration 2" in result.stderr
    assert project.mlflow.get_run(project.summary("again")["run_id"]).data.tags[tags.RERUN_OF] == first
    assert outcome(project, "again") == outcome(project) == unbroken

    assert "already finished" in project.call("resume", first, "--out", "copy").stderr
    assert outcome(project, "copy") == unbroken
