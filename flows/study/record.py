"""A study's record in MLflow, from which a second call goes on: a parent run, and a nested run for each cell."""

import hashlib
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from mlflow.entities import Metric, Param, RunTag
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from flows.pipeline import liveness, tags
from flows.stores.addresses import without_credentials
from flows.stores.home import lock
from flows.stores.mlflow_store import Store
from flows.study.cells import Cell
from flows.study.settings import StudySettings
from flows.teams.sweeping import mark_crashed
from ssl_core.errors import InputError

STUDY_KEY, CELL_KEY = "fewlabel.study_key", "fewlabel.cell_key"  # hashes keep the user's text out of queries
NAME_LENGTH = 200


@dataclass(frozen=True)
class Outcome:
    """What became of a cell: its metrics, or why it has none."""

    run_id: str
    metrics: Mapping[str, float]
    failure: str | None = None


@dataclass(frozen=True)
class Record:
    store: Store
    experiment_id: str
    id: str

    @classmethod
    def take_over(cls, store: Store, study: StudySettings, flow_run_id: str) -> Self:
        """The run of the study of this name, which is made if there is none."""
        experiment_id, key = store.experiment_id(study.experiment), hashlib.sha256(study.name.encode()).hexdigest()
        ours = {tags.KIND: "study", STUDY_KEY: key, tags.FLOW_RUN: flow_run_id, tags.ERROR: "", **liveness.ownership()}
        with lock("take-over"):
            run = next(store.search(f"tags.`{STUDY_KEY}` = '{key}'", [experiment_id]), None)
            if run is None:
                run = store.client.create_run(experiment_id, None, ours, study.name[:NAME_LENGTH])
            elif liveness.is_alive(run):
                raise InputError(
                    f"The study {study.name!r} is running already. Wait for it, or give this one a `name`."
                )
            else:
                mark_crashed(run.data.tags.get(tags.FLOW_RUN))
                store.client.log_batch(run.info.run_id, tags=[RunTag(*tag) for tag in ours.items()])
                store.client.update_run(run.info.run_id, "RUNNING")
        return cls(store, experiment_id, run.info.run_id)

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            with liveness.running(self.store.client, self.id):
                yield
        except BaseException as error:
            error.add_note("The finished cells are kept. The same command runs the others.")
            raise

    def keep_finished(self) -> dict[str, Outcome]:
        """By cell key. The runs of cells that failed or were cut off are deleted, to make way for the next try."""
        finished = {}
        for run in list(self.store.search(f"tags.`{MLFLOW_PARENT_RUN_ID}` = '{self.id}'", [self.experiment_id])):
            if (key := run.data.tags.get(CELL_KEY)) and run.info.status == "FINISHED":
                finished[key] = Outcome(run.info.run_id, run.data.metrics)
            elif key:
                self.store.client.delete_run(run.info.run_id)
        return finished

    def log_cell(self, cell: Cell, metrics: Mapping[str, float], error: BaseException | None = None) -> Outcome:
        client, now = self.store.client, int(time.time() * 1000)
        failure = None if error is None else _describe(error)
        cell_tags = {tags.KIND: "cell", CELL_KEY: cell.key, MLFLOW_PARENT_RUN_ID: self.id}
        cell_tags |= {tags.ERROR: failure} if failure else {}
        started = now - int(1000 * metrics.get("seconds", 0))
        run_id = client.create_run(self.experiment_id, started, cell_tags, cell.title[:NAME_LENGTH]).info.run_id
        params = {**cell.variant.params, **cell.place, "base_method": cell.variant.method}
        metrics = {name: float(value) for name, value in metrics.items() if math.isfinite(value)}
        client.log_batch(
            run_id,
            [Metric(name, value, now, 0) for name, value in metrics.items()],
            [Param(name, str(value)[: tags.VALUE_LENGTH]) for name, value in params.items() if value is not None],
        )
        client.set_terminated(run_id, "FAILED" if failure else "FINISHED", now)
        return Outcome(run_id, metrics, failure)


def _describe(error: BaseException) -> str:
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return without_credentials(text)[: tags.VALUE_LENGTH]
