"""Leave `fewlabel up` serving two scheduled jobs, and do to it what a team and its machine would, in random order.

    uv run python benchmarks/soak.py [--ticks 200] [--interval 4]

The events are new data, a kill, a cancel, a retry of any stopped run, a custom run, and an experiment with a ratio.
Once an event's run has ended, and while the schedules go on: each job's outputs must be those of the newest data that
a run has finished on, its champion must answer, and nothing may be left running in either store without a process.
A tick counts if the scheduler made it and a process ran it, and not if it was cancelled, as when its job was busy.
"""

import json
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from contextlib import chdir, suppress
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import psutil
import yaml
from harness import FEWLABEL, command_line, print_heading, print_row, workload
lazy from prefect.client.orchestration import SyncPrefectClient
lazy from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
lazy from prefect.states import Cancelling, Scheduled

from flows.commands.model_sources import open_model
from flows.pipeline.liveness import owning_process
from flows.pipeline.out_folder import OutFolder, output_names
from flows.stores import tags
from flows.stores.mlflow_store import Store

JOBS = {"assay": ("regression", "svr", {}), "kind": ("classification", "gaussian_em", {"max_iter": 2})}
STAGES = [tags.OWNER, tags.FINGERPRINT, tags.ITERATION, tags.ITERATION, tags.VERDICT]  # after which a run is stopped
N_ROWS, PATIENCE_SECONDS, REST_SECONDS = 400, 600, 10


def eventually(check: Callable[[], Any], what: str) -> Any:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (answer := check()):
        if time.monotonic() > deadline:
            raise SystemExit(f"It never came true that {what}.")
        time.sleep(0.5)
    return answer


def in_state(*types: str) -> dict[str, Any]:
    return {"state": {"type": {"any_": types}}}


class Team:
    """Each change of data adds labels, so the number of labels tells which data a result is of."""

    def __init__(self, interval: int) -> None:
        self.rng, self.store, self.n_labels = np.random.default_rng(0), Store.open(), dict.fromkeys(JOBS, 30)
        self.stopped: dict[str, list[UUID]] = {job: [] for job in JOBS}
        for job, (_, method, params) in JOBS.items():
            self.add_labels(job)
            settings = {"data": f"{job}.csv", "target": "y", "method": method, "out": job, "register": job, "keep": 3}
            Path(f"{job}.yaml").write_text(
                yaml.safe_dump(settings | {"params": params, "schedule": {"interval": interval}})
            )

    def connect(self, url: str) -> None:
        self.prefect = SyncPrefectClient(f"{url}/api")
        self.deployments = {job: self.prefect.read_deployment_by_name(f"fewlabel/{job}") for job in JOBS}

    def runs(self, job: str, status: str) -> list[Any]:
        found = self.store.search(f"tags.`{tags.JOB}` = '{job}' and attributes.status = '{status}'")
        return [run for run in found if tags.IS_EXPERIMENT not in run.data.tags]

    def add_labels(self, job: str) -> None:
        self.n_labels[job] += int(self.rng.integers(1, 8))
        workload(JOBS[job][0], self.n_labels[job], N_ROWS, 4)[0].to_csv("draft.csv", index=False)
        Path("draft.csv").replace(f"{job}.csv")

    def new_data(self, job: str) -> None:
        self.add_labels(job)
        eventually(lambda: self.newest_finished(job) == self.n_labels[job], "new data was learnt")

    def kill(self, job: str, cancel: bool = False) -> None:
        self.add_labels(job)
        run = eventually(
            lambda: self.runs(job, "RUNNING") or self.newest_finished(job) == self.n_labels[job], "a run started"
        )
        if run is not True and (process := owning_process(run[0])):
            flow_run_id = UUID(run[0].data.tags[tags.FLOW_RUN])
            stage = self.rng.choice(STAGES)
            eventually(lambda: stage in self.store.client.get_run(run[0].info.run_id).data.tags, "a run got on")
            time.sleep(self.rng.uniform(0, 0.5))
            with suppress(psutil.NoSuchProcess):
                self.prefect.set_flow_run_state(flow_run_id, Cancelling()) if cancel else process.kill()
            if not self.ended(flow_run_id).is_completed():
                self.stopped[job].append(flow_run_id)

    def cancel(self, job: str) -> None:
        self.kill(job, cancel=True)

    def retry(self, job: str) -> None:
        while not self.stopped[job]:
            self.kill(job)
            self.new_data(job)
        flow_run_id = self.stopped[job].pop(self.rng.integers(len(self.stopped[job])))

        def press_retry() -> UUID:
            self.prefect.set_flow_run_state(flow_run_id, Scheduled(name="AwaitingRetry"), force=True)
            return flow_run_id

        self.between_ticks(job, press_retry)

    def custom_run(self, job: str, **changes: Any) -> None:
        deployment = self.deployments[job]
        parameters = {"settings": deployment.parameters["settings"] | (changes or {"seed": 1})}
        self.between_ticks(
            job, lambda: self.prefect.create_flow_run_from_deployment(deployment.id, parameters=parameters).id
        )

    def experiment(self, job: str) -> None:
        self.custom_run(job, ratio=0.7)

    def between_ticks(self, job: str, start: Callable[[], UUID]) -> None:
        """A job has one run at a time, so a person would pause its schedule or try again. The other job goes on."""
        self.prefect.pause_deployment(self.deployments[job].id)
        eventually(lambda: not (state := self.ended(start())).is_cancelled() and state, "it got its turn")
        self.prefect.resume_deployment(self.deployments[job].id)

    def ended(self, flow_run_id: UUID) -> Any:
        return eventually(
            lambda: (state := self.prefect.read_flow_run(flow_run_id).state).is_final() and state, "a flow run ended"
        )

    def newest_finished(self, job: str) -> int:
        return max((int(run.data.metrics["n_given"]) for run in self.runs(job, "FINISHED")), default=0)

    def check(self, job: str) -> None:
        newest = self.newest_finished(job)
        for _ in range(3):  # a tick may be replacing them just now
            with suppress(FileNotFoundError):
                summary, rows = json.loads(Path(job, "summary.json").read_text()), pd.read_csv(f"{job}/predictions.csv")
                if summary == json.loads(Path(job, "summary.json").read_text()):
                    break
        assert summary["n_labeled"] == rows["y"].count() >= newest, f"{job}'s outputs are not of its newest data"
        assert tags.IS_EXPERIMENT not in self.store.client.get_run(summary["run_id"]).data.tags
        champion = self.store.client.get_model_version_by_alias(job, "champion")
        assert tags.IS_EXPERIMENT not in self.store.client.get_run(champion.run_id).data.tags
        assert len(open_model(f"models:/{job}@champion").predict(pd.read_csv(f"{job}.csv"))) == N_ROWS

    def nothing_is_left_running(self) -> bool:
        running = FlowRunFilter.model_validate(in_state("RUNNING", "CANCELLING"))
        flow_runs = self.prefect.read_flow_runs(flow_run_filter=running)
        tasks = self.prefect.read_task_runs(task_run_filter=TaskRunFilter.model_validate(in_state("RUNNING")))
        attempts = {(run.id, run.run_count) for run in flow_runs}
        return (
            len(flow_runs) == len({run.deployment_id for run in flow_runs})
            and all((task.flow_run_id, task.flow_run_run_count) in attempts for task in tasks)
            and all(map(owning_process, self.store.search(tags.IS_RUNNING)))
        )

    def ticks(self) -> Counter[str]:
        """Those that a process ran, by how they ended."""
        started = in_state("COMPLETED", "FAILED", "CRASHED")
        runs: list[Any] = []
        while page := self.prefect.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate(started), offset=len(runs)
        ):
            runs += page
        return Counter(run.state_name for run in runs if run.auto_scheduled and run.run_count)


