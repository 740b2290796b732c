"""Read a run's input once, however many ask for it."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from flows.settings import RunSettings
from flows.stores.addresses import with_password
from ssl_core.io.sources import open_data
from ssl_core.io.table import Table
lazy from ssl_core.stages import Inputs


def read_table(settings: RunSettings) -> Table:
    """The command, the schedule's check and the flow all ask. They share one reading while no file changes."""
    return _read_table(settings.model_dump_json(exclude={"settled_tasks"}), file_stamp(settings))


@lru_cache(maxsize=1)
def _read_table(settings_json: str, stamp: tuple[Any, ...]) -> Table:
    settings = RunSettings.model_validate_json(settings_json)
    sources = list(map(with_password, settings.sources))
    options, targets = settings.read_options, list(filter(None, settings.targets))
    return open_data(sources, options, query=settings.query, labels=settings.labels, id=settings.id, targets=targets)


def forget_reading() -> None:
    """A database gives no sign of having changed."""
    _read_table.cache_clear()


def read_inputs(settings: RunSettings) -> Inputs:
    return inputs_of(settings, read_table(settings))


def inputs_of(settings: RunSettings, table: Table) -> Inputs:
    if not settings.settled_tasks:
        return Inputs.of(settings, table)
    each = [
        Inputs.of(settings.model_copy(update={"target": target, "task": task}), table)
        for target, task in zip(settings.targets, settings.settled_tasks, strict=True)
    ]
    return replace(each[0], settings=settings, targets=tuple(inputs.targets[0] for inputs in each))


def file_stamp(settings: RunSettings) -> tuple[Any, ...]:
    files: list[Path] = []
    for path in settings.files:
        files += sorted(path.rglob("*")) if path.is_dir() else [path] if path.exists() else []
    return tuple((file, (status := file.stat()).st_size, status.st_mtime_ns) for file in files)
