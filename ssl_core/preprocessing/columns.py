"""What a column holds, and how its cells become numbers."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from ssl_core.errors import InputError
from ssl_core.io import cells
from ssl_core.io.options import DecimalMark
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.categories import TRUTHS
from ssl_core.utils.arrays import Array

type Kind = Literal["number", "category", "date", "text", "vector", "identifier"]

_TWO_MONTHS = r"^(0?\d|1[0-2])\D(0?\d|1[0-2])\D"


class LeftOut(StrEnum):
    """Why a column is no feature. A saved model holds the value, so compare with ``==``."""

    ASKED = "asked"
    IDENTIFIER = "identifier"
    COUNTER = "counter"
    EARLIER_ANSWER = "earlier_answer"
    NO_INPUT = "no_input"
    DATE_IN_DOUBT = "date_in_doubt"
    EMPTY = "empty"
    CONSTANT = "constant"
    LABELED_ONLY = "labeled_only"


@stored("column")
@dataclass(frozen=True)
class Column:
    """How one column of the table was typed, and why.

    Attributes
    ----------
    used : whether the model sees it.
    decimal, day_first : how it spells numbers or dates, should they arrive as text.
    blemished : whether it held cells that are not of its kind. If not, such a cell in new rows is an error.
    left_out : why it is not used. `reason` says the same in words.
    blank_share : how much of it was blank in training.
    binary : whether its numbers run from 0 to 1, so that new rows may say yes and no.
    """

    name: str
    kind: Kind
    used: bool
    reason: str
    decimal: DecimalMark = "."
    day_first: bool | None = None
    blemished: bool = False
    left_out: LeftOut | None = None
    blank_share: float = 0.0
    binary: bool = False

    def leave_out(self, why: LeftOut, reason: str) -> Self:
        return replace(self, used=False, left_out=why, reason=reason)

    @property
    def is_measured(self) -> bool:
        return self.kind in ("number", "date")

    def measure(self, values: pd.Series) -> Array:
        """Numbers, or days since 1970, as floats."""
        measured, unread = measure_cells(self, values)
        if len(unread) and not self.blemished:
            raise InputError(
                f"Column {self.name!r} holds {self.kind}s, but {unread[0].as_py()!r} is not one. "
                "Correct it, or name it with --missing if it marks a missing value."
            )
        return measured


def is_plain_number(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def measure_cells(column: Column, values: pd.Series) -> tuple[Array, cells.Cells]:
    """The column as floats, and the cells that could not be read."""
    if values.dtype.kind == "m":
        seconds = values.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
        return seconds / 86_400 if column.kind == "date" else seconds, []  # 24:00 makes times of day read as durations
    if column.kind == "number" and types.is_numeric_dtype(values.dtype):
        return values.to_numpy(np.float64, na_value=np.nan), []
    if column.kind == "date" and values.dtype.kind == "M":
        return _days(pd.to_datetime(values, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")), []
    text = cells.tidy_values(cells.as_cells(values))
    if column.kind == "date":
        measured = _days(cells.parse_dates(text, _day_comes_first(column, text)))
    else:
        measured = cells.parse_numbers(text, column.decimal)
        if (np.isnan(measured) & cells.is_filled(text)).any():
            for decimal in (column.decimal, "," if column.decimal == "." else "."):
                measured = np.where(
                    np.isnan(measured), cells.parse_numbers(cells.strip_bounds(text), decimal), measured
                )
            # Short durations on their own look like times of day.
            measured = np.where(np.isnan(measured), cells.parse_durations(text), measured)
            if column.binary:
                truths = pc.index_in(pc.ascii_lower(text), pa.array(TRUTHS, text.type)).fill_null(-1)
                measured = np.where(np.isnan(measured), np.array([*TRUTHS.values(), "nan"], float)[truths], measured)
    return measured, text.filter(np.isnan(measured) & cells.is_filled(text))


def _day_comes_first(column: Column, dates: cells.Cells) -> bool:
    """The order that the dates show, or else that of the training rows. If the two differ, neither is trusted."""
    orders = {cells.day_comes_first(dates), column.day_first} - {None}
    if len(orders) != 1 and (date := cells.ambiguous_date(dates.filter(cells.matches(dates, _TWO_MONTHS)))):
        why = ", since other dates here are not in the order of the training rows" if orders else ""
        raise InputError(
            f"In {column.name!r}, {date} can be read two ways{why}. "
            "Pass --day-first or --month-first, or write the dates year first."
        )
    return bool(cells.day_comes_first(dates) if len(orders) == 2 else any(orders))


def _days(moments: Array) -> Array:
    return (moments - np.datetime64(0, "us")) / np.timedelta64(1, "D")
