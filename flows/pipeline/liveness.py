"""Tell a run that is alive from one that was killed. The stores show both as running."""

import json
import math
import os
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum, auto
from pathlib import Path
from typing import Any

import psutil
from mlflow import MlflowClient
from mlflow.entities import Run

from flows.stores import tags
from flows.stores.children import is_running

HEARTBEAT_SECONDS = 20
SILENCE_SECONDS = 240  # with the next, longer than the outages that a run rides out
DOUBT_SECONDS = 3 * HEARTBEAT_SECONDS
CLOCK_TICK_SECONDS = 0.05


def ownership() -> dict[str, str]:
    """The tags that name this process as a run's owner."""
    started = psutil.Process().create_time()
    owner = {"host": socket.gethostname(), "pid": os.getpid(), "started": started}
    owner |= {"after_boot": started - psutil.boot_time(), "is_command": Path(sys.argv[0]).stem == "fewlabel"}
    return {tags.OWNER: json.dumps(owner), tags.HEARTBEAT: str(time.time())}


def owner_of(run: Run) -> dict[str, Any]:
    return json.loads(run.data.tags[tags.OWNER])


def owning_process(run: Run) -> psutil.Process | None:
    """If it is alive on this machine. A step in the clock shifts one of its two starting times, by the system."""
    owner = owner_of(run)
    with suppress(psutil.NoSuchProcess):
        if owner["host"] == socket.gethostname() and is_running(process := psutil.Process(owner["pid"])):
            started = process.create_time()
            shifts = [started - owner["started"], started - psutil.boot_time() - owner.get("after_boot", math.inf)]
            return process if min(map(abs, shifts)) < CLOCK_TICK_SECONDS else None
    return None


def is_alive(run: Run) -> bool:
    """On this machine the process table knows at once. For another, no heartbeat has come since `doubt`."""
    if run.info.status != "RUNNING":
        return False
    if owner_of(run)["host"] == socket.gethostname():
        return owning_process(run) is not None
    last_beat, _, since = run.data.tags.get(tags.DOUBTED, "").partition(" ")
    return last_beat != run.data.tags[tags.HEARTBEAT] or time.time() - float(since) < DOUBT_SECONDS


def doubt(client: MlflowClient, run: Run) -> bool:
    """Whether another machine's run seems silent. That may be a clock's fault, so this starts the wait for a beat."""
    if run.info.status != "RUNNING" or owner_of(run)["host"] == socket.gethostname():
        return False
    last_beat = run.data.tags[tags.HEARTBEAT]
    is_silent = time.time() - float(last_beat) > SILENCE_SECONDS
    if is_silent and not run.data.tags.get(tags.DOUBTED, "").startswith(f"{last_beat} "):
        client.set_tag(run.info.run_id, tags.DOUBTED, f"{last_beat} {time.time()}")
    return is_silent


class Status(StrEnum):
    SCHEDULED = auto()
    RUNNING = auto()
    FINISHED = auto()
    FAILED = auto()
    KILLED = auto()


def status_of(run: Run) -> Status:
    return Status.KILLED if run.info.status == "RUNNING" and not is_alive(run) else Status[run.info.status]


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
