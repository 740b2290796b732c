"""The servers of `fewlabel up`. Each listens on loopback, and lasts as long as its block."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import astuple
from urllib.request import ProxyHandler, build_opener
from uuid import UUID

from prefect import get_client

from flows.settings import RunSettings
from flows.stores.children import child, tell_to_start
from flows.stores.home import LOOPBACK, Ports, home, log_file
from flows.stores.mlflow_store import Store
from flows.stores.prefect_server import prefect_ui, standby, start
from flows.teams.sweeping import mark_abandoned_runs

START_TIMEOUT_SECONDS = 180


def free_ports() -> Ports:
    """Those of last time, or any other in place of one that is taken."""
    with ExitStack() as held:

        def claim(port: int) -> int:
            try:
                return held.enter_context(socket.create_server((LOOPBACK, port))).getsockname()[1]
            except OSError:
                return claim(0)

        return Ports(*map(claim, astuple(Ports.remembered())))


@contextmanager
def prefect_server(port: int) -> Iterator[str]:
    """Yields the address of its API."""
    settings = {
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home() / "prefect" / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # Kept in memory, the lease of a run that was killed with the server would block its deployment for ever.
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
        "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "10",
    }
    with standby(port, settings) as process:
        yield start(process)


@contextmanager
def mlflow_ui(port: int) -> Iterator[None]:
    with child("flows.stores.mlflow_process", str(port)):
        yield


def await_answer(url: str, log_name: str) -> None:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        try:
            return build_opener(ProxyHandler({})).open(url, timeout=START_TIMEOUT_SECONDS).close()
        except OSError:
            time.sleep(0.2)
    raise RuntimeError(f"Nothing answers at {url}. The server's log is {log_file(log_name)}.")


@contextmanager
def serving(all_settings: list[RunSettings], api: str, store: Store) -> Iterator[None]:
    """Run these deployments. Afterwards they are paused, or their schedules would pile up runs that nobody starts."""
    arguments = [settings.model_dump_json() for settings in all_settings]
    env = {"PREFECT_API_URL": api, "PREFECT_UI_URL": prefect_ui(), "PYTHONSAFEPATH": "1"}
    with ExitStack() as afterwards, child("flows.teams.runner_process", *arguments, env=env) as process:
        assert process.stdout
        deployment_ids = list(map(UUID, process.stdout.readline().split()))
        if len(deployment_ids) != len(all_settings):
            raise RuntimeError(f"The deployments could not be served. The log is {log_file('deployments')}.")
        afterwards.callback(mark_abandoned_runs, store, deployment_ids)
        afterwards.callback(_pause, deployment_ids)
        mark_abandoned_runs(store, deployment_ids)  # a run that died with the last stack still holds its turn
        tell_to_start(process)
        yield


def _pause(deployment_ids: list[UUID]) -> None:
    with get_client(sync_client=True) as client:
        for deployment_id in deployment_ids:
            client.pause_deployment(deployment_id)
