"""A real Dask scheduler with worker processes, all on loopback."""

import sys
from contextlib import ExitStack, contextmanager

from distributed import Client
from projects import background, free_port

DASK = [sys.executable, "-m", "dask"]
LOOPBACK_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask_cluster(folder, n_workers=2):
    """The scheduler's address, and the workers' processes. They work in `folder`, and none is restarted."""
    folder.mkdir()
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    worker = [*DASK, "worker", address, "--nthreads", 1, "--no-nanny", "--local-directory", folder, *LOOPBACK_ONLY]
    with ExitStack() as stack:
        stack.enter_context(background(*DASK, "scheduler", "--port", port, *LOOPBACK_ONLY, cwd=folder))
        workers = [stack.enter_context(background(*worker, cwd=folder)) for _ in range(n_workers)]
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(n_workers, timeout=120)
        yield address, workers
