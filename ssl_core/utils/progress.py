"""A line on standard error that says what a long call is doing. A quick one prints nothing."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS, REDRAW_SECONDS = 3.0, 1.0
WIDTH = 50


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Gives the function that sets the text. A terminal or a notebook shows it with a clock; a log gets each once."""
    stages, done, started = [""], threading.Event(), time.monotonic()
    redraws = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)

    def draw() -> None:
        shown = None
        while not done.wait(QUIET_SECONDS if shown is None else REDRAW_SECONDS):
            if redraws:
                line = f"{stages[-1]} ({time.monotonic() - started:.0f} s)"
                print(f"\r{line:<{WIDTH}}", end="", file=sys.stderr, flush=True)
            elif shown != stages[-1]:
                print(stages[-1], file=sys.stderr, flush=True)
            shown = stages[-1]
        if redraws and shown is not None:
            print(f"\r{'':<{WIDTH}}\r", end="", file=sys.stderr, flush=True)

    drawing = threading.Thread(target=draw, daemon=True)
    drawing.start()
    try:
        yield stages.append
    finally:
        done.set()
        drawing.join()
