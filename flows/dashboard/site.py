"""Write the site: `index.html`, and copies of the reports that it links to."""

import shutil
import tempfile
from collections.abc import Hashable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from mlflow import MlflowException

from flows.dashboard.jobs import Job, read_champions, read_jobs
from flows.pipeline import out_folder, tags
from flows.stores.home import Ports, local_url
from flows.stores.mlflow_store import Store
from ssl_core.errors import InputError
from ssl_core.report.pages import render_page

INDEX, REPORTS = "index.html", "reports"
SIGNATURE = b'id="fewlabel-dashboard"'
REPORTS_A_JOB = 30
RUN_ID = "[0-9a-f]" * 32


def write_site(store: Store, folder: Path) -> Path:
    """Returns the index. An earlier site in the folder is brought up to date, and nothing else there is touched."""
    index = folder / INDEX
    if index.exists() and SIGNATURE not in index.read_bytes():
        raise InputError(f"{index} is not a dashboard of fewlabel's. Move it, or choose another --out.")
    out_folder.require_writable(folder / REPORTS)
    (folder / REPORTS).mkdir(parents=True, exist_ok=True)
    experiments = read_jobs(store)
    jobs = [job for jobs in experiments.values() for job in jobs]
    runs = sorted((run for job in jobs for run in job.runs), key=lambda run: run.started, reverse=True)
    latest_link = next((run.prefect_url for run in runs if run.prefect_url), None)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".fewlabel-") as scratch:
        reports = _copy_reports(store, jobs, folder / REPORTS, Path(scratch))
        page = render_page(
            "dashboard.html",
            title="Dashboard",
            experiments=experiments,
            runs=runs,
            reports=reports,
            mlflow_ui=store.ui,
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
    return tuple(experiments), states, tuple(read_champions(store))


def _copy_reports(store: Store, jobs: list[Job], folder: Path, scratch: Path) -> set[str]:
    """Those of the champions and of each job's latest runs. Returns the ids of the runs whose report is there."""
    wanted = {run.id for job in jobs for run in (*job.finished[:REPORTS_A_JOB], *(run for _, run in job.champions))}
    for run_id in wanted:
        if not (copy := folder / f"{run_id}.html").exists():
            with suppress(MlflowException, OSError):  # someone removed it, and the run still belongs on the page
                shutil.move(store.client.download_artifacts(run_id, out_folder.REPORT, str(scratch)), copy)
    return {run_id for run_id in wanted if (folder / f"{run_id}.html").exists()}
