import os
import shutil

import pytest
from filelock import FileLock
from prefect import get_client
from projects import ROOT, Project, assays

from flows.stores.mlflow_store import Store
from flows.stores.prefect_server import PRIVATE_SETTINGS, standby, start, using_api


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    """New stores take seconds to build, so all tests copy one pair."""
    base = tmp_path_factory.getbasetemp()
    home = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "empty-home"
    with FileLock(f"{home}.lock"), pytest.MonkeyPatch.context() as patch:
        if not home.exists():
            patch.setenv("FEWLABEL_HOME", str(home))
            patch.delenv("MLFLOW_TRACKING_URI", raising=False)
            with standby() as process:
                Store.open()
                start(process)
    return home


@pytest.fixture
def bare_project(tmp_path, monkeypatch):
    """The working folder: it holds `assays.csv`, and no stores yet."""
    monkeypatch.chdir(tmp_path)
    for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL", "FEWLABEL_HOME", "FEWLABEL_PROJECT", "FEWLABEL_TRUST"):
        monkeypatch.setenv(name, "")
        monkeypatch.delenv(name)
    monkeypatch.setenv("SABOTAGE", str(tmp_path / "orders"))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, [ROOT, ROOT / "tests" / "support"])))
    assays().to_csv("assays.csv", index=False)
    return Project(tmp_path)


@pytest.fixture
def stored_project(bare_project, empty_home):
    """With empty stores. Each command starts its own Prefect server."""
    shutil.copytree(empty_home, bare_project.folder / ".fewlabel")
    return bare_project


@pytest.fixture(scope="session")
def prefect_url(empty_home, tmp_path_factory):
    """A separate Prefect server, as a team would have."""
    home = shutil.copytree(empty_home, tmp_path_factory.mktemp("server") / "home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FEWLABEL_HOME", str(home))
        server = standby(overrides={name: value for name, value in PRIVATE_SETTINGS.items() if "AUTH" not in name})
        patch.undo()
    with server as process:
        yield start(process)


@pytest.fixture
def project(stored_project, prefect_url, monkeypatch):
    """With an empty MLflow store, and the separate Prefect server."""
    monkeypatch.setenv("PREFECT_API_URL", prefect_url)
    with using_api(prefect_url):
        yield stored_project


@pytest.fixture
def prefect(project):
    with get_client(sync_client=True) as client:
        yield client
