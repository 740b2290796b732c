"""Progress on standard error: a bar in a terminal, and a line for each stage anywhere else."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

_console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
_bar = Progress(
    SpinnerColumn(),
    BarColumn(),
    TimeElapsedColumn(),
    TextColumn("{task.description}", markup=False),
    console=_console,
    transient=True,
    redirect_stdout=False,
)
_task = _bar.add_task("Starting", total=None)


@contextmanager
def progress_bar() -> Iterator[None]:
    if sys.stderr.isatty():
        with _bar:
            yield
    else:
        yield


def advance(stage: str, share_done: float) -> None:
    if _bar.live.is_started:
        _bar.update(_task, description=stage, completed=share_done, total=1)
    else:
        say(f"[{share_done:4.0%}] {stage}")


def say(message: str) -> None:
    _console.print(message)
