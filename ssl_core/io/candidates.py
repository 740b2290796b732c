"""Every way in which a column's cells can all be read as values. Which of them is meant is decided later."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssl_core.io import buffers, cells
from ssl_core.io.formats.objects import MIXED, as_text, is_vectors
from ssl_core.io.options import DecimalMark
from ssl_core.utils.arrays import Array

type Way = Literal["whole", ".", ",", "either mark", "day first", "month first", "own type"]
MARKS: tuple[DecimalMark, ...] = (".", ",")
NUMBER_WAYS: tuple[Way, ...] = (".", ",", "either mark")
DATE_WAYS: tuple[Way, ...] = ("day first", "month first")
FIRST_CELLS = 20


@dataclass(frozen=True)
class Markers:
    """The user's markers of a missing value. ``-200`` also stands for ``-200.0`` and ``-200,00``."""

    words: tuple[str, ...]
    numbers: tuple[float, ...]

    @classmethod
    def of(cls, markers: tuple[str, ...]) -> Markers:
        tidy = [marker.strip().lower() for marker in markers]
        numbers = pd.to_numeric(pd.Series([marker.replace(",", ".") for marker in tidy], dtype=object), errors="coerce")
        return cls(tuple(tidy), tuple(numbers.dropna()))

    def blank(self, numbers: Array) -> Array:
        return np.where(np.isin(numbers, self.numbers), np.nan, numbers) if self.numbers else numbers


@dataclass(frozen=True)
class Readings:
    """Of some cells of one column.

    Attributes
    ----------
    values : the cells, read in each way that reads them all. None if they hold nothing to read.
    doubt : a cell that two of those ways read differently.
    has_text : whether any cell would be filled, if they were read as text.
    """

    values: dict[Way, Any] | None = field(default_factory=dict)
    doubt: str | None = None
    has_text: bool = True


def read_column(column: pa.ChunkedArray, markers: Markers) -> Readings:
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return _read_own_numbers(column, markers)
    if pa.types.is_date(kind):
        column, kind = column.cast(pa.timestamp("ms")), pa.timestamp("ms")
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind) or pa.types.is_boolean(kind) or is_vectors(kind):
        return Readings({"own type": column.to_pandas()})
    if kind == MIXED:
        return _read_mixed(column.combine_chunks(), markers)
    return _read_text(as_text(column), markers)


def read_as_text(column: pa.ChunkedArray, markers: Markers) -> pd.Series:
    return cells.tidy(as_text(column), cells.BLANKS + markers.words).to_pandas()


def _read_own_numbers(column: pa.ChunkedArray, markers: Markers) -> Readings:
    if column.null_count == len(column):
        return Readings(None, has_text=False)
    exact = as_text(column) if pa.types.is_decimal(column.type) else column  # a direct cast is not the nearest float
    numbers = markers.blank(np.asarray(exact.cast(pa.float64(), safe=False)))
    if not pa.types.is_integer(column.type):
        return Readings(dict.fromkeys(NUMBER_WAYS, numbers))
    return Readings(_with_integers(numbers, column))


def _with_integers(numbers: Array, integers: pa.Array) -> dict[Way, Array]:
    """Past 2**53 a float would change the last digits, so there the ways are an integer or none."""
    largest = _largest(numbers)
    ways: dict[Way, Array] = {} if largest >= 2**53 else dict.fromkeys(NUMBER_WAYS, numbers)
    if largest < 2**63 and not np.isnan(numbers).any():
        ways["whole"] = numbers.astype(np.int64) if ways else np.asarray(integers.cast(pa.int64()))
    return ways


def _read_mixed(column: pa.StructArray, markers: Markers) -> Readings:
    """A cell that is a number already has no decimal mark to doubt."""
    own, text = column.field("number"), column.field("text")
    if own.null_count == len(own):
        return _read_text(text, markers)
    typed = _read_text(pc.if_else(own.is_valid(), None, text), markers)
    numbers = markers.blank(np.asarray(own))
    if typed.values is None:
        ways = dict.fromkeys(NUMBER_WAYS, numbers)
    else:
        ways = {way: np.where(own.is_valid(), numbers, typed.values[way]) for way in NUMBER_WAYS if way in typed.values}
    if "." in ways and typed.doubt is None and (np.abs(ways["."]) < 2**53).all() and (ways["."] % 1 == 0).all():
        ways["whole"] = ways["."].astype(np.int64)
    return Readings(ways, typed.doubt)


def _read_text(text: cells.Cells, markers: Markers) -> Readings:
    first = [cell.strip() for cell in text[: 50 * FIRST_CELLS].drop_null()[:FIRST_CELLS].to_pylist()]
    first = [cell for cell in first if not cells.is_marker(cell) and cell.lower() not in markers.words]
    if not all(map(cells.is_value, first)):
        return Readings()
    if first and (found := _read_plain_numbers(text, first, markers)):
        return found
    tidy = cells.tidy_values(text, markers.words)
    if tidy.null_count == len(tidy):
        return Readings(None, has_text=cells.tidy(text, cells.BLANKS + markers.words).null_count < len(text))
    found = _read_plain_numbers(tidy, first, markers) or _read_spelled_numbers(tidy, first, markers)
    return found or _read_dates(tidy) or Readings()


