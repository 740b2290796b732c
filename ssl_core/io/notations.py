"""Every notation in which a column's cells can all be read as values. Which of them is meant is decided later."""

from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssl_core.io import buffers, cells
from ssl_core.io.formats.objects import MIXED, as_text, is_vectors
from ssl_core.utils.arrays import Array

FIRST_CELLS = 20


class Notation(StrEnum):
    """In order of preference. Text is among a column's candidates only if it holds times of day."""

    TEXT = "text"
    WHOLE, POINT, COMMA, EITHER_MARK = "whole", ".", ",", "either mark"
    DAY_FIRST, MONTH_FIRST = "day first", "month first"
    HOURS, MINUTES = "hours and minutes", "minutes and seconds"
    OWN_TYPE = "own type"


MARKS = POINT, COMMA = Notation.POINT, Notation.COMMA
NUMBERS = (*MARKS, Notation.EITHER_MARK)
DATES = (Notation.DAY_FIRST, Notation.MONTH_FIRST)
DURATIONS = (Notation.HOURS, Notation.MINUTES)

type Values = dict[Notation, Any]


@dataclass(frozen=True)
class Markers:
    """The user's markers of a missing value. ``-200`` also stands for ``-200.0`` and ``-200,00``."""

    words: tuple[str, ...]
    numbers: tuple[float, ...]

    @classmethod
    def of(cls, markers: tuple[str, ...]) -> Self:
        tidy = [marker.strip().lower() for marker in markers]
        numbers = pd.to_numeric(pd.Series([marker.replace(",", ".") for marker in tidy], dtype=object), errors="coerce")
        return cls(tuple(tidy), tuple(numbers.dropna()))

    def blank(self, numbers: Array) -> Array:
        return np.where(np.isin(numbers, self.numbers), np.nan, numbers) if self.numbers else numbers


@dataclass(frozen=True)
class Candidates:
    """Of some cells of one column.

    Attributes
    ----------
    values : the cells, in each notation that reads them all. None if they hold nothing to read.
    doubt : a cell that two of those read differently.
    has_text : whether any cell would be filled, if they were read as text.
    unit : the one that the numbers have, or the empty text. None if they do not show it.
    """

    values: Values | None = field(default_factory=dict)
    doubt: str | None = None
    has_text: bool = True
    unit: str | None = None


def read_column(column: pa.ChunkedArray, markers: Markers) -> Candidates:
    kind = column.type
    if column.null_count == len(column) and not pa.types.is_temporal(kind):
        return Candidates(None, has_text=False)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        exact = as_text(column) if pa.types.is_decimal(kind) else column  # a direct cast is not the nearest float
        numbers = markers.blank(np.asarray(exact.cast(pa.float64(), safe=False)))
        return Candidates(_integers(numbers, column) if pa.types.is_integer(kind) else dict.fromkeys(NUMBERS, numbers))
    if pa.types.is_date(kind):
        column, kind = column.cast(pa.timestamp("ms")), pa.timestamp("ms")
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind) or pa.types.is_boolean(kind) or is_vectors(kind):
        return Candidates({Notation.OWN_TYPE: column.to_pandas()})
    return _read_mixed(column.combine_chunks(), markers) if kind == MIXED else _read_text(as_text(column), markers)


def read_as_text(column: pa.ChunkedArray, markers: Markers) -> pd.Series:
    return cells.tidy(as_text(column), cells.BLANKS + markers.words).to_pandas()


def _integers(numbers: Array, exact: pa.Array) -> Values:
    """Past 2**53 a float would change the last digits, so there they are integers or no numbers."""
    largest = _largest(numbers)
    values: Values = {} if largest >= 2**53 else dict.fromkeys(NUMBERS, numbers)
    if largest < 2**63 and not np.isnan(numbers).any():
        values[Notation.WHOLE] = numbers.astype(np.int64) if values else np.asarray(exact.cast(pa.int64()))
    return values


def _largest(numbers: Array) -> float:
    return max(np.fmax.reduce(numbers), -np.fmin.reduce(numbers))


def _read_mixed(column: pa.StructArray, markers: Markers) -> Candidates:
    """A cell that is a number already has no decimal mark to doubt."""
    own, text = column.field("number"), column.field("text")
    if own.null_count == len(own):
        return _read_text(text, markers)
    typed, numbers = _read_text(pc.if_else(own.is_valid(), None, text), markers), markers.blank(np.asarray(own))
    others = dict.fromkeys(NUMBERS, np.nan) if typed.values is None else typed.values
    values = {mark: np.where(own.is_valid(), numbers, others[mark]) for mark in NUMBERS if mark in others}
    if POINT in values and typed.doubt is None and (np.abs(values[POINT]) < 2**53).all():
        values |= {} if (values[POINT] % 1).any() else {Notation.WHOLE: values[POINT].astype(np.int64)}
    return Candidates(values, typed.doubt, unit=typed.unit)


