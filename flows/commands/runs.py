"""`fewlabel runs`."""

from itertools import islice

from flows.stores import tags
from flows.stores.mlflow_store import Store
from flows.teams.history import PastRun, worth_resuming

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
    if stopped := next(worth_resuming(store, runs), None):
        print(f"\nTo go on with the latest run that stopped: fewlabel resume {stopped.id}")


def _cells(run: PastRun) -> tuple[str, ...]:
    error = ", ".join(f"{target.metrics['error']:.4g}" for target in run.targets if "error" in target.metrics)
    verdict = ", ".join(target.verdict for target in run.targets)
    name = "".join(filter(str.isprintable, run.job)) + " (experiment)" * run.is_experiment
    return run.id, f"{run.started.astimezone():%Y-%m-%d %H:%M}", run.status, name, run.method, error, verdict