def _read_plain_numbers(text: cells.Cells, first: list[str], markers: Markers) -> Readings | None:
    """Nearly every column of numbers is read here, with no pattern to match."""
    content = buffers.content(text)
    mark: DecimalMark = "," if b"," in content else "."
    if (numbers := buffers.plain_numbers(text, mark)) is None:
        return None
    if mark.encode() not in content:
        return _read_unmarked(text, markers.blank(numbers))
    other: DecimalMark = "." if mark == "," else ","
    if all(cells.is_number(cell, other) for cell in first):
        n_marks = (
            content.count(mark.encode())
            if not text.null_count
            else buffers.content(text.drop_null()).count(mark.encode())
        )
        grouped = (buffers.byte_at(text, -4) == ord(mark)) & (np.abs(numbers) >= 1) & (np.abs(numbers) < 1000)
        if grouped.sum() == n_marks:
            as_thousands = np.where(grouped, np.round(np.where(grouped, numbers, 0) * 1000), numbers)
            return _read_both_ways(text, {mark: numbers, other: as_thousands}, markers)
    return Readings({mark: markers.blank(numbers)})


def _read_spelled_numbers(text: cells.Cells, first: list[str], markers: Markers) -> Readings | None:
    """With separators of thousands, units, or an accountant's minus."""
    if not all(map(cells.is_number, first)) or cells.has_odd_unit(text).any():
        return None
    ways: dict[Way, Array] = {}
    for mark in MARKS:
        if all(cells.is_number(cell, mark) for cell in first):
            numbers = cells.parse_numbers(text, mark)
            ways |= {mark: numbers} if np.isnan(numbers).sum() == text.null_count else {}
    if len(ways) == 2:
        return _read_both_ways(text, ways, markers)
    return Readings({way: markers.blank(ways[way]) for way in ways}) if ways else _read_either_mark(text, markers)


def _read_both_ways(text: cells.Cells, ways: dict[Way, Array], markers: Markers) -> Readings:
    differs = (ways["."] != ways[","]) & ~np.isnan(ways["."])
    if not differs.any():
        return _read_unmarked(text, markers.blank(ways["."]))
    return Readings({way: markers.blank(ways[way]) for way in ways}, text[int(differs.argmax())].as_py())


def _read_unmarked(text: cells.Cells, numbers: Array) -> Readings:
    """Numbers with no decimal mark are integers, unless they are codes such as ``007``."""
    start = buffers.byte_at(text, 0)
    suspects = (start == ord("+")) | ((start == ord("0")) & (buffers.byte_at(text, 1) > 0))
    if suspects.any() and cells.is_code(text.filter(suspects)).any():
        return Readings()
    content = buffers.content(text)
    is_rounded = _largest(numbers) >= 2**53 and not cells.matches(text.drop_null(), r"^-?\d+$").all()
    if is_rounded or any(sign in content for sign in b"eE%"):
        return Readings(dict.fromkeys(NUMBER_WAYS, numbers))
    return Readings(_with_integers(numbers, text))


def _largest(numbers: Array) -> float:
    return max(np.fmax.reduce(numbers), -np.fmin.reduce(numbers))


def _read_either_mark(text: cells.Cells, markers: Markers) -> Readings | None:
    """``1.5`` beside ``2,5``, as when two people fill in one column. That is safe if no cell can be read both ways."""
    point, comma = cells.parse_numbers(text, "."), cells.parse_numbers(text, ",")
    numbers = np.where(np.isnan(point), comma, point)
    if np.isnan(numbers).sum() > text.null_count or ((numbers != comma) & ~np.isnan(comma)).any():
        return None
    return Readings({"either mark": markers.blank(numbers)})


def _read_dates(text: cells.Cells) -> Readings | None:
    with suppress(pa.ArrowInvalid):  # the ISO spelling needs no pattern
        text[: 25 * FIRST_CELLS].cast(pa.timestamp("us"))
        return Readings(dict.fromkeys(DATE_WAYS, text.cast(pa.timestamp("us")).to_numpy(False, writable=True)))
    distinct = text.drop_null().unique()
    if not cells.is_date(distinct[:FIRST_CELLS]).all() or not cells.is_date(distinct).all():
        return None
    shown = cells.day_comes_first(distinct)
    doubt = cells.ambiguous_date(distinct) if shown is None else None
    moments = cells.parse_dates(text, bool(shown))
    if np.isnat(moments).sum() > text.null_count:
        return None
    if shown is not None:
        return Readings({"day first" if shown else "month first": moments})
    return Readings({"day first": cells.parse_dates(text, True) if doubt else moments, "month first": moments}, doubt)
