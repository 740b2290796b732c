"""A study's record in MLflow, from which a second call goes on: a parent run, and a nested run for each cell."""

import hashlib
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
from mlflow import MlflowException
from prefect import get_client

from flows.pipeline import liveness
from flows.pipeline.record import Record
from flows.stores import tags
from flows.stores.home import lock
from flows.stores.mlflow_store import Store
from flows.study.cells import Cell
from flows.study.settings import StudySettings
from flows.teams.sweeping import end_flow_run
from ssl_core.evaluation.measurement import Measurement, further_scores

STUDY_KEY, CELL_KEY = "fewlabel.study_key", "fewlabel.cell_key"  # hashes keep the user's text out of queries
NAME_LENGTH = 200
ANSWERS = "answers.npz"


@dataclass(frozen=True)
class Outcome:
    """What became of a cell: its metrics, or why it has none."""

    run_id: str
    metrics: Mapping[str, float]
    failure: str | None = None


class StudyRecord(Record):
    @classmethod
    def open(cls, store: Store, study: StudySettings, flow_run_id: str) -> Self:
        """Take over the run of the study of this name, which is made if there is none."""
        experiment_id, key = store.experiment_id(study.experiment), hashlib.sha256(study.name.encode()).hexdigest()
        ours = {tags.KIND: "study", STUDY_KEY: key, tags.FLOW_RUN: flow_run_id, **liveness.ownership()}
        with lock("new-study"):
            if (run := next(store.search(f"tags.`{STUDY_KEY}` = '{key}'", [experiment_id]), None)) is None:
                return cls(store, store.client.create_run(experiment_id, None, ours, study.name[:NAME_LENGTH]))
        (record := cls(store, run)).take_over(ours)
        with get_client(sync_client=True) as prefect:
            end_flow_run(prefect, run.data.tags.get(tags.FLOW_RUN))
        return record

    def how_to_go_on(self, error: BaseException) -> str:
        return "The finished cells are kept. The same command runs the others."

    def keep_finished(self) -> dict[str, Outcome]:
        """By cell key. The runs of cells that failed or were cut off are deleted, to make way for the next try."""
        finished = {}
        for run in list(self.store.search(f"tags.`{tags.PARENT}` = '{self.id}'", [self.run.info.experiment_id])):
            if (key := run.data.tags.get(CELL_KEY)) and run.info.status == "FINISHED":
                finished[key] = Outcome(run.info.run_id, run.data.metrics)
            elif key:
                self.store.client.delete_run(run.info.run_id)
        return finished

    def log_cell(self, cell: Cell, measured: Measurement | None, error: BaseException | None) -> Outcome:
        metrics = _finite(measured.metrics) if measured else {}
        links = {tags.KIND: "cell", CELL_KEY: cell.key, tags.PARENT: self.id}
        started = int(1000 * (time.time() - metrics.get("seconds", 0)))
        run = self.store.client.create_run(self.run.info.experiment_id, started, links, cell.title[:NAME_LENGTH])
        record, params = Record(self.store, run), cell.variant.params | cell.place
        record.log_params({"base_method": cell.variant.method} | {k: v for k, v in params.items() if v is not None})
        record.log_metrics(metrics)
        if measured:
            with TemporaryDirectory() as folder:
                np.savez_compressed(file := Path(folder, ANSWERS), truth=measured.truth, answers=measured.answers)
                record.upload(file)
        record.end(error)
        return Outcome(record.id, metrics, record.tags.get(tags.ERROR))

    def add_metrics(self, outcome: Outcome, metrics: list[str]) -> Outcome:
        """Work out those that a cell lacks from the answers that it kept, so that it need not run again."""
        missing = [metric for metric in metrics if metric not in outcome.metrics]
        if outcome.failure or not missing:
            return outcome
        record = Record(self.store, self.store.client.get_run(outcome.run_id))
        try:
            with record.downloaded(ANSWERS) as file, np.load(file) as kept:
                added = _finite(further_scores(kept["truth"], kept["answers"], missing))
        except MlflowException, OSError:  # someone removed the answers, and the cell's other metrics still stand
            return outcome
        record.log_metrics(added)
        return replace(outcome, metrics={**outcome.metrics, **added})


def _finite(metrics: Mapping[str, float]) -> dict[str, float]:
    return {name: value for name, value in metrics.items() if math.isfinite(value)}
