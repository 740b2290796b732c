"""The flow of a study: run the missing cells, then write the report."""

from concurrent.futures import CancelledError
from pathlib import Path

import pandas as pd
from prefect import flow
from prefect.artifacts import create_link_artifact
from prefect.runtime import flow_run

from flows import progress
from flows.cluster import Workers
from flows.pipeline import tags
from flows.pipeline.tasks import stage
from flows.stores.mlflow_store import Store
from flows.stores.prefect_server import flow_run_url
from flows.study.cells import run_cell
from flows.study.folder import write_files
from flows.study.plan import Plan
from flows.study.record import Outcome, Record
from flows.study.results import Results

PROGRESS_LINES = 50


def run_study(store: Store, plan: Plan, workers: Workers, folder: Path) -> Results:
    @flow(name="fewlabel-study", flow_run_name="{study}", persist_result=False)
    def compare(study: str) -> None:  # a flow's parameters go to the server, so the tables stay out of them
        record = Record.take_over(store, plan.settings, str(flow_run.id))
        with record.running():
            _link_runs(record)
            outcomes, n_kept = run_cells(record, plan, workers)
            done.append(write_report(record, plan, outcomes, n_kept, folder))

    done: list[Results] = []  # Prefect would walk through every table of a returned value
    compare(plan.settings.name)
    return done[0]


@stage("cells")
def run_cells(record: Record, plan: Plan, workers: Workers) -> tuple[dict[str, Outcome], int]:
    """Each cell's outcome by its key, and how many of them an earlier call had left."""
    outcomes = record.keep_finished()
    missing = [cell for cell in plan.cells if cell.key not in outcomes]
    progress.say(f"Study {record.id}: {len(missing):,} of {len(plan.cells):,} cells to run")
    for number, (cell, future) in enumerate(workers.as_finished(run_cell, missing), 1):
        if future.cancelled() or isinstance(error := future.exception(), CancelledError):
            raise ConnectionError("The Dask scheduler has gone away.")
        outcomes[cell.key] = record.log_cell(cell, {} if error else future.result(), error)
        if number % (len(missing) // PROGRESS_LINES + 1) == 0:
            progress.advance(f"Cell {number:,} of {len(missing):,}", number / len(missing))
    return outcomes, len(plan.cells) - len(missing)


@stage("report")
def write_report(record: Record, plan: Plan, outcomes: dict[str, Outcome], n_kept: int, folder: Path) -> Results:
    rows = [
        {**cell.place, **outcome.metrics, "failure": outcome.failure, "run_id": outcome.run_id}
        for cell in plan.cells
        for outcome in [outcomes[cell.key]]
    ]
    results = Results.of(plan.settings, record.id, pd.DataFrame(rows), n_kept)
    for file in write_files(folder, results.files()):
        record.store.client.log_artifact(record.id, str(file))
    record.store.client.log_artifact(record.id, str(plan.files[0]), "input")
    return results


def _link_runs(record: Record) -> None:
    client = record.store.client
    client.set_tag(record.id, tags.FLOW_RUN_URL, flow_run_url(str(flow_run.id)))
    create_link_artifact(record.store.run_url(client.get_run(record.id)), f"MLflow run {record.id}", key="mlflow-run")