def _read_text(text: cells.Cells, markers: Markers) -> Candidates:
    first = text[: 50 * FIRST_CELLS].drop_null()[:FIRST_CELLS].to_pylist()
    if first and first[0][-1:].isdigit() and (by_mark := _plain_numbers(text, first)):
        return _read_numbers(text, by_mark, markers)
    first = [cell for cell in map(str.strip, first) if not cells.is_marker(cell) and cell.lower() not in markers.words]
    if not all(map(cells.is_value, first)):
        return Candidates()
    tidy = cells.tidy_values(cells.accounting_zeros(text), markers.words)
    if tidy.null_count == len(tidy):
        return Candidates(None, has_text=bool(read_as_text(text, markers).notna().any()))
    if by_mark := _plain_numbers(tidy, first):
        return _read_numbers(tidy, by_mark, markers)
    if all(cells.is_number(cell) or cells.has_unit(cell) for cell in first):
        unit, is_odd = cells.unit_of(tidy)
        if not is_odd.any() and (by_mark := _spelled_numbers(bare := cells.bare_numbers(tidy))):
            return _read_numbers(bare, by_mark, markers, unit)
    return _read_durations(tidy) if cells.is_duration(tidy.drop_null()[:1]).all() else _read_dates(tidy)


def _plain_numbers(text: cells.Cells, first: list[str]) -> Values:
    """Nearly every column of numbers is read here, with no pattern to match."""
    content = buffers.content(text)
    mark, other = (COMMA, POINT) if b"," in content else MARKS
    if (numbers := buffers.plain_numbers(text, mark)) is None:
        return {}
    if mark.encode() not in content:
        return dict.fromkeys(MARKS, numbers)
    if all(cell.isalpha() or cells.is_number(cell, other) for cell in first):  # nan has no mark
        grouped = (buffers.byte_at(text, -4) == ord(mark)) & (np.abs(numbers) >= 1) & (np.abs(numbers) < 1000)
        if grouped.sum() == buffers.content(text.drop_null()).count(mark.encode()):
            return {mark: numbers, other: np.where(grouped, np.round(np.where(grouped, numbers, 0) * 1000), numbers)}
    return {mark: numbers}


def _spelled_numbers(text: cells.Cells) -> Values:
    """With separators of thousands, a percent sign, or an accountant's minus."""
    if cells.is_duration(text).any():
        return {}
    point, comma = (cells.parse_numbers(text, mark) for mark in MARKS)
    values = {POINT: point, COMMA: comma}
    if (np.isnan(point) | np.isnan(comma) | (point == comma)).all():  # 1.5 beside 2,5, when two people fill a column
        values[Notation.EITHER_MARK] = np.fmax(point, comma)
    return {mark: numbers for mark, numbers in values.items() if np.isnan(numbers).sum() == text.null_count}


def _read_numbers(text: cells.Cells, by_mark: Values, markers: Markers, unit: str = "") -> Candidates:
    values = {mark: markers.blank(numbers) for mark, numbers in by_mark.items()}
    numbers = next(iter(values.values()))
    shows_unit = unit or _largest(numbers[:FIRST_CELLS]) > 0 or _largest(numbers) > 0  # a zero needs none
    found = partial(Candidates, unit=unit if shows_unit else None)
    if POINT not in values or COMMA not in values:
        return found(values | {Notation.EITHER_MARK: numbers})
    point, comma = by_mark[POINT], by_mark[COMMA]
    if point is not comma and (differs := (point != comma) & ~np.isnan(point)).any():
        return found(values, text[int(differs.argmax())].as_py())
    start = buffers.byte_at(text, 0)
    suspects = (start == ord("+")) | ((start == ord("0")) & (np.diff(buffers.bytes_and_bounds(text)[1]) > 1))
    if suspects.any() and cells.is_code(text.filter(suspects)).any():
        return Candidates()
    is_rounded = _largest(numbers) >= 2**53 and not cells.matches(text.drop_null(), r"^-?\d+$").all()
    if is_rounded or any(map(buffers.content(text).__contains__, b"eE%")):
        return found(dict.fromkeys(NUMBERS, numbers))
    return found(_integers(numbers, text))


def _read_durations(text: cells.Cells) -> Candidates:
    values: Values = {}
    for notation in DURATIONS[cells.shows_minutes(text) :]:
        seconds = cells.parse_durations(text, minutes=notation == Notation.MINUTES)
        if np.isnan(seconds).sum() > text.null_count:
            return Candidates()
        values[notation] = np.round(seconds * 1e6).astype("timedelta64[us]")
    return Candidates(values | {Notation.TEXT: None} if cells.is_time_of_day(text.drop_null()).all() else values)


def _read_dates(text: cells.Cells) -> Candidates:
    with suppress(pa.ArrowInvalid):  # the ISO spelling needs no pattern
        text[: 25 * FIRST_CELLS].cast(pa.timestamp("us"))
        return Candidates(dict.fromkeys(DATES, text.cast(pa.timestamp("us")).to_numpy(False, writable=True)))
    distinct = text.drop_null().unique()
    if not cells.is_date(distinct[:FIRST_CELLS]).all() or not cells.is_date(distinct).all():
        return Candidates()
    shown = cells.day_comes_first(distinct)
    moments = cells.parse_dates(text, bool(shown))
    if np.isnat(moments).sum() > text.null_count:
        return Candidates()
    if shown is not None:
        return Candidates({DATES[not shown]: moments})
    doubt = cells.ambiguous_date(distinct)
    return Candidates(
        dict(zip(DATES, [cells.parse_dates(text, True) if doubt else moments, moments], strict=True)), doubt
    )
