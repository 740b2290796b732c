"""The servers of `fewlabel up`. Each listens on loopback, and lasts as long as its block."""

import socket
import time
from collections import deque
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import astuple
from typing import Self
from urllib.request import urlopen
from uuid import UUID

from prefect import get_client

from flows import progress
from flows.settings import RunSettings
from flows.stores.children import Child, child, last_words, tell_to_start
from flows.stores.home import LOOPBACK, Ports, home, log_file
from flows.stores.mlflow_store import Store
from flows.stores.prefect_server import prefect_ui, standby
from flows.teams.sweeping import mark_abandoned_runs

START_TIMEOUT_SECONDS = 180
MOST_DEATHS, DEATHS_SECONDS = 3, 120


def free_ports() -> Ports:
    """Those of last time, or any other in place of one that is taken."""
    with ExitStack() as held:

        def claim(port: int) -> int:
            try:
                return held.enter_context(socket.create_server((LOOPBACK, port))).getsockname()[1]
            except OSError:
                return claim(0)

        return Ports(*map(claim, astuple(Ports.remembered())))


def prefect_server(port: int) -> AbstractContextManager[Child]:
    settings = {
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home() / "prefect" / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # Kept in memory, the lease of a run that was killed with the server would block its deployment for ever.
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
        # It would end a live run whose lease ran out when the clock jumped, as after sleep. We end dead runs ourselves.
        "PREFECT_SERVER_SERVICES_REPOSSESSOR_ENABLED": "false",
        "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "10",
    }
    return standby(port, settings)


def mlflow_ui(port: int) -> AbstractContextManager[Child]:
    return child("flows.stores.mlflow_process", str(port))


def require_running(servers: Mapping[str, Child]) -> None:
    """`servers` are by name."""
    for name, process in servers.items():
        if process.poll() is not None:
            raise RuntimeError(f"The {name} server has died. {last_words(process, name.lower())}")


def await_answer(url: str, servers: Mapping[str, Child] = {}) -> None:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        require_running(servers)
        try:
            return urlopen(url, timeout=START_TIMEOUT_SECONDS).close()
        except OSError:
            time.sleep(0.2)
    raise RuntimeError(f"Nothing answers at {url}. The servers' logs are in {log_file('any').parent}.")


class Runner:
    """Runs deployments in a child process. Afterwards they are paused, or runs would pile up that nobody starts."""

    def __init__(self, all_settings: list[RunSettings], api: str, store: Store) -> None:
        self._arguments = [settings.model_dump_json() for settings in all_settings]
        self._env = {"PREFECT_API_URL": api, "PREFECT_UI_URL": prefect_ui(), "PYTHONSAFEPATH": "1"}
        self._store, self._running = store, ExitStack()
        self._deaths: deque[float] = deque(maxlen=MOST_DEATHS)

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException:
            self._running.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()
        with suppress(Exception), get_client(sync_client=True) as client:  # the server may be what died
            for deployment_id in self._deployment_ids:
                client.pause_deployment(deployment_id)
            mark_abandoned_runs(self._store, self._deployment_ids)

    def keep_running(self) -> None:
        """Start the process again if it has died, unless it keeps dying."""
        if self._process.poll() is None:
            return
        cause = last_words(self._process, "deployments")
        self._deaths.append(time.monotonic())
        if len(self._deaths) == MOST_DEATHS and self._deaths[-1] - self._deaths[0] < DEATHS_SECONDS:
            raise RuntimeError(f"The process that starts the runs keeps dying. {cause}")
        progress.say(f"The process that starts the runs has died, and is started again. {cause}")
        self._running.close()
        self._start()

    def _start(self) -> None:
        process = self._running.enter_context(child("flows.teams.runner_process", *self._arguments, env=self._env))
        assert process.stdout
        if not (line := process.stdout.readline()):
            raise RuntimeError(f"The deployments could not be served. {last_words(process, 'deployments')}")
        self._process, self._deployment_ids = process, list(map(UUID, line.split()))
        mark_abandoned_runs(self._store, self._deployment_ids)  # a run that died with the last one still has its turn
        tell_to_start(process)
