"""Point Prefect at a server: the configured one, that of `fewlabel up`, or a private one for this command."""

import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from uuid import UUID

from filelock import Timeout
lazy from prefect import get_client, settings
lazy from prefect.client.schemas.filters import TaskRunFilter, TaskRunFilterId

from flows.stores.addresses import require_reachable, without_credentials
from flows.stores.children import Child, child, last_words, tell_to_start
from flows.stores.home import Ports, home, local_url, lock, sqlite_url
from flows.stores.prefect_internals import send_pending_records

RECORDING_TIMEOUT_SECONDS = 60
SERVER_SETTINGS = {
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    # Record each task state at once. Prefect rounds this interval down, and at 0 it spins on a whole core.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.2",
}
IDLE_SERVICES = "SCHEDULER LATE_RUNS CANCELLATION_CLEANUP FOREMAN PAUSE_EXPIRATIONS REPOSSESSOR TRIGGERS"
SECRET = f"fewlabel:{secrets.token_urlsafe()}"  # the machine's other accounts share loopback
PRIVATE_SETTINGS = {
    "PREFECT_SERVER_API_AUTH_STRING": SECRET,
    "PREFECT_SERVER_UI_ENABLED": "false",
    **{f"PREFECT_SERVER_SERVICES_{service}_ENABLED": "false" for service in IDLE_SERVICES.split()},
}

_expected_task_runs: dict[str | None, set[UUID]] = {}
"""By the address of each private server that is up."""


def standby(port: int = 0, overrides: Mapping[str, str] = PRIVATE_SETTINGS) -> AbstractContextManager[Child]:
    """A process that is ready to become a server. Until `start`, it listens nowhere and opens no store."""
    folder = home() / "prefect"
    store = {
        "PREFECT_HOME": str(folder),
        "PREFECT_PROFILE": "ephemeral",
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": sqlite_url(folder / "prefect.db", "sqlite+aiosqlite"),
    }
    return child("flows.stores.prefect_process", str(port), env={**SERVER_SETTINGS, **overrides, **store})


def start(process: Child) -> str:
    """Turn a standby into a server, and return the address of its API."""
    assert process.stdout
    tell_to_start(process)
    if not (port := process.stdout.readline()):
        raise RuntimeError(f"The Prefect server did not start. {last_words(process, 'prefect')}")
    return f"{local_url(int(port))}/api"


def configured_api() -> str | None:
    """The address in the user's Prefect profile or environment."""
    if url := settings.get_current_settings().api.url:
        require_reachable("Prefect", url, "Start it, or unset PREFECT_API_URL.")
    return url


def stack_is_up() -> bool:
    try:
        # One asks at a time, or two that ask would take each other for the stack.
        with lock("up-asked"), lock("up-and-ready").acquire(blocking=False):
            return False
    except Timeout:
        return True


@contextmanager
def prefect_api(process: Child) -> Iterator[None]:
    """Flows that are called in the block report to a server, which holds all of their records when it ends."""
    configured = configured_api()
    private = not (configured or stack_is_up())
    if not private:
        process.kill()
    url = start(process) if private else configured or f"{local_url(Ports.remembered().prefect)}/api"
    if private:
        _expected_task_runs[url] = set()
    with using_api(url, SECRET if private else None):
        try:
            yield
        finally:
            send_pending_records(RECORDING_TIMEOUT_SECONDS)
            if private:
                _await_task_records(_expected_task_runs.pop(url))


@contextmanager
def using_api(url: str, secret: str | None = None) -> Iterator[None]:
    updates: dict[Any, str] = {settings.PREFECT_API_URL: url}
    if url != settings.get_current_settings().api.url:
        updates[settings.PREFECT_UI_URL] = local_url(Ports.remembered().prefect)
    if secret:
        updates[settings.PREFECT_API_AUTH_STRING] = secret
    with settings.temporary_settings(updates):
        yield


def prefect_ui() -> str:
    """The address at which a person can look at the current server's runs."""
    return without_credentials(settings.get_current_settings().ui_url or local_url(Ports.remembered().prefect))


def flow_run_url(flow_run_id: str) -> str:
    return f"{prefect_ui()}/runs/flow-run/{flow_run_id}"


def expect_record(task_run_id: UUID) -> None:
    """Keep a private server up until this task run's final state is in its store."""
    _expected_task_runs.get(settings.get_current_settings().api.url, set()).add(task_run_id)


def _await_task_records(expected: set[UUID]) -> None:
    """Task states travel as events, and a server that is stopped at once loses the last of them."""
    deadline = time.monotonic() + RECORDING_TIMEOUT_SECONDS
    with get_client(sync_client=True) as client:
        while expected and time.monotonic() < deadline:
            page = TaskRunFilter(id=TaskRunFilterId(any_=list(expected)[:200]))
            final = {
                run.id for run in client.read_task_runs(task_run_filter=page) if run.state and run.state.is_final()
            }
            expected -= final
            if not final:
                time.sleep(0.05)