def usage(up: psutil.Process) -> tuple[int, int]:
    """Megabytes and open files of `up`, its servers and its runner."""
    processes = [up, *up.children()]
    return sum(one.memory_info().rss for one in processes) >> 20, sum(one.num_fds() for one in processes)


def soak(team: Team, up: psutil.Popen, n_ticks: int) -> None:
    team.connect(up.stdout.readline().split()[1])
    eventually(lambda: all(map(team.newest_finished, JOBS)), "both jobs ran")
    kinds = [team.new_data, team.kill, team.cancel, team.retry, team.retry, team.custom_run, team.experiment]
    order = chain.from_iterable(team.rng.permutation(len(kinds)) for _ in count())
    events: Counter[str] = Counter()
    print_heading("Event", "Job", "Ticks so far", "MB", "Open files")
    while (ticks := team.ticks()).total() < n_ticks:
        event, job = kinds[next(order)], list(JOBS)[team.rng.integers(len(JOBS))]
        event(job)
        events[event.__name__] += 1
        eventually(team.nothing_is_left_running, "nothing was left running")
        for each in JOBS:
            team.check(each)
        print_row(event.__name__, job, team.ticks().total(), *usage(up))
        time.sleep(team.rng.uniform(0, 2 * REST_SECONDS))
    for job in JOBS:
        team.new_data(job)
        OutFolder(Path(job)).check(output_names(from_workbook=False))
    print(f"Ticks: {dict(ticks)}. Events: {dict(events)}.")
    assert not ticks["Failed"]


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--ticks", type=int, default=200)
    parser.add_argument("--interval", type=int, default=4, metavar="SECONDS")
    args = parser.parse_args()
    with TemporaryDirectory() as folder, chdir(folder):
        team = Team(args.interval)
        with psutil.Popen([FEWLABEL, "up", *(f"{job}.yaml" for job in JOBS)], stdout=subprocess.PIPE, text=True) as up:
            try:
                soak(team, up, args.ticks)
            finally:
                up.send_signal(signal.SIGINT)
        assert not list(team.store.search(tags.IS_RUNNING))
    print("Every check held.")
