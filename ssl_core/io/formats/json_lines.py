"""JSON Lines, or one JSON list: an object a row. Arrow's reader refuses a column of mixed types, which is common."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, batched
from typing import Any

import numpy as np
import pyarrow as pa

from ssl_core.errors import InputError
from ssl_core.io import limits
from ssl_core.io.formats import explaining_damage
from ssl_core.io.formats.objects import as_column
from ssl_core.io.formats.text import Text
from ssl_core.io.names import column_names
from ssl_core.io.table import Block, Format, Source, listed_rows

BLOCK_ROWS = 10_000
_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([][{}])')


def is_json(start: str) -> bool:
    return bool(re.match(r'\s*((//|#|```).*\s+)*+(\[\s*)?\{\s*["}]', start))


def open_json(text: Text, start: str) -> Source:
    is_list = start.lstrip().startswith("[")
    notes: list[str] = []

    def records() -> Iterator[tuple[int, Any]]:
        if is_list:
            yield from enumerate(_parse("".join(text.pieces()), 1), 1)
            return
        remarks = []
        for number, line in enumerate(text.lines(), 1):
            if line.startswith(("//", "#", "```")):
                remarks.append(number)
            elif line.strip():
                yield number, _parse(line, number)
        notes.extend([f"Left out as remarks: {listed_rows(remarks)}."] * bool(remarks))

    def blocks() -> Iterator[Block]:
        keys: dict[str, Any] = {}
        for some in batched(records(), BLOCK_ROWS, strict=False):
            rows = [_flat(record, number) for number, record in some]
            for row in rows:
                keys.update(row)
            limits.check_shape(len(rows), len(keys), limits.MOST_SPARSE_CELLS)
            with explaining_damage("JSON"):  # it may hold half of a character
                cells = pa.table([as_column([row.get(key) for row in rows]) for key in keys], column_names(keys))
            yield Block(cells, np.array([number for number, _ in some]))

    return Source(blocks, notes, format=Format.JSON if is_list else Format.JSON_LINES)


def _parse(text: str, first_line: int) -> Any:
    if text.count("[") + text.count("{") > limits.MOST_DEPTH:  # or else the size of the stack would set the limit
        depths = accumulate(1 if bracket in "[{" else -1 for bracket in _BRACKET.findall(text) if bracket)
        if max(depths, default=0) > limits.MOST_DEPTH:
            raise InputError(f"Line {first_line} is nested past the limit of {limits.MOST_DEPTH} levels.")
    try:
        return json.loads(text.rstrip())
    except ValueError as error:
        line, cause = first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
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
