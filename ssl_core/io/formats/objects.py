"""Columns whose cells each have a type of their own, as in a sheet or in JSON."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ssl_core.io.buffers import Cells

MIXED = pa.struct({"number": pa.float64(), "text": pa.string()})
"""A column of several types: every cell as text, and also as a number if it is one."""
_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), date: pa.date32(), timedelta: pa.duration("us")}


def as_column(values: Sequence[Any]) -> pa.Array:
    """Python's values, with None for a blank."""
    kinds = set(map(type, values)) - {type(None)}
    with suppress(pa.ArrowInvalid, OverflowError):  # an integer too long for its column
        if len(kinds) == 1 and (kind := next(iter(kinds))) in _TYPES:
            return pa.array(values, _TYPES[kind])
        if kinds <= {int, float}:
            return pa.array(values, pa.float64())
        if kinds <= {date, datetime}:
            return pa.array(map(_moment, values), pa.timestamp("us"))
    fields = [pa.array(list(map(_number, values)), pa.float64()), pa.array(list(map(spell, values)), pa.string())]
    return pa.StructArray.from_arrays(fields, fields=list(MIXED))


def is_vectors(kind: pa.DataType) -> bool:
    """Whether each cell is a list of numbers."""
    is_list = isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    return is_list and (pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type))


def _number(value: Any) -> float | None:
    return value if type(value) is float or (type(value) is int and abs(value) < 2**53) else None


def _moment(value: Any) -> datetime | None:
    if isinstance(value, datetime):
        return value
    return datetime.combine(value, time()) if isinstance(value, date) else None


def spell(value: Any) -> str | None:
    """A value as a spreadsheet would show it."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value).removesuffix(" 00:00:00")


def as_text(column: pa.Array | pa.ChunkedArray) -> Cells:
    """A column of any type as text."""
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if column.type in (pa.string(), pa.large_string()):
        return column
    if column.type == MIXED:
        return column.field("text")
    if pa.types.is_dictionary(column.type):
        return as_text(column.dictionary).take(column.indices)
    if pa.types.is_integer(column.type) or column.type in (pa.float32(), pa.string_view(), pa.date32(), pa.null()):
        return column.cast(pa.string())
    if column.type == pa.float64():
        long = pc.and_(pc.greater_equal(pc.abs(column), 1e10), pc.less(pc.abs(column), 1e16)).fill_null(False)
        in_full = pa.array(map(spell, column.filter(long).to_pylist()), pa.string())  # no exponent in a barcode
        return pc.replace_with_mask(column.cast(pa.string()), long, in_full)
    if pa.types.is_timestamp(column.type) and column.type.tz is None:
        return pc.replace_substring_regex(column.cast(pa.string()), r"( 00:00:00)?\.0+$| 00:00:00$", "")
    return pa.array(map(spell, column.to_pylist()), pa.string())
