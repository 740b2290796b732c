import os
import shutil
from importlib.metadata import version

import pytest
from filelock import FileLock
from prefect import get_client
from projects import ROOT, Project, assays

from flows.stores.mlflow_store import Store
from flows.stores.prefect_internals import send_pending_records
from flows.stores.prefect_server import PRIVATE_SETTINGS, standby, start, using_api


@pytest.fixture(scope="session")
def empty_home(pytestconfig):
    """New stores take seconds to build, so all tests copy one pair, which pytest's cache keeps."""
    home = pytestconfig.cache.mkdir("stores") / f"mlflow-{version('mlflow')}-prefect-{version('prefect')}"
    with FileLock(f"{home}.lock"), pytest.MonkeyPatch.context() as patch:
        if not (home / "prefect" / "migrated-by").exists():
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
    ours = [f"FEWLABEL_{name}" for name in ("HOME", "PROJECT", "DEBUG", "TRUST", "SERVING", "DATABASE_URLS")]
    for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL", *ours):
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
        send_pending_records(10)  # or they would wait for a server that is gone, at exit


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
