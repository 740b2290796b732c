"""The migration from format 1, which named each type by the path of its class.

Each module's `TYPES` maps such a path to today's tag, or to a function that converts the fields. Fields are converted
before the value that holds them, so a function may hand plain data to the one above it.
"""

from collections.abc import Callable
from dataclasses import MISSING
from typing import Any

from ssl_core.errors import InputError
from ssl_core.persistence.format1 import committees, learners, runs, tables
from ssl_core.persistence.tags import build, defaults_of, type_of

TYPES: dict[str, str | Callable[..., Any]] = {**tables.TYPES, **learners.TYPES, **committees.TYPES, **runs.TYPES}


def migrate(path: str, fields: dict[str, Any]) -> Any:
    """A field that a type has gained since takes its default."""
    match TYPES.get(path.removeprefix("ssl_core.")):
        case None:
            raise InputError(f"The file names {path!r}, which is not a part of any fewlabel model.")
        case str(tag):
            defaults = {name: value for name, value in defaults_of(type_of(tag)).items() if value is not MISSING}
            return build(tag, defaults | fields)
        case convert:
            return convert(**fields)
