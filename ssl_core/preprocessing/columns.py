"""What a column holds, and how its cells become numbers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api import types

from ssl_core.errors import InputError
from ssl_core.io import cells
from ssl_core.io.options import DecimalMark
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array

type Kind = Literal["number", "category", "date", "text", "identifier"]


@stored("column")
@dataclass(frozen=True)
class Column:
    """How one column of the table was typed, and why.

    Attributes
    ----------
    used : whether the model sees it.
    decimal, day_first : how it spells numbers or dates, should they arrive as text.
    blemished : whether it held cells that are not of its kind. If not, such a cell in new rows is an error.
    """

    name: str
    kind: Kind
    used: bool
    reason: str
    decimal: DecimalMark = "."
    day_first: bool | None = None
    blemished: bool = False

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
        return values.dt.total_seconds().to_numpy(np.float64, na_value=np.nan), []
    if column.kind == "number" and types.is_numeric_dtype(values.dtype):
        return values.to_numpy(np.float64, na_value=np.nan), []
    if column.kind == "date" and values.dtype.kind == "M":
        return _days(pd.to_datetime(values, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")), []
    text = cells.tidy_values(cells.as_cells(values))
    if column.kind == "date":
        day_first = cells.day_comes_first(text) if column.day_first is None else column.day_first
        if day_first is None and (date := cells.ambiguous_date(text)):
            raise InputError(f"In {column.name!r}, {date} can be read two ways. Pass --day-first or --month-first.")
        measured = _days(cells.parse_dates(text, bool(day_first)))
    else:
        measured = cells.parse_numbers(text, column.decimal)
        if (np.isnan(measured) & cells.is_filled(text)).any():
            for decimal in (column.decimal, "," if column.decimal == "." else "."):
                measured = np.where(
                    np.isnan(measured), cells.parse_numbers(cells.strip_bounds(text), decimal), measured
                )
    return measured, text.filter(np.isnan(measured) & cells.is_filled(text))


def _days(moments: Array) -> Array:
    return (moments - np.datetime64(0, "us")) / np.timedelta64(1, "D")
