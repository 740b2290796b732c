"""The command as a process, and its answers to bad input."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from projects import assays, free_port

TABLE = ["assays.csv", "--target", "y"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["asays.csv", "--target", "y"], "assays.csv"),
        (["assays.csv"], "--target"),
        (["assays.csv", "--target", "dos"], "Did you mean 'dose'"),
        ([*TABLE, "--method", "msra"], "Did you mean 'mssra'"),
        ([*TABLE, "--method", "mssra", "--set", "maxiter=3"], "Did you mean 'max_iter'"),
        ([*TABLE, "--method", "mssra", "--set", "T=-1"], "greater than 0"),
        ([*TABLE, "--method", "mssra", "--set", "regressors=[sklearn.svm.SVR]"], "at least two"),
        ([*TABLE, "--method", "mssra", "--set", "final_regressor=os.system"], "not a scikit-learn estimator"),
        ([*TABLE, "--set", "max_iter"], "NAME=VALUE"),
        ([*TABLE, "--seed", "1", "--seed", "2"], "--seed is given 2 times"),
        ([*TABLE, "--day-first", "--month-first"], "is given 2 times"),
        ([*TABLE, "--set", "max_iter=1", "--set", "max_iter=2"], "'max_iter' twice"),
        ([*TABLE, "--level", "90"], "level"),
        ([*TABLE, "--ratio", "10"], "ratio"),
        ([*TABLE, "--group", "cite"], "Did you mean 'site'"),
        ([*TABLE, "--out", "assays.csv"], "is a file"),
        ([*TABLE, "--out", "/proc/out"], "Cannot write"),
        (["few.csv", "--target", "y", "--task", "regression"], "label"),
        (["--params", "typo.yaml"], "Did you mean 'method'"),
    ],
)
def test_bad_input_exits_2_before_any_store_exists(bare_project, arguments, message):
    assays(n_given=1).to_csv("few.csv", index=False)
    bare_project.write("typo.yaml", metod="mssra")
    result = bare_project.call("run", *arguments, code=2)
    assert message in result.stderr
    assert not result.stdout
    assert not Path(".fewlabel").exists()


def test_a_server_that_does_not_answer_is_named_without_its_password(bare_project, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ana:hunter2@127.0.0.1:{free_port()}")
    stderr = bare_project.run("runs", code=2).stderr
    assert "does not answer" in stderr
    assert "hunter2" not in stderr


def test_help_imports_nothing_heavy():
    script = "import sys, flows.cli; print(*{'numpy', 'pydantic', 'prefect', 'mlflow', 'rich'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_two_demos_at_once_on_new_stores(bare_project):
    Path("flows").mkdir()
    Path("flows/__init__.py").write_text("raise SystemExit('the flows package of the user')")
    processes = [bare_project.start("run", "--seed", seed, "--set", "max_iter=2") for seed in range(2)]
    for process in processes:
        out, err = process.communicate(timeout=500)
        assert process.returncode == 0, err
        assert "Verdict" in out
        assert all(line.startswith(("[", "Run ")) for line in err.splitlines()), "no library speaks"
    assert [run.info.status for run in bare_project.runs()] == ["FINISHED"] * 2
    assert len({run.info.run_name for run in bare_project.runs()}) == 2
    assert len(list(Path("fewlabel-runs").glob("*/predictions.csv"))) == 2
    with closing(sqlite3.connect(".fewlabel/prefect/prefect.db")) as prefect:
        assert prefect.execute("SELECT state_type FROM flow_run").fetchall() == [("COMPLETED",)] * 2
        assert prefect.execute("SELECT state_type FROM task_run").fetchall() == [("COMPLETED",)] * 2 * 8
