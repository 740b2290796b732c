"""A user's own regressor, which goes wrong on request at a chosen size of L."""

import itertools
import os
import signal
import time
from pathlib import Path

from sklearn.linear_model import Ridge


class Saboteur(Ridge):
    """The file that `SABOTAGE` names says what to do, and from how many rows on: `kill 60`."""

    def fit(self, X, y, sample_weight=None):
        orders = Path(os.environ.get("SABOTAGE", "/nowhere"))
        if orders.exists():
            action, n_rows = orders.read_text().split()
            if len(y) >= int(n_rows):
                _act(action, orders)
        return super().fit(X, y, sample_weight)


def _act(action, orders):
    if action == "wait":
        orders.with_suffix(".waiting").touch()
        while orders.exists():
            time.sleep(0.05)
    elif action == "spin":
        orders.with_suffix(".waiting").touch()
        all(itertools.repeat(True))  # compiled code that holds the GIL, and hears no signal
    elif action == "mask":
        try:
            raise KeyboardInterrupt
        except KeyboardInterrupt as error:
            raise SystemError("returned a result with an exception set") from error  # as numba does
    elif action in ("kill", "keep-killing"):
        if action == "kill":
            orders.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(1)
    else:
        if action == "stumble":
            orders.unlink()
        raise RuntimeError("sabotage")
