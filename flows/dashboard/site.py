"""Write the site: `index.html`, and copies of the reports that it links to."""

import shutil
import tempfile
import time
from collections.abc import Hashable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from mlflow import MlflowException

from flows.dashboard.jobs import Job, read_champions, read_jobs
from flows.pipeline import out_folder
from flows.pipeline.liveness import Status
from flows.stores import tags
from flows.stores.home import Ports, local_url
from flows.stores.mlflow_store import Store
from flows.teams.history import PastRun, worth_resuming
from ssl_core.errors import InputError
from ssl_core.report.pages import render_page

INDEX, REPORTS = "index.html", "reports"
SIGNATURE = b'id="fewlabel-dashboard"'
REPORTS_A_JOB = 30
REFRESH_SECONDS = 60
RUN_ID = "[0-9a-f]" * 32


def write_site(store: Store, folder: Path) -> Path:
    """Returns the index. An earlier site in the folder is brought up to date, and nothing else there is touched."""
    index = folder / INDEX
    if index.exists() and SIGNATURE not in index.read_bytes():
        raise InputError(f"{index} is not a dashboard of fewlabel's. Move it, or choose another --out.")
    out_folder.require_writable(folder / REPORTS)
    (folder / REPORTS).mkdir(parents=True, exist_ok=True)
    experiments = store.experiment_names()
    runs = [PastRun.of(run, store) for run in store.search(tags.IS_RUN, list(experiments))]
    jobs, tables = read_jobs(store, runs), {key: store.table_url(key) for key in experiments}
    latest_link = next((run.prefect_url for run in runs if run.prefect_url), None)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".fewlabel-") as scratch:
        reports = _copy_reports(store, _shown_in_full(jobs, runs), folder / REPORTS, Path(scratch))
        page = render_page(
            "dashboard.html",
            title="Dashboard",
            experiments=experiments,
            tables=tables,
            jobs=jobs,
            runs=runs,
            stopped=list(worth_resuming(store, runs)),
            reports=reports,
            mlflow_ui=tables[runs[0].experiment_id] if runs else store.ui,
            prefect_ui=latest_link.partition("/runs/")[0] if latest_link else local_url(Ports.remembered().prefect),
            now=datetime.now(UTC),
        )
        Path(scratch, INDEX).write_text(page, encoding="utf-8")
        Path(scratch, INDEX).replace(index)
    for stale in (folder / REPORTS).glob(f"{RUN_ID}.html"):
        if stale.stem not in reports:
            stale.unlink()
    return index


def latest_change(store: Store) -> Hashable:
    """Differs from one call to the next if the site is out of date. It reads a few runs, however many there are."""
    experiments = list(store.experiment_names())
    running = store.search(tags.IS_RUNNING, experiments)
    ended = store.client.search_runs(experiments, tags.IS_RUN, max_results=1, order_by=["attributes.end_time DESC"])
    states = tuple((run.info.run_id, run.info.status, run.info.end_time) for run in (*running, *ended))
    now_and_then = time.monotonic() // REFRESH_SECONDS  # nothing tells that an older run was deleted
    return tuple(experiments), states, tuple(read_champions(store)), now_and_then


def _shown_in_full(jobs: list[Job], runs: list[PastRun]) -> set[str]:
    """The ids of the champions, of each job's latest runs, and of the latest experiments."""
    trials = [run for run in runs if run.is_experiment and run.status is Status.FINISHED]
    latest = [run for finished in (trials, *(job.finished for job in jobs)) for run in finished[:REPORTS_A_JOB]]
    return {run.id for run in latest} | {run.id for job in jobs for _, run in job.champions if run}


def _copy_reports(store: Store, wanted: set[str], folder: Path, scratch: Path) -> set[str]:
    """Returns the ids of the runs whose report is there."""
    for run_id in wanted:
        if not (copy := folder / f"{run_id}.html").exists():
            with suppress(MlflowException, OSError):  # someone removed it, and the run still belongs on the page
                shutil.move(store.client.download_artifacts(run_id, out_folder.REPORT, str(scratch)), copy)
    return {run_id for run_id in wanted if (folder / f"{run_id}.html").exists()}
