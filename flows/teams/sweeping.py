"""After `kill -9` both stores still show a run as running, and after Cancel it may really be. Put that right."""

import signal
import time
from contextlib import suppress
from uuid import UUID

import psutil
from mlflow.entities import Run
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed, State

from flows.pipeline import liveness
from flows.stores import tags
from flows.stores.children import WINDOWS, is_running
from flows.stores.home import lock
from flows.stores.mlflow_store import Store

KILLED, CANCELLED = "The process was killed.", "It was cancelled."
GRACE_SECONDS = 2
OUR_FLOWS = FlowFilter.model_validate({"name": {"any_": ["fewlabel", "fewlabel-study"]}})
UNFINISHED = {"state": {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING"]}}}


def mark_killed_runs(store: Store, prefect: SyncPrefectClient) -> None:
    for seen in store.search(tags.IS_RUNNING):
        if liveness.is_alive(seen):
            liveness.doubt(store.client, seen)
            continue
        with lock("take-over"):
            run = store.client.get_run(seen.info.run_id)  # someone may have resumed it meanwhile
            if run.info.status == "RUNNING" and not liveness.is_alive(run):
                reason = end_flow_run(prefect, run.data.tags.get(tags.FLOW_RUN))
                store.client.set_tag(run.info.run_id, tags.ERROR, reason)
                store.client.set_terminated(run.info.run_id, "KILLED")
    _end_orphaned_tasks(prefect)


def mark_abandoned_runs(store: Store, deployment_ids: list[UUID]) -> None:
    """While no runner serves these deployments: also their flow runs that died before they reached MLflow."""
    under_way = FlowRunFilter.model_validate(
        {"deployment_id": {"any_": deployment_ids}, "state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}
    )
    with get_client(sync_client=True) as prefect:
        alive = {run.data.tags.get(tags.FLOW_RUN) for run in store.search(tags.IS_RUNNING) if liveness.is_alive(run)}
        for flow_run in prefect.read_flow_runs(flow_run_filter=under_way):
            if str(flow_run.id) not in alive:
                end_flow_run(prefect, str(flow_run.id))
        mark_killed_runs(store, prefect)


def stop_cancelled_runs(store: Store, prefect: SyncPrefectClient) -> None:
    """Compiled code is deaf to Prefect's signal, and nobody sends one to a run that is not a deployment's."""
    for run in store.search(tags.IS_RUNNING):
        flow_run, process = _read_flow_run(prefect, run.data.tags.get(tags.FLOW_RUN)), liveness.owning_process(run)
        if process and flow_run and _is_cancelled(flow_run):
            with suppress(psutil.Error):
                _stop(process, run, flow_run)
            if not (is_running(process) and store.client.get_run(run.info.run_id).info.status == "RUNNING"):
                prefect.set_flow_run_state(flow_run.id, Cancelled(message=CANCELLED), force=True)


def end_flow_run(prefect: SyncPrefectClient, flow_run_id: str | None) -> str:
    """Prefect refuses to retry a flow run that it believes is running. Returns why it ended."""
    flow_run = _read_flow_run(prefect, flow_run_id)
    cancelled = flow_run is not None and _is_cancelled(flow_run)
    if flow_run and flow_run.state_type in ("PENDING", "RUNNING", "CANCELLING"):
        state: State[None] = Cancelled(message=CANCELLED) if cancelled else Crashed(message=KILLED)
        prefect.set_flow_run_state(flow_run.id, state, force=True)
    return CANCELLED if cancelled else KILLED


def _stop(process: psutil.Process, run: Run, flow_run: FlowRun) -> None:
    """Someone's own Python session is only interrupted."""
    if not (flow_run.deployment_id or WINDOWS):
        process.send_signal(signal.SIGINT)
    time.sleep(GRACE_SECONDS)
    if flow_run.deployment_id or liveness.owner_of(run).get("is_command"):
        process.kill()
        psutil.wait_procs([process], timeout=0.5)


def _end_orphaned_tasks(prefect: SyncPrefectClient) -> None:
    """Those of a flow run that died, or of an earlier attempt at one."""
    for task in prefect.read_task_runs(flow_filter=OUR_FLOWS, task_run_filter=TaskRunFilter.model_validate(UNFINISHED)):
        flow_run = _read_flow_run(prefect, str(task.flow_run_id))
        if flow_run and flow_run.state_type == "CANCELLED":
            prefect.set_task_run_state(task.id, Cancelled(message=CANCELLED), force=True)
        elif flow_run and (flow_run.state_type == "CRASHED" or 0 < task.flow_run_run_count < flow_run.run_count):
            prefect.set_task_run_state(task.id, Crashed(message=KILLED), force=True)


def _is_cancelled(flow_run: FlowRun) -> bool:
    return flow_run.state_type in ("CANCELLING", "CANCELLED")


def _read_flow_run(prefect: SyncPrefectClient, flow_run_id: str | None) -> FlowRun | None:
    with suppress(ObjectNotFound):  # it may be on another server
        return prefect.read_flow_run(UUID(flow_run_id)) if flow_run_id else None
    return None
