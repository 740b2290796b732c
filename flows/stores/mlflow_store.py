"""Open the MLflow store that the user configured, or the embedded one."""

import os
import re
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict
lazy import mlflow
lazy from mlflow.entities import Run
lazy from mlflow.entities.model_registry import RegisteredModel

from flows.stores.addresses import move_credentials_to_environment, require_reachable, without_credentials
from flows.stores.home import Ports, file_url, home, local_url, lock, project_folder, sqlite_url
from flows.stores.relocation import follow_move
from flows.yaml_files import read_yaml
from ssl_core.errors import InputError
from ssl_core.settings import validate

SQLITE = "sqlite:///"
URI_VARIABLE = "MLFLOW_TRACKING_URI"
PAGE_SIZE = 1000
CHAMPION = "champion"
TRAINING_VIEW = {"mlflow.experimentKind": "custom_model_development"}  # or the UI opens on traces
TRAINING_QUERY = "workflowType=machine_learning"  # or it opens on its GenAI view


def config_file() -> Path:
    return project_folder() / (os.environ.get("FEWLABEL_MLFLOW_YAML") or "mlflow.yaml")


class MlflowConfig(BaseModel):
    """The content of `mlflow.yaml`. Whatever it leaves out is kept in the home folder."""

    model_config = ConfigDict(extra="forbid")

    tracking_uri: str | None = None
    experiment: str = "fewlabel"
    artifact_location: str | None = None

    @classmethod
    def load(cls) -> Self:
        """From the working directory. `MLFLOW_TRACKING_URI` overrides the file."""
        file = config_file()
        config = validate(cls, read_yaml(file) if file.exists() else {}, source=file.name)
        if config.tracking_uri and config.tracking_uri.startswith(SQLITE):
            path, mark, options = config.tracking_uri.partition("?")
            config.tracking_uri = sqlite_url(file.parent / _sqlite_file(path)) + mark + options
        if config.artifact_location and not re.match(r"[\w+-]{2,}:", config.artifact_location):  # `C:` is no scheme
            config.artifact_location = file_url(file.parent / config.artifact_location)
        config.tracking_uri = os.environ.get(URI_VARIABLE) or config.tracking_uri
        if config.tracking_uri and "://" not in config.tracking_uri and config.tracking_uri != "databricks":
            raise InputError("The tracking URI must look like sqlite:///runs.db or https://mlflow.example.org.")
        return config

    @property
    def uri(self) -> str:
        return move_credentials_to_environment(self.tracking_uri or sqlite_url(home() / "mlflow.db"))

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def artifact_root(self) -> str:
        """Unless a server chooses it. MLflow's own default follows the working directory."""
        return self.artifact_location or file_url(home() / "artifacts")

    def prepare(self) -> None:
        """Make sure that the store is there. This does not import MLflow, so it can run beside that import."""
        require_reachable("MLflow", self.uri, "Start it, or correct MLFLOW_TRACKING_URI or mlflow.yaml.")
        if self.uri.startswith("postgresql://") and not (find_spec("psycopg") or find_spec("psycopg2")):
            raise InputError("PostgreSQL needs a driver. Install fewlabel with its `postgres` extra.")
        if (self.artifact_location or "").startswith("s3:") and not find_spec("boto3"):
            raise InputError("An S3 artifact store needs boto3. Install fewlabel with its `s3` extra.")
        if self.uri.startswith(SQLITE):
            with lock("mlflow-store"):
                _migrate_sqlite(database := _sqlite_file(self.uri), ours=not self.tracking_uri)
                follow_move(database, self.artifact_root)


class Store:
    """An open MLflow store."""

    def __init__(self, config: MlflowConfig) -> None:
        users_own = os.environ.get(URI_VARIABLE, "")
        mlflow.set_tracking_uri(config.uri)  # proxied artifacts are resolved against the global address
        os.environ[URI_VARIABLE] = users_own  # which also goes there, and would outlast a change of folder
        if not users_own:
            del os.environ[URI_VARIABLE]
        self.client, self.config = mlflow.MlflowClient(config.uri, config.uri), config

    @classmethod
    def open(cls) -> Self:
        config = MlflowConfig.load()
        config.prepare()
        return cls(config)

    @property
    def ui(self) -> str:
        """The address at which a person can look at this store."""
        if self.config.is_server:
            return without_credentials(self.config.uri).rstrip("/")
        return local_url(Ports.remembered().mlflow)

    def run_url(self, run: Run) -> str:
        return f"{self.ui}/#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}?{TRAINING_QUERY}"

    def table_url(self, experiment_id: str) -> str:
        return f"{self.ui}/#/experiments/{experiment_id}/runs?{TRAINING_QUERY}"

    def experiment_id(self, name: str | None = None) -> str:
        """The experiment of this name, or the configured one. It is created if need be."""
        name = name or self.config.experiment
        location = self.config.artifact_location if self.config.is_server else self.config.artifact_root
        if (experiment := self.client.get_experiment_by_name(name)) is None:
            try:
                return self.client.create_experiment(name, location, TRAINING_VIEW)
            except mlflow.MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
                return self.experiment_id(name)
        if experiment.lifecycle_stage == "deleted":
            raise InputError(
                f"The MLflow experiment {name!r} was deleted. Name another in mlflow.yaml, or restore it with "
                f"`mlflow experiments restore -x {experiment.experiment_id}`."
            )
        return experiment.experiment_id

    def experiment_names(self) -> dict[str, str]:
        """By id."""
        return {found.experiment_id: found.name for found in _all_pages(self.client.search_experiments)}

    def registered_models(self) -> Iterator[RegisteredModel]:
        return _all_pages(self.client.search_registered_models)

    def search(self, query: str, experiment_ids: list[str] | None = None, page: int | None = None) -> Iterator[Run]:
        """Every matching run, newest first, through all pages. `query` must hold no text of the user's."""
        experiment_ids = experiment_ids or list(self.experiment_names())
        return _all_pages(partial(self.client.search_runs, experiment_ids, query, max_results=page or PAGE_SIZE))


def _all_pages(search: Callable[..., Any]) -> Iterator[Any]:
    yield from (page := search())
    while page.token:
        yield from (page := search(page_token=page.token))


def _sqlite_file(uri: str) -> Path:
    return Path(unquote(uri.removeprefix(SQLITE).partition("?")[0]))


def _migrate_sqlite(database: Path, ours: bool) -> None:
    """Create a database whole or not at all, and upgrade our own when MLflow has been."""
    stamp, current = home() / "mlflow-migrated-by", version("mlflow")
    if not database.exists():
        database.parent.mkdir(parents=True, exist_ok=True)
        draft = database.with_name(f"{database.name}.{os.getpid()}.draft")
        try:
            _upgrade(draft)
            with closing(sqlite3.connect(draft)) as connection:
                connection.execute("PRAGMA journal_mode=WAL")  # so that readers do not block a run
            for journal in ("wal", "shm"):  # of a database that someone has deleted
                database.with_name(f"{database.name}-{journal}").unlink(missing_ok=True)
            draft.replace(database)
        finally:
            draft.unlink(missing_ok=True)
    elif not ours or (stamp.exists() and stamp.read_text() == current):
        return
    else:
        _upgrade(database)
    if ours:
        stamp.write_text(current)


def _upgrade(database: Path) -> None:
    command = [sys.executable, "-P", "-m", "mlflow", "db", "upgrade", sqlite_url(database)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode:
        raise RuntimeError(f"MLflow could not set up {database}: {done.stderr.strip().rpartition(chr(10))[2]}")
