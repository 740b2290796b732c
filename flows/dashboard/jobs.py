"""Group past runs into jobs, each with its champions and its charts."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache

from flows.pipeline.liveness import Status
from flows.stores import tags
from flows.stores.mlflow_store import CHAMPION, Store
from flows.teams.history import PastRun
from ssl_core.report.charts import Chart, Series, chart

CHARTED = ("error", "labels_only_error", "n_given", "gain")


@dataclass(frozen=True)
class Champion:
    """The holder of a registered model's alias."""

    name: str
    version: str
    run_id: str | None
    job_key: str | None


@dataclass(frozen=True)
class Job:
    """The runs of one name and target, newest first. A champion's run may have been deleted."""

    runs: list[PastRun]
    champions: list[tuple[Champion, PastRun | None]]

    @cached_property
    def finished(self) -> list[PastRun]:
        return [run for run in self.runs if run.status is Status.FINISHED]

    def charts(self, number: int) -> list[Chart]:
        """Of the target with this number."""
        runs = [run for run in self.finished[::-1] if number < len(run.targets)]
        points = [(run.started.timestamp(), *map(run.targets[number].metrics.get, CHARTED)) for run in runs]
        return _charts(tuple(points)) if len(points) > 1 else []


@lru_cache(maxsize=64)  # `fewlabel up` writes the site whenever any run changes, and drawing is most of that work
def _charts(points: tuple[tuple[float | None, ...], ...]) -> list[Chart]:
    times, errors, labels_only, n_given, gains = zip(*points, strict=True)
    both = [Series("With unlabelled rows", times, errors), Series("Labels only", times, labels_only)]
    no_gain = Series("", [times[0], times[-1]], [0, 0], "guide")
    return [
        chart("Error", both, x_scale="time"),
        chart("Labelled rows", [Series("", times, n_given)], x_scale="time", y_scale="count"),
        chart("Gain from unlabelled rows", [Series("", times, gains), no_gain], x_scale="time", y_scale="percent"),
    ]


def read_champions(store: Store) -> list[Champion]:
    holders = [
        store.client.get_model_version(model.name, model.aliases[CHAMPION])
        for model in store.registered_models()
        if CHAMPION in model.aliases
    ]
    return [Champion(of.name, str(of.version), of.run_id, of.tags.get(tags.JOB_KEY)) for of in holders]


def read_jobs(store: Store, runs: list[PastRun]) -> list[Job]:
    """Those that ran last come first. Experiments belong to none."""
    histories: dict[tuple[str, str], list[PastRun]] = defaultdict(list)
    for run in runs:
        if not run.is_experiment:
            histories[run.experiment_id, run.job_key].append(run)
    jobs, champions, by_id = [], read_champions(store), {run.id: run for run in runs}
    for (_, key), history in histories.items():
        held = [(champion, by_id.get(champion.run_id or "")) for champion in champions]
        jobs.append(Job(history, [(one, run) for one, run in held if (run in history if run else one.job_key == key)]))
    return jobs
