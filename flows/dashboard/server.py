"""Serve the site's folder on loopback."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.staticfiles import StaticFiles

from flows.stores.home import LOOPBACK


@contextmanager
def dashboard_server(folder: Path, port: int) -> Iterator[None]:
    # Reports quote the user's rows, so a web page must not reach them by pointing its own name at loopback.
    app = TrustedHostMiddleware(StaticFiles(directory=folder, html=True), allowed_hosts=[LOOPBACK, "localhost"])
    server = uvicorn.Server(uvicorn.Config(app, LOOPBACK, port, lifespan="off", log_config=None))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = server.force_exit = True
        thread.join()
