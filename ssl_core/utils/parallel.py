"""Use every core without letting the number of cores change a result.

BLAS sums in another order for each thread count, so it is held to one thread. Work is cut into pieces
whose size does not depend on the machine, and those run side by side in threads.
"""

import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from ssl_core.utils.arrays import Array, Matrix


@cache
def thread_count() -> int:
    """Every core that this process may use, unless `FEWLABEL_THREADS` gives a number."""
    return max(1, int(os.environ.get("FEWLABEL_THREADS") or cpu_count()))


@cache
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(1, thread_count() - 1), thread_name_prefix="fewlabel")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)  # threads do not survive a fork


def thread_map[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`map` on every core, in order. Calls may nest: the caller works too, and never waits for a free thread."""
    pending = list(enumerate(items))[::-1]
    results: list[Any] = [None] * len(pending)

    def work() -> None:
        while True:
            try:
                index, item = pending.pop()
            except IndexError:
                return
            try:
                results[index] = function(item)
            except BaseException:
                pending.clear()
                raise

    # A cancelled call stays queued while the threads are busy, and must not keep the results alive meanwhile.
    weak_work = weakref.proxy(work)
    helping = [_helpers().submit(weak_work) for _ in range(min(thread_count(), len(pending)) - 1)]
    try:
        work()
    finally:
        started = [helper for helper in helping if not helper.cancel()]
    for helper in started:
        helper.result()
    return results


def map_rows(function: Callable[[Matrix], Array], X: Matrix, block: int = 4096) -> Array:
    """Apply `function` to blocks of rows side by side, and stack the answers."""
    if X.shape[0] <= block:
        return function(X)
    return np.concatenate(thread_map(lambda start: function(X[start : start + block]), range(0, X.shape[0], block)))


class _SerialBlas:
    """Counts its holders, because the limit is the whole process's and fits may overlap."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(_blas_libraries().limit(limits=1))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


@cache
def _blas_libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy brings a BLAS of its own, which must be loaded to be found

    return ThreadpoolController().select(user_api="blas")


serial_blas = _SerialBlas()
