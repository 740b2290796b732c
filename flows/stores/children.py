"""Helper processes that cannot outlive their parent, even if it is killed with -9."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from flows.stores.addresses import without_credentials
from flows.stores.home import log_file

PARENT = "FEWLABEL_PARENT_PID"  # on Windows a launcher stands between the two, so the child has to be told
POLL_SECONDS = 0.25
WINDOWS = sys.platform == "win32"

type Child = subprocess.Popen[str]


@contextmanager
def child(module: str, *arguments: str, env: Mapping[str, str] = {}) -> Iterator[Child]:
    """Run a module that calls `end_with_parent`, for the length of the block."""
    # -P: a user's own `flows` folder must not shadow ours. A group of its own: Ctrl-C is the parent's to handle.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        env={**os.environ, **env, PARENT: str(os.getpid())},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    ) as process:
        try:
            yield process
        finally:
            kill_family(process.pid)


def tell_to_start(process: Child) -> None:
    """End the child's `await_start`."""
    assert process.stdin
    with suppress(OSError):  # it has died, and the caller will miss its answer
        os.write(process.stdin.fileno(), b"\n")


def last_words(process: Child, log_name: str) -> str:
    """Why a child ended, as far as its exit code and its log tell."""
    code, log = process.wait(), log_file(log_name)
    if code < 0:
        return f"It was killed by signal {-code}, perhaps for lack of memory. Its log is {log}."
    lines = log.read_text("utf-8", "replace").strip().splitlines() if log.exists() else []
    return without_credentials(f"It ended with code {code}. The end of {log} says: {' '.join(lines[-1:])}")


def end_with_parent() -> None:
    """In the child. It polls, because on Windows a thread that waits on a pipe blocks the loading of libraries."""
    parent = psutil.Process(int(os.environ[PARENT]))

    def watch() -> None:
        while is_running(parent):
            time.sleep(POLL_SECONDS)
        kill_family(os.getpid())

    threading.Thread(target=watch, daemon=True).start()


def await_start() -> None:
    if not os.read(0, 1):
        raise SystemExit


def is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def write_output_to(log: Path) -> None:
    """In the child: append whatever it prints from now on to a file."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("a") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)


def kill_family(pid: int) -> None:
    """A child with all of its descendants."""
    with suppress(ProcessLookupError, PermissionError, psutil.NoSuchProcess):  # macOS denies a group of zombies
        if not WINDOWS:
            os.killpg(pid, signal.SIGKILL)  # a group also holds those whose parent has died
            return
        for process in [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
