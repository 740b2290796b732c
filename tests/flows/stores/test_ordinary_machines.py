"""Proxies, odd paths, old consoles, and folders that move."""

import shutil
import socket
from importlib.metadata import version
from pathlib import Path, PureWindowsPath

import pytest
from projects import SABOTAGED

from flows.stores import mlflow_store
from flows.stores.home import file_url

ODD = "проект #1 a%20b $HOME"


def test_a_run_behind_a_proxy_in_an_odd_folder_on_an_old_console(bare_project, monkeypatch):
    Path(ODD, "home/prefect").mkdir(parents=True)
    Path(ODD, "home/prefect/migrated-by").write_text(version("prefect"))  # of a database that was deleted
    Path("assays.csv").rename(data := Path(ODD, f"{ODD}.csv"))
    for name in ("pyproject.toml", "uv.lock"):
        Path(name).write_text("# private")
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.setenv(name, "intranet.invalid")
        monkeypatch.setenv("FEWLABEL_HOME", f"{ODD}/home")
        monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
        done = bare_project.run("run", data, "--target", "y", "--method", "svr", "--out", f"{ODD}/out", "--register=a")
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert "Verdict" in done.stdout
    assert {path.name for path in Path().iterdir()} == {ODD, "pyproject.toml", "uv.lock"}
    assert {path.name for path in Path(ODD).iterdir()} == {data.name, "home", "out"}
    assert not {"pyproject.toml", "uv.lock"} & {path.name for path in Path(ODD).rglob("*")}
    for model in (f"{ODD}/out", "models:/a@champion", bare_project.summary(f"{ODD}/out")["run_id"]):
        bare_project.call("predict", model, data, "--out", f"{ODD}/{ODD} answers.csv")


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree], ids=["moved", "restored"])
def test_a_project_keeps_its_runs_models_and_resumes_wherever_it_goes(project, tmp_path_factory, carry):
    project.call("run", "--params", project.write(method="svr", out="out", register="assay"))
    project.sabotage("raise")
    project.call("run", "--params", project.write(**SABOTAGED, out="later"), code=1)
    Path("orders").unlink()
    project.go_to(carry(project.folder, tmp_path_factory.mktemp("elsewhere") / ODD))
    left_behind = sorted(project.folder.rglob("*"))

    project.call("predict", "models:/assay@champion", "assays.csv", "--out", "answers.csv")
    project.call("resume", project.runs()[0].info.run_id)
    assert Path("later/predictions.csv").exists()
    assert all(Path.from_uri(run.info.artifact_uri).is_relative_to(Path.cwd()) for run in project.runs())
    assert sorted(project.folder.rglob("*")) == left_behind


@pytest.mark.parametrize(
    ("path", "url"), [(r"C:\lab\a #1", "file:///C:/lab/a%20%231"), (r"\\server\share\lab", "file:////server/share/lab")]
)
def test_a_windows_folder_becomes_a_url_that_names_no_host(path, url):
    assert file_url(PureWindowsPath(path)) == url


def test_an_s3_store_names_its_extra(bare_project, monkeypatch):
    monkeypatch.setattr(mlflow_store, "find_spec", lambda name: None)
    Path("mlflow.yaml").write_text("artifact_location: s3://bucket/runs")
    assert "`s3` extra" in bare_project.call("runs", code=2).stderr
