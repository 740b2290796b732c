"""JSON Lines, or one JSON list: an object a row. Arrow's reader refuses a column of mixed types, which is common."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ssl_core.errors import InputError
from ssl_core.io import limits
from ssl_core.io.formats.objects import as_column
from ssl_core.io.formats.unpacking import lines_of
from ssl_core.io.names import column_names
from ssl_core.io.table import Block, Source

BLOCK_ROWS = 10_000


def is_json(start: str) -> bool:
    return bool(re.match(r'\s*((//|#|```).*\s+)*+(\[\s*)?\{\s*["}]', start))


def open_json(path: Path, start: str) -> Source:
    is_list = start.lstrip().startswith("[")

    def blocks() -> Iterator[Block]:
        records, keys = _list_items(path) if is_list else _lines(path), {}
        try:
            while some := [(number, _flat(record, number)) for number, record in islice(records, BLOCK_ROWS)]:
                numbers, rows = zip(*some, strict=True)
                for row in rows:
                    keys.update(row)
                limits.check_shape(len(rows), len(keys), limits.MOST_SPARSE_CELLS)
                columns = [as_column([row.get(key) for row in rows]) for key in keys]
                yield Block(pa.table(columns, column_names(keys)), np.array(numbers))
        except (RecursionError, UnicodeError) as error:
            raise InputError("It is nested too deeply, or holds half of a character. Save it again.") from error

    return Source("JSON" if is_list else "JSON Lines", blocks)


def _lines(path: Path) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines_of(path), 1):
        if line.strip() and not line.startswith(("//", "#", "```")):
            yield number, _parse(line, number)


def _list_items(path: Path) -> Iterator[tuple[int, Any]]:
    yield from enumerate(_parse(path.read_text(encoding="utf-8"), 1), 1)


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except ValueError as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", error)
        raise InputError(f"Line {line} is not valid JSON ({cause}). Give one whole object a line.") from error


def _flat(record: Any, number: int) -> dict[str, Any]:
    """Objects within the object become columns such as ``site.name``."""
    if not isinstance(record, dict):
        raise InputError(f'Row {number} is not a JSON object. Write each row as {{"name": value, ...}}.')
    if dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for key, value in record.items():
        inner = _flat(value, number) if isinstance(value, dict) else None
        flat |= {key: value} if inner is None else {f"{key}.{name}": cell for name, cell in inner.items()}
    return flat
