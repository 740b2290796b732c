"""Helper processes that cannot outlive their parent, even if it is killed with -9."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def child(module: str, *arguments: str, env: Mapping[str, str] = {}) -> Iterator[subprocess.Popen[str]]:
    """Run a module that calls `end_with_parent`, for the length of the block."""
    # -P: a user's own `flows` folder must not shadow ours. A session of its own: Ctrl-C is the parent's to handle.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        env={**os.environ, **env},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                _kill_group(process.pid)


def tell_to_start(process: subprocess.Popen[str]) -> None:
    """Set the event that the child has from `end_with_parent`."""
    assert process.stdin
    with suppress(BrokenPipeError):  # it has died, and the caller will miss its answer
        os.write(process.stdin.fileno(), b"\n")


def end_with_parent() -> threading.Event:
    """In the child: die with all descendants once the parent's pipe closes."""
    told = threading.Event()

    def watch() -> None:
        while os.read(0, 1):
            told.set()
        _kill_group(os.getpid())

    threading.Thread(target=watch, daemon=True).start()
    return told


def write_output_to(log: Path) -> None:
    """In the child: append whatever it prints from now on to a file."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("a") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)


def _kill_group(leader: int) -> None:
    if sys.platform == "win32":
        os.kill(leader, signal.SIGTERM)
    else:
        os.killpg(leader, signal.SIGKILL)
