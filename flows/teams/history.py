"""Past runs, as the rows that `fewlabel runs` and the dashboard show."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count, takewhile
from typing import Self

from mlflow.entities import Run

from flows.pipeline.liveness import Status, status_of
from flows.stores import tags
from flows.stores.mlflow_store import Store


@dataclass(frozen=True)
class PastTarget:
    """What a run found for one target. It has no verdict and no `error` until it has been evaluated."""

    name: str
    task: str
    verdict: str
    metrics: dict[str, float] = field(default_factory=dict)


def targets_of(run: Run) -> list[PastTarget]:
    targets = []
    for stored in takewhile(bool, (run.data.tags.get(f"{tags.TARGET}{number}", "") for number in count())):
        prefix = (about := json.loads(stored)).pop("prefix")
        own = {name.removeprefix(prefix): value for name, value in run.data.metrics.items() if name.startswith(prefix)}
        targets.append(PastTarget(**about, metrics=own))
    name, task = (run.data.params.get(name, "") for name in ("target", "task"))
    return targets or [PastTarget(name, task, run.data.tags.get(tags.VERDICT, ""), run.data.metrics)]


@dataclass(frozen=True)
class PastRun:
    """What MLflow knows of a run."""

    id: str
    name: str
    experiment_id: str
    job: str
    job_key: str
    is_experiment: bool
    started: datetime
    status: Status
    method: str
    targets: list[PastTarget]
    failure: str
    registration: str
    has_begun: bool
    mlflow_url: str
    prefect_url: str | None

    @classmethod
    def of(cls, run: Run, store: Store) -> Self:
        run_tags, params = run.data.tags, run.data.params
        link = run_tags.get(tags.FLOW_RUN_URL, "")
        return cls(
            id=run.info.run_id,
            name=run.info.run_name,
            experiment_id=run.info.experiment_id,
            job=run_tags.get(tags.JOB, ""),
            job_key=run_tags[tags.JOB_KEY],
            is_experiment=tags.IS_EXPERIMENT in run_tags or params.get("ratio", "None") != "None",
            started=datetime.fromtimestamp(run.info.start_time / 1000, UTC),
            status=status_of(run),
            method=params.get("method", ""),
            targets=targets_of(run),
            failure=run_tags.get(tags.ERROR, ""),
            registration=run_tags.get(tags.REGISTRATION, ""),
            has_begun=tags.ITERATION in run_tags,
            mlflow_url=store.run_url(run),
            prefect_url=link if link.startswith(("http://", "https://")) else None,
        )


def worth_resuming(store: Store, runs: Iterable[PastRun]) -> Iterator[PastRun]:
    """Of runs that come newest first: those that stopped with work to go on from, unless their job has moved on."""
    overtaken = set()
    for run in runs:
        job = run.experiment_id, run.job_key
        if run.status is Status.FINISHED:
            overtaken.add(job)
        has_stopped = run.status in (Status.FAILED, Status.KILLED) and run.has_begun
        if has_stopped and job not in overtaken and store.client.list_artifacts(run.id, tags.INPUT):
            yield run
