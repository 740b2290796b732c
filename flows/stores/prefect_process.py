"""The process that becomes a Prefect server.

It only imports until its parent says to start, so that those seconds pass while the parent checks the input.
Then it prints its port. Requests wait in the socket's queue until the server is ready for them.
"""

import gc
import os
import socket
import sys
from importlib.metadata import version

from flows.stores.children import await_start, end_with_parent, write_output_to
from flows.stores.home import LOOPBACK, home, lock, log_file
from flows.stores.prefect_internals import migrate_database, server_app
lazy from flows.stores.guard import guarded_server


def migrate_store() -> None:
    """Create or upgrade the database. Servers that did so together would race."""
    folder = home() / "prefect"
    stamp = folder / "migrated-by"
    with lock("prefect-store"):
        if not (folder / "prefect.db").exists():
            stamp.unlink(missing_ok=True)
        if stamp.exists() and stamp.read_text() == version("prefect"):
            return
        folder.mkdir(exist_ok=True)
        if not stamp.exists():
            for half_built in folder.glob("prefect.db*"):  # no run starts before the stamp is written
                half_built.unlink()
        migrate_database()
        stamp.write_text(version("prefect"))


def main(port: int) -> None:
    end_with_parent()
    gc.disable()  # importing makes millions of objects and no garbage
    app = server_app()
    gc.freeze()
    gc.enable()
    await_start()
    with os.fdopen(os.dup(1), "w") as parent:
        write_output_to(log_file("prefect"))
        listener = socket.create_server((LOOPBACK, port))
        migrate_store()
        print(listener.getsockname()[1], file=parent)
    guarded_server(app).run([listener])


if __name__ == "__main__":
    main(int(sys.argv[1]))
