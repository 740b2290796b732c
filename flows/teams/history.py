"""Past runs, as the rows that `fewlabel runs` and the dashboard show."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from mlflow.entities import Run

from flows.pipeline import tags
from flows.pipeline.liveness import status_of
from flows.stores.mlflow_store import Store


@dataclass(frozen=True)
class PastRun:
    """What MLflow knows of a run. The figures are None until it has been evaluated."""

    id: str
    experiment_id: str
    job: str
    started: datetime
    status: str
    method: str
    target: str
    task: str
    verdict: str
    failure: str
    metrics: dict[str, float]
    mlflow_url: str
    prefect_url: str | None

    @classmethod
    def of(cls, run: Run, store: Store) -> Self:
        run_tags, params = run.data.tags, run.data.params
        link = run_tags.get(tags.FLOW_RUN_URL, "")
        return cls(
            id=run.info.run_id,
            experiment_id=run.info.experiment_id,
            job=run_tags.get(tags.JOB, ""),
            started=datetime.fromtimestamp(run.info.start_time / 1000, UTC),
            status=status_of(run),
            method=params.get("method", ""),
            target=params.get("target", ""),
            task=params.get("task", ""),
            verdict=run_tags.get(tags.VERDICT, ""),
            failure=run_tags.get(tags.ERROR, ""),
            metrics=run.data.metrics,
            mlflow_url=store.run_url(run),
            prefect_url=link if link.startswith(("http://", "https://")) else None,
        )

    @property
    def is_resumable(self) -> bool:
        return self.status in ("failed", "killed")
