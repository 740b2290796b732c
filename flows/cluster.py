"""Run independent jobs in other processes: one for each local core, or the workers of a Dask cluster.

A job travels with all that it needs, and its result travels back. So a worker needs fewlabel installed, and neither
a shared disk nor a way to reach the stores.
"""

import logging
import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from multiprocessing.connection import Connection
from typing import Any

lazy from prefect_dask import PrefectDaskClient

from flows import progress
from flows.stores.addresses import without_credentials
from ssl_core.errors import InputError
from ssl_core.utils.parallel import thread_count

CONNECT_TIMEOUT_SECONDS = 10
JOBS_PER_WORKER = 3


@dataclass(frozen=True)
class Workers:
    """Only a few jobs for each worker are under way at a time, so memory does not grow with their number."""

    submit: Callable[[Callable[[], Any]], Future[Any]]
    count: Callable[[], int]

    def as_finished[Job, Result](
        self, function: Callable[[Job], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[Job, Future[Result]]]:
        """Each job with its future, once that holds a result or an error. One job's failure stops no other."""
        waiting: dict[Future[Result], Job] = {}
        for job in jobs:
            waiting[self._start(function, job)] = job
            while self._has_enough(len(waiting)):
                yield from _take_finished(waiting)
        while waiting:
            yield from _take_finished(waiting)

    def map[Job, Result](self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[tuple[Job, Result]]:
        """Each job with its result, in order. The first error is raised."""
        waiting: list[tuple[Job, Future[Result]]] = []
        for job in jobs:
            waiting.append((job, self._start(function, job)))
            while self._has_enough(len(waiting)):
                first, future = waiting.pop(0)
                yield first, future.result()
        yield from ((job, future.result()) for job, future in waiting)

    def _start[Job, Result](self, function: Callable[[Job], Result], job: Job) -> Future[Result]:
        return self.submit(partial(_on_one_thread, function, job))

    def _has_enough(self, n_waiting: int) -> bool:
        return n_waiting >= JOBS_PER_WORKER * max(self.count(), 1)


def open_workers(dask: str | None) -> AbstractContextManager[Workers]:
    """The cluster at this address, or local processes. A cluster that cannot be used is an InputError."""
    return _local_workers() if dask is None else _dask_workers(dask)


def _take_finished[Result, Job](waiting: dict[Future[Result], Job]) -> list[tuple[Job, Future[Result]]]:
    return [(waiting.pop(future), future) for future in wait(waiting, return_when=FIRST_COMPLETED).done]


def _on_one_thread[Job, Result](function: Callable[[Job], Result], job: Job) -> Result:
    os.environ["FEWLABEL_THREADS"] = "1"  # the other cores have jobs of their own
    return function(job)


@contextmanager
def _dask_workers(address: str) -> Iterator[Workers]:
    if not find_spec("prefect_dask"):
        raise InputError("--dask needs prefect-dask. Install fewlabel with its `dask` extra.")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    shown = without_credentials(address)
    try:
        client = PrefectDaskClient(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {shown!r} ({error}). Start one, and give an address like tcp://HOST:8786."
        ) from None
    with client:
        installed = client.run(version, "fewlabel", on_error="return")
        if others := [worker for worker, theirs in installed.items() if theirs != version("fewlabel")]:
            raise InputError(f"The Dask worker {others[0]} lacks fewlabel {version('fewlabel')}. Install it there.")
        if not installed:
            progress.say(f"The cluster at {shown} has no workers yet. Waiting for one.")
        yield Workers(client.get_executor(pure=False).submit, lambda: sum(client.nthreads().values()))


@contextmanager
def _local_workers() -> Iterator[Workers]:
    """Each process is a pool of its own, since a pool that loses one process fails the jobs of all."""
    context, own = multiprocessing.get_context("spawn"), threading.local()
    lifeline, held = context.Pipe(duplex=False)
    pools: list[ProcessPoolExecutor] = []

    def run(call: Callable[[], Any]) -> Any:
        if not hasattr(own, "pool"):
            own.pool = ProcessPoolExecutor(1, context, _become_worker, (lifeline,))
            pools.append(own.pool)
        try:
            return own.pool.submit(call).result()
        except BrokenExecutor:
            del own.pool
            raise RuntimeError("The worker process died, perhaps for lack of memory.") from None

    threads = ThreadPoolExecutor(thread_count())
    try:
        yield Workers(lambda call: threads.submit(run, call), thread_count)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        held.close()
        threads.shutdown()
        for pool in pools:
            pool.shutdown()


def _become_worker(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and end as soon as it lets go of the lifeline, as it does when it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")

    def watch() -> None:
        lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
