"""Serve the site's folder on loopback."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from starlette.staticfiles import StaticFiles

from flows.stores.guard import guarded_server


@contextmanager
def dashboard_server(folder: Path, port: int) -> Iterator[None]:
    site = StaticFiles(directory=folder, html=True)
    server = guarded_server(site, port=port, headers=[("Cache-Control", "no-store")], lifespan="off", log_config=None)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = server.force_exit = True
        thread.join()
