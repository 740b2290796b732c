"""A user's working folder, and the ways to run fewlabel in it."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil
import yaml
from mlflow.tracking._tracking_service import utils as mlflow_utils
from typer.testing import CliRunner

from flows.cli import app
from flows.stores import tags
from flows.stores.mlflow_store import Store

ROOT = Path(__file__).parents[2]
FEWLABEL = Path(sys.executable).with_name("fewlabel")
N_ROWS, N_GIVEN = 160, 40

WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
SABOTAGED = {
    "method": "mssra",
    "params": {"regressors": ["saboteur.Saboteur", "ssl_core.M5Regressor"], "T": 0.25, "max_iter": 4},
}
IN_ITERATION_3 = 60
"""The size of L that the third iteration of a `SABOTAGED` run fits on."""


def assays(n_given=N_GIVEN, n_rows=N_ROWS, noise=0.2):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"sample": [f"{row:04}" for row in range(n_rows)], "site": rng.choice(["a", "b"], n_rows)})
    table[["dose", "heat"]] = rng.uniform(1, 3, (n_rows, 2)).round(3)
    truth = 3 * table["dose"] + np.sin(3 * table["heat"]) + (table["site"] == "a") + rng.normal(0, noise, n_rows)
    return table.assign(y=truth.round(3).where(table.index < n_given))


@dataclass
class Project:
    folder: Path

    def write(self, name="job.yaml", **settings):
        (self.folder / name).write_text(yaml.safe_dump({"data": "assays.csv", "target": "y", **settings}))
        return name

    def sabotage(self, action, n_rows=IN_ITERATION_3):
        (self.folder / "orders").write_text(f"{action} {n_rows}")

    def call(self, *arguments, code=0):
        """In this process, which saves the seconds that imports take."""
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def start(self, *arguments):
        """As a process of its own."""
        command = [FEWLABEL, *map(str, arguments)]
        return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace")

    def run(self, *arguments, code=0):
        process = self.start(*arguments)
        out, err = process.communicate(timeout=400)
        assert process.returncode == code, out + err
        return subprocess.CompletedProcess(arguments, code, out, err)

    def go_to(self, folder):
        """As a new process would. MLflow's client remembers where each run's files are."""
        os.chdir(folder)
        mlflow_utils._artifact_repos_cache.clear()

    def summary(self, out="out"):
        return json.loads((self.folder / out / "summary.json").read_text())

    @property
    def mlflow(self):
        return Store.open().client

    def runs(self):
        """Newest first."""
        return list(Store.open().search(tags.IS_RUN))

    def artifact(self, run_id, path):
        (scratch := self.folder / "downloads" / run_id).mkdir(parents=True, exist_ok=True)
        return Path(self.mlflow.download_artifacts(run_id, path, str(scratch)))


def eventually(check, seconds=180):
    """The first answer of `check` that is true."""
    deadline = time.monotonic() + seconds
    while not (answer := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.4)
    return answer


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def background(*command, **options):
    """A process that ends with the block, and its descendants with it."""
    process = psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True, **options
    )
    try:
        yield process
    finally:
        os.killpg(process.pid, 9)
        process.wait()


def all_gone(processes):
    def is_gone(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


def http_status(url, **headers):
    """Of a GET with these headers. With `WEBSOCKET` among them, 101 means that the server let us in."""
    with closing(HTTPConnection((parts := urlsplit(url)).netloc, timeout=60)) as connection:
        connection.request("GET", parts.path or "/", headers=headers)
        return connection.getresponse().status
