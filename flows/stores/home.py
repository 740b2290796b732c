"""The folder that holds the embedded stores, and the locks that let many commands share it."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath
from typing import Self
from urllib.parse import quote

from filelock import BaseFileLock, FileLock

from ssl_core.errors import InputError

LOOPBACK = "127.0.0.1"
DEFAULT_HOME = ".fewlabel"


def project_folder() -> Path:
    """Where relative paths start. The runs that `fewlabel up` starts have another working directory than it."""
    return Path(os.environ.get("FEWLABEL_PROJECT") or Path.cwd())


def home() -> Path:
    return project_folder() / Path(os.environ.get("FEWLABEL_HOME") or DEFAULT_HOME).expanduser()


def sqlite_url(database: Path, driver: str = "sqlite") -> str:
    return f"{driver}:///{quote(database.as_posix(), safe='/:')}"


def file_url(folder: PurePath) -> str:
    """A Windows share goes in the path, since MLflow refuses a file URL that names a host."""
    path = quote(folder.as_posix(), safe="/:")
    return f"file://{path}" if path.startswith("/") else f"file:///{path}"


def log_file(name: str) -> Path:
    return home() / "logs" / f"{name}.log"


def lock(name: str) -> BaseFileLock:
    """A lock among the processes of one home. The system releases it when its holder dies."""
    folder = home() / "locks"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot keep runs in {home()}: {error.strerror}. Set FEWLABEL_HOME to another.") from None
    return FileLock(folder / f"{name}.lock")


@dataclass(frozen=True)
class Ports:
    """Where `fewlabel up` serves this home. They are remembered, so that links in older runs keep working."""

    prefect: int = 4200
    mlflow: int = 5050
    dashboard: int = 8050

    @classmethod
    def remembered(cls) -> Self:
        file = home() / "ports.json"
        return cls(**json.loads(file.read_text())) if file.exists() else cls()

    def remember(self) -> None:
        draft = home() / "ports.draft"
        draft.write_text(json.dumps(asdict(self)))
        draft.replace(home() / "ports.json")


def local_url(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"
