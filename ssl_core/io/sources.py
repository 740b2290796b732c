"""One table from wherever the user keeps the data."""

from collections.abc import Sequence
from typing import Any

from ssl_core.errors import InputError
from ssl_core.io.options import ReadOptions
from ssl_core.io.reading import open_table
from ssl_core.io.table import Table


def open_data(
    data: Any, options: ReadOptions, *, query: str | None = None, labels: Any = None, id: Sequence[str] = ()
) -> Table:
    """`data` is a path or a frame."""
    parts = data if isinstance(data, list | tuple) else [data]
    if len(parts) != 1 or query is not None or labels is not None:
        raise InputError("Give one file or one frame.")
    return open_table(parts[0], options)
