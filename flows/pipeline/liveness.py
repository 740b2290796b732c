"""Tell a run that is alive from one that was killed. The stores show both as running."""

import json
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from mlflow import MlflowClient
from mlflow.entities import Run

from flows.pipeline import tags
from flows.stores.addresses import without_credentials

HEARTBEAT_SECONDS = 20
SILENCE_SECONDS = 300  # longer than the outages that a run rides out


def ownership() -> dict[str, str]:
    """The tags that name this process as a run's owner."""
    process = psutil.Process()
    owner = {"host": socket.gethostname(), "pid": process.pid, "started": process.create_time()}
    return {tags.OWNER: json.dumps(owner), tags.HEARTBEAT: str(time.time())}


def is_alive(run: Run) -> bool:
    """On this machine the process table knows at once. For another machine, the heartbeat has to do."""
    if run.info.status != "RUNNING":
        return False
    owner = json.loads(run.data.tags[tags.OWNER])
    if owner["host"] != socket.gethostname():
        return time.time() - float(run.data.tags[tags.HEARTBEAT]) < SILENCE_SECONDS
    try:
        process = psutil.Process(owner["pid"])
        return abs(process.create_time() - owner["started"]) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def status_of(run: Run) -> str:
    """running, finished, failed or killed."""
    return "killed" if run.info.status == "RUNNING" and not is_alive(run) else run.info.status.lower()


@contextmanager
def running(client: MlflowClient, run_id: str) -> Iterator[None]:
    """The run is seen to be alive during the block, and ends with it as finished, failed or killed."""
    try:
        with heartbeat(client, run_id):
            yield
    except BaseException as error:
        with suppress(Exception):  # the store may be what failed, and the first error is the one to show
            reason = without_credentials(str(error) or type(error).__name__)
            client.set_tag(run_id, tags.ERROR, reason[: tags.VALUE_LENGTH])
            client.set_terminated(run_id, "FAILED" if isinstance(error, Exception) else "KILLED")
        raise
    client.set_terminated(run_id)


@contextmanager
def heartbeat(client: MlflowClient, run_id: str) -> Iterator[None]:
    over = threading.Event()

    def beat() -> None:
        while not over.wait(HEARTBEAT_SECONDS):
            with suppress(Exception):  # the run's own calls will report a store that stays away
                client.set_tag(run_id, tags.HEARTBEAT, time.time())

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        over.set()
