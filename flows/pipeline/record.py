"""One MLflow run of ours: that of a `fewlabel run`, of a study, or of a study's cell."""

import math
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from flows import progress
from flows.pipeline import liveness
from flows.stores import tags
from flows.stores.addresses import without_credentials
from flows.stores.home import lock
from flows.stores.mlflow_store import Store
from ssl_core.errors import InputError


class Record:
    """Reads and writes the run. Every write may be repeated."""

    def __init__(self, store: Store, run: Run) -> None:
        self.store, self.run, self.id = store, run, run.info.run_id
        self.tags: dict[str, str] = dict(run.data.tags)
        self._logged: dict[str, set[tuple[int, float]]] = {}
        self._first_logged_at: dict[int, int] = {}

    def require_stopped(self) -> None:
        client = self.store.client
        if liveness.is_alive(run := client.get_run(self.id)) and liveness.doubt(client, run):
            progress.say(f"Waiting {liveness.DOUBT_SECONDS} s for a sign of life from run {self.id}")
            time.sleep(liveness.DOUBT_SECONDS)
        if liveness.is_alive(client.get_run(self.id)):
            raise InputError(f"Run {self.id} ({self.run.info.run_name}) is still running. Wait for it, or stop it.")

    def take_over(self, extra_tags: Mapping[str, str]) -> None:
        """Become the owner of a run that has stopped."""
        with lock("take-over"):
            self.require_stopped()
            self.tag({**liveness.ownership(), tags.ERROR: "", **extra_tags})
            self.store.client.update_run(self.id, "RUNNING")

    @contextmanager
    def running(self) -> Iterator[None]:
        """The run is seen to be alive during the block, and ends with it as finished, failed or killed."""
        try:
            with liveness.heartbeat(self.store.client, self.id):
                yield
        except BaseException as error:
            with suppress(Exception):  # the store may be what failed, and the first error is the one to show
                self.end(error)
            if advice := self.how_to_go_on(error):
                error.add_note(advice)
            raise
        self.end()

    def how_to_go_on(self, error: BaseException) -> str | None:
        return None

    def end(self, error: BaseException | None = None) -> None:
        if isinstance(error, Exception):
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            self.tag({tags.ERROR: without_credentials(f"{kind}{error}")})
        elif error:
            self.tag({tags.ERROR: "It was stopped."})
        status = "FINISHED" if error is None else "FAILED" if isinstance(error, Exception) else "KILLED"
        self.store.client.set_terminated(self.id, status)

    def tag(self, values: Mapping[str, str]) -> None:
        values = {name: value[: tags.VALUE_LENGTH] for name, value in values.items()}
        self.store.client.log_batch(self.id, tags=[RunTag(name, value) for name, value in values.items()])
        self.tags |= values

    def log_params(self, values: Mapping[str, Any]) -> None:
        new = {name: str(value) for name, value in values.items() if name not in self.run.data.params}
        self.store.client.log_batch(self.id, params=[Param(name, new[name][: tags.VALUE_LENGTH]) for name in new])

    def log_metrics(self, values: Mapping[str, float], step: int = 0) -> None:
        """MLflow doubles a point that comes again at another time, so skip an earlier life's and keep our time."""
        timestamp = self._first_logged_at.setdefault(step, int(time.time() * 1000))
        points = [Metric(name, float(value), timestamp, step) for name, value in values.items() if math.isfinite(value)]
        self.store.client.log_batch(self.id, [new for new in points if (step, new.value) not in self._earlier(new.key)])

    def _earlier(self, metric: str) -> set[tuple[int, float]]:
        if metric in self.run.data.metrics and metric not in self._logged:
            history = self.store.client.get_metric_history(self.id, metric)
            self._logged[metric] = {(point.step, point.value) for point in history}
        return self._logged.get(metric, set())

    def upload(self, source: Path, folder: str | None = None) -> None:
        """Put a file or a folder into the run's `folder`, under its own name."""
        if source.is_dir():
            self.store.client.log_artifacts(self.id, str(source), f"{folder}/{source.name}" if folder else source.name)
        else:
            self.store.client.log_artifact(self.id, str(source), folder)

    def remove(self, names: Collection[str]) -> None:
        """Those of these artifacts that the run has."""
        artifacts = get_artifact_repository(self.run.info.artifact_uri)
        for name in {file.path for file in artifacts.list_artifacts()}.intersection(names):
            artifacts.delete_artifacts(name)

    @contextmanager
    def downloaded(self, artifact: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(self.store.client.download_artifacts(self.id, artifact, scratch))
