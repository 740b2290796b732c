"""After `kill -9` both stores still show a run as running. Put that right."""

from contextlib import suppress
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from flows.pipeline import tags
from flows.pipeline.liveness import is_alive
from flows.stores.home import lock
from flows.stores.mlflow_store import Store

KILLED = "The process was killed."


def mark_killed_runs(store: Store) -> None:
    for seen in store.search(tags.IS_RUNNING):
        if is_alive(seen):
            continue
        with lock("take-over"):
            run = store.client.get_run(seen.info.run_id)  # someone may have resumed it meanwhile
            if run.info.status == "RUNNING" and not is_alive(run):
                mark_crashed(run.data.tags.get(tags.FLOW_RUN))
                store.client.set_tag(run.info.run_id, tags.ERROR, KILLED)
                store.client.set_terminated(run.info.run_id, "KILLED")


def mark_abandoned_runs(store: Store, deployment_ids: list[UUID]) -> None:
    """While no runner serves these deployments: also their flow runs that died before they reached MLflow."""
    mark_killed_runs(store)
    alive = {run.data.tags.get(tags.FLOW_RUN) for run in store.search(tags.IS_RUNNING)}
    under_way = FlowRunFilter.model_validate(
        {"deployment_id": {"any_": deployment_ids}, "state": {"type": {"any_": ["PENDING", "RUNNING"]}}}
    )
    with get_client(sync_client=True) as client:
        for flow_run in client.read_flow_runs(flow_run_filter=under_way):
            if str(flow_run.id) not in alive:
                mark_crashed(str(flow_run.id))


def mark_crashed(flow_run_id: str | None) -> None:
    """Prefect refuses to retry a flow run that it believes is running."""
    if flow_run_id:
        with get_client(sync_client=True) as client, suppress(ObjectNotFound):  # it may be on another server
            state = client.read_flow_run(UUID(flow_run_id)).state
            if state and (state.is_running() or state.is_pending()):
                client.set_flow_run_state(flow_run_id, Crashed(message=KILLED), force=True)
