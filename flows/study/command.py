"""`fewlabel compare`."""

from pathlib import Path

from flows import progress
from flows.stores.prefect_server import standby
from flows.stores.session import session


def compare(study_file: Path, out: Path | None, dask: str | None) -> None:
    with standby() as process, progress.progress_bar():
        # These imports come late so that the Prefect process can do its own at the same time.
        from flows.cluster import open_workers
        from flows.study.folder import check_folder, default_folder
        from flows.study.plan import plan_study

        plan = plan_study(study_file)
        folder = out or default_folder(plan.settings.name)
        check_folder(folder.absolute(), plan.files)
        with open_workers(dask) as workers, session(process) as store:
            from flows.study.flow import run_study

            results = run_study(store, plan, workers, folder)
    print(results.describe(folder))
    if len(results.failed) == len(results.cells):
        raise SystemExit(1)
