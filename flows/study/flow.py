"""The flow of a study: run the missing cells, then write the report."""

from concurrent.futures import CancelledError
from pathlib import Path

import pandas as pd
from prefect import flow
from prefect.runtime import flow_run

from flows import progress
from flows.cluster import Workers
from flows.pipeline.links import link_runs
from flows.pipeline.tasks import stage
from flows.stores.mlflow_store import Store
from flows.study.cells import run_cell
from flows.study.folder import write_files
from flows.study.plan import Plan
from flows.study.record import Outcome, StudyRecord
from flows.study.results import Results

PROGRESS_LINES = 50


def run_study(store: Store, plan: Plan, workers: Workers, folder: Path) -> Results:
    @flow(name="fewlabel-study", flow_run_name="{study}", persist_result=False)
    def compare(study: str) -> None:  # a flow's parameters go to the server, so the tables stay out of them
        record = StudyRecord.open(store, plan.settings, str(flow_run.id))
        with record.running():
            link_runs(record)
            outcomes, n_kept = run_cells(record, plan, workers)
            done.append(write_report(record, plan, outcomes, n_kept, folder))

    done: list[Results] = []  # Prefect would walk through every table of a returned value
    compare(plan.settings.name)
    return done[0]


@stage("cells")
def run_cells(record: StudyRecord, plan: Plan, workers: Workers) -> tuple[dict[str, Outcome], int]:
    """Each cell's outcome by its key, and how many of them an earlier call had left."""
    outcomes = record.keep_finished()
    missing = [cell for cell in plan.cells if cell.key not in outcomes]
    progress.say(f"Study {record.id}: {len(missing):,} of {len(plan.cells):,} cells to run")
    for number, (cell, future) in enumerate(workers.as_finished(run_cell, missing), 1):
        if future.cancelled() or isinstance(error := future.exception(), CancelledError):
            raise ConnectionError("The Dask scheduler has gone away.")
        outcomes[cell.key] = record.log_cell(cell, None if error else future.result(), error)
        if number % (len(missing) // PROGRESS_LINES + 1) == 0:
            progress.advance(f"Cell {number:,} of {len(missing):,}", number / len(missing))
    return outcomes, len(plan.cells) - len(missing)


@stage("report")
def write_report(record: StudyRecord, plan: Plan, outcomes: dict[str, Outcome], n_kept: int, folder: Path) -> Results:
    rows = [
        {**cell.place, **outcome.metrics, "failure": outcome.failure, "run_id": outcome.run_id}
        for cell in plan.cells
        for outcome in [record.add_metrics(outcomes[cell.key], plan.settings.further_metrics(cell.dataset.task))]
    ]
    results = Results.of(plan, record.id, pd.DataFrame(rows), n_kept)
    for file in write_files(folder, results.files()):
        record.upload(file)
    record.upload(plan.files[0], "input")
    return results
