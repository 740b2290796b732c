"""`fewlabel runs`."""

from itertools import islice

from flows.pipeline import tags
from flows.stores.mlflow_store import Store
from flows.teams.history import PastRun

HEADINGS = ("Run", "Started", "State", "Name", "Method", "Error", "Verdict")


def list_runs(limit: int) -> None:
    store = Store.open()
    runs = [PastRun.of(run, store) for run in islice(store.search(tags.IS_RUN, page=min(limit, 1000)), limit)]
    if not runs:
        print("No runs yet. `fewlabel run TABLE --target COL` starts one.")
        return
    rows = [HEADINGS, *map(_cells, runs)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths, strict=False)).rstrip())
    if stopped := next((run for run in runs if run.is_resumable), None):
        print(f"\nTo go on with the latest run that stopped: fewlabel resume {stopped.id}")


def _cells(run: PastRun) -> tuple[str, ...]:
    error = f"{run.metrics['error']:.4g}" if "error" in run.metrics else ""
    name = "".join(filter(str.isprintable, run.job))
    return run.id, f"{run.started.astimezone():%Y-%m-%d %H:%M}", run.status, name, run.method, error, run.verdict
