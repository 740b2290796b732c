"""`fewlabel up`."""

import os
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import Timeout
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient

from flows import progress
from flows.dashboard.server import dashboard_server
from flows.dashboard.site import latest_change, write_site
from flows.pipeline.inputs import forget_reading, read_inputs
from flows.pipeline.out_folder import require_writable
from flows.settings import RunSettings, load_settings
from flows.stores.addresses import without_credentials
from flows.stores.home import home, local_url, lock, project_folder
from flows.stores.mlflow_store import Store
from flows.stores.prefect_server import configured_api, prefect_ui, start, using_api
from flows.teams import stack
from flows.teams.deployments import deployment_of, with_fixed_out_folder
from flows.teams.sweeping import mark_killed_runs, stop_cancelled_runs
from ssl_core.errors import InputError
from ssl_core.persistence.trust import import_only_trusted, trusted_modules

WATCH_SECONDS = 2

_stopping = threading.Event()


def up(params_files: list[Path], trust: list[str]) -> None:
    os.environ.update(  # the servers and the scheduled runs start in other folders
        FEWLABEL_PROJECT=str(project_folder()),
        FEWLABEL_TRUST=" ".join([*trust, *trusted_modules()]),
    )
    import_only_trusted()
    all_settings = _checked_settings(params_files)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _stop)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        try:
            running.enter_context(lock("up").acquire(blocking=False))
        except Timeout:
            raise InputError(f"`fewlabel up` is already serving {home()}. Stop that one first.") from None
        progress.say("Starting the servers")
        _serve(running, all_settings)
    progress.say("Stopped.")


def _stop(*_: object) -> None:
    _stopping.set()  # Python drops an exception that it raises inside a finalizer
    raise KeyboardInterrupt


def _checked_settings(params_files: list[Path]) -> list[RunSettings]:
    all_settings = [with_fixed_out_folder(load_settings(file)) for file in params_files]
    for key, values in {"name": [of.job for of in all_settings], "out": [str(of.out) for of in all_settings]}.items():
        for value, count in Counter(values).items():
            if count > 1:
                raise InputError(f"{count} params files have the {key} {value!r}. Give each its own `{key}:`.")
    for settings in all_settings:
        deployment_of(settings)
        read_inputs(settings).rehearse()
        require_writable(Path(str(settings.out)))
    forget_reading()
    return all_settings


def _serve(running: ExitStack, all_settings: list[RunSettings]) -> None:
    api, store, ports = configured_api(), Store.open(), stack.free_ports()
    ports.remember()
    servers = {} if store.config.is_server else {"MLflow": running.enter_context(stack.mlflow_ui(ports.mlflow))}
    if not api:
        servers["Prefect"] = running.enter_context(stack.prefect_server(ports.prefect))
        stack.await_answer(f"{(api := start(servers['Prefect']))}/health", servers)
        with lock("up-asked"):
            running.enter_context(lock("up-and-ready"))
    running.enter_context(using_api(api))
    prefect = running.enter_context(get_client(sync_client=True))
    runner = running.enter_context(stack.Runner(all_settings, api, store)) if all_settings else None
    running.enter_context(dashboard_server(write_site(store, home() / "dashboard").parent, ports.dashboard))
    if not store.config.is_server:
        stack.await_answer(f"{store.ui}/health", servers)

    experiment = store.experiment_id(all_settings[0].experiment if all_settings else None)
    lines = [f"Prefect    {prefect_ui()}", f"MLflow     {store.table_url(experiment)}"]
    lines += [f"Dashboard  {local_url(ports.dashboard)}"]
    lines += [f"Serving    fewlabel/{settings.job}: {settings.schedule or 'on request'}" for settings in all_settings]
    print(*lines, "Ctrl-C stops all of it.", sep="\n", flush=True)

    for _ in _tending(store, prefect):
        stack.require_running(servers)
        if runner:
            runner.keep_running()


def _tending(store: Store, prefect: SyncPrefectClient) -> Iterator[None]:
    """Keep the stores and the dashboard true, round after round."""
    shown, last_complaint = None, ""
    while not _stopping.is_set():
        try:
            stop_cancelled_runs(store, prefect)
            mark_killed_runs(store, prefect)
            if (change := latest_change(store)) != shown:
                write_site(store, home() / "dashboard")
                shown = change
        except Exception as error:  # a team's store may be away for a while, and the schedules must outlast that
            if str(error) != last_complaint:
                progress.say(without_credentials(f"The dashboard is out of date: {error}"))
            last_complaint = str(error)
        time.sleep(WATCH_SECONDS)
        yield
