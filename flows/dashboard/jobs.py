"""Group past runs into jobs, each with its champions and its charts."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from flows.pipeline import tags
from flows.stores.mlflow_store import CHAMPION, Store
from flows.teams.history import PastRun
from ssl_core.report.charts import Chart, Series, chart


@dataclass(frozen=True)
class Champion:
    """The holder of a registered model's alias."""

    name: str
    version: str
    run_id: str | None


@dataclass(frozen=True)
class Job:
    """The runs of one name and target, newest first. Errors of different targets cannot share a chart."""

    name: str
    runs: list[PastRun]
    champions: list[tuple[Champion, PastRun]]

    @cached_property
    def finished(self) -> list[PastRun]:
        return [run for run in self.runs if run.status == "finished" and "error" in run.metrics]

    @property
    def charts(self) -> list[Chart]:
        if not self.finished:
            return []
        runs = self.finished[::-1]
        times = [run.started.timestamp() for run in runs]

        def series(name: str, metric: str) -> Series:
            return Series(name, times, [run.metrics.get(metric) for run in runs])

        errors = [series("With unlabelled rows", "error"), series("Labels only", "labels_only_error")]
        no_gain = Series("", [times[0], times[-1]], [0, 0], "guide")
        measure = "RMSE" if runs[-1].task == "regression" else "Error rate"
        return [
            chart(measure, errors, x_scale="time"),
            chart("Labelled rows", [series("", "n_given")], x_scale="time", y_scale="count"),
            chart("Gain from unlabelled rows", [series("", "gain"), no_gain], x_scale="time", y_scale="percent"),
        ]


def read_champions(store: Store) -> list[Champion]:
    holders = [
        (model.name, model.aliases[CHAMPION]) for model in store.registered_models() if CHAMPION in model.aliases
    ]
    return [
        Champion(name, str(version), store.client.get_model_version(name, version).run_id) for name, version in holders
    ]


def read_jobs(store: Store) -> dict[str, list[Job]]:
    """By experiment. Those that ran last come first."""
    experiments, champions = store.experiment_names(), read_champions(store)
    histories: dict[tuple[str, str], list[PastRun]] = defaultdict(list)
    for run in store.search(tags.IS_RUN, list(experiments)):
        histories[run.info.experiment_id, run.data.tags[tags.JOB_KEY]].append(PastRun.of(run, store))
    jobs: dict[str, list[Job]] = defaultdict(list)
    for (experiment_id, _), runs in histories.items():
        held = [(champion, run) for champion in champions for run in runs if run.id == champion.run_id]
        jobs[experiments[experiment_id]].append(Job(runs[0].job, runs, held))
    return jobs
