"""Read a run's input once, and tell whether it has changed since."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from flows.settings import RunSettings
from ssl_core.stages import Inputs


def read_inputs(settings: RunSettings, path: Path | None = None) -> Inputs:
    """Read `settings.data`, or a copy of it. The command and then its flow both ask, and share one reading."""
    path = path or Path(settings.data)
    return _read_inputs(settings.model_dump_json(), path, file_stamp(path))


@lru_cache(maxsize=1)
def _read_inputs(settings_json: str, path: Path, stamp: tuple[Any, ...]) -> Inputs:
    return Inputs.read(RunSettings.model_validate_json(settings_json), path)


def file_stamp(path: Path) -> tuple[Any, ...]:
    files = sorted(path.rglob("*")) if path.is_dir() else [path] if path.exists() else []
    return tuple((file, (status := file.stat()).st_size, status.st_mtime_ns) for file in files)
