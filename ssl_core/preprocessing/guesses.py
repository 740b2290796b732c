"""Guess what a column holds, from its dtype, its cells and its name."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ssl_core.errors import InputError
from ssl_core.io import cells
from ssl_core.preprocessing.categories import MOST_LEVELS, distinct_values
from ssl_core.preprocessing.columns import Column, LeftOut
from ssl_core.preprocessing.terms import UNSPACED
from ssl_core.preprocessing.vectors import as_vector, blank_vectors
from ssl_core.utils.arrays import evenly_spaced

SAMPLE_CELLS = 500
MOSTLY = 0.8
"""The share of a column's cells that must be numbers, or dates, for the others to count as blemishes."""

_NAMED_SO = "named like an identifier, and its values seldom repeat"
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^unnamed: 0$)|[a-z](ID|Id)$")
_SERIAL_NAME = re.compile(r"(?i)^(index|idx|row|key|#)$|(^|[\W_])(no|nr|number|serial|code|barcode|name)\.?$")
_TIME_NAME = re.compile(r"(?i)year|month|week|day|date|hour|minute|second|time|(^|[\W_])(t|age)($|[\W_])")
_IN_DEBIT = re.compile(r"\([\d,.]+\)")
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|(?<!\S)[^\w\s]?[^\W\d_]\S*")


def guess_column(name: str, values: pd.Series, shown: Mapping[Any, Any]) -> Column:
    """`shown` is what the column's file showed of its decimal mark and its dates."""
    dtype = values.dtype
    if types.is_complex_dtype(dtype):
        raise InputError(f"Complex data not supported: give the real and imaginary parts of {name!r} as two columns.")
    if types.is_bool_dtype(dtype):
        column = Column(name, "category", True, "true or false")
    elif types.is_numeric_dtype(dtype) or dtype.kind == "m":
        column = Column(name, "number", True, "durations, in seconds" if dtype.kind == "m" else "numbers")
    elif dtype.kind == "M":
        column = Column(name, "date", True, "dates", day_first=shown.get(cells.DAY_FIRST))
    else:
        column = _type_vectors(name, values) or _type_spelled(name, values, shown) or _type_words(name, values)
    return column


def _type_vectors(name: str, values: pd.Series) -> Column | None:
    filled = values.dropna()
    sample = filled.iloc[evenly_spaced(len(filled), 50)]
    vectors = [as_vector(cell) for cell in sample[~blank_vectors(sample)]]
    lengths = [0 if vector is None else len(vector) for vector in vectors]
    length = max(lengths, key=lengths.count, default=0)
    # In text, (5) is an accountant's minus five, and (1,200) may be too.
    if length < 2 or lengths.count(length) < MOSTLY * len(lengths) or _IN_DEBIT.fullmatch(str(sample.iloc[0])):
        return None
    return Column(name, "vector", True, f"vectors of {length:,} numbers")


def _type_spelled(name: str, values: pd.Series, shown: Mapping[Any, Any]) -> Column | None:
    """Numbers or dates that are held as text or as objects."""
    filled = values.dropna()
    sample = cells.tidy_values(cells.as_cells(filled.iloc[evenly_spaced(len(filled), SAMPLE_CELLS)])).drop_null()
    enough = MOSTLY * len(sample)
    if not len(sample) or cells.matches(sample, r"\d").sum() < enough:
        return None
    if not isinstance(values.dtype, pd.CategoricalDtype) and not cells.is_code(sample).any():
        decimal = cells.decimal_mark(bare := cells.strip_bounds(sample)) or shown.get(cells.DECIMAL, ".")
        numbers = cells.parse_numbers(bare, decimal)
        read = ~np.isnan(numbers)
        # The levels 1, 2, 3 and "4+" are a category, and no numbers with a blemish.
        if read.all() or (read.sum() >= enough and len(np.unique(numbers[read])) > 10):
            return Column(name, "number", True, "numbers", decimal=decimal)
    if (cells.is_date(sample) | cells.is_time_of_day(sample)).sum() >= enough:
        text = cells.tidy_values(cells.as_cells(filled))
        if (day_first := cells.day_comes_first(text)) is None:
            day_first = shown.get(cells.DAY_FIRST)
        if day_first is None and (date := cells.ambiguous_date(text)):
            reason = f"{date} can be read two ways: pass --day-first or --month-first"
            return Column(name, "date", False, reason, left_out=LeftOut.DATE_IN_DOUBT)
        if (~np.isnat(cells.parse_dates(sample, bool(day_first)))).sum() >= enough:
            return Column(name, "date", True, "dates" if cells.is_date(sample).any() else "times", day_first=day_first)
    return None


def _type_words(name: str, values: pd.Series) -> Column:
    codes, distinct = distinct_values(values)
    blank = np.array([not str(value).strip() for value in distinct])
    n_distinct, n_filled = int((~blank).sum()), int((~blank[codes]).sum())
    sample = [str(distinct[i])[:200] for i in np.flatnonzero(~blank)[evenly_spaced(n_distinct, 100)]]
    n_words = sum(len(_WORD.findall(text)) for text in sample) / max(1, len(sample))
    varied, unique = n_distinct > n_filled / 2, n_distinct > 0.9 * n_filled
    if (varied and _ID_NAME.search(name)) or (unique and n_words < 4 and _SERIAL_NAME.search(name)):
        return _identifier(name, _NAMED_SO)
    if n_words >= 6 or (n_words >= 3 and n_distinct > MOST_LEVELS) or (n_words >= 1.8 and varied and n_filled > 5):
        return Column(name, "text", True, "free text")
    if unique and n_filled >= 10:
        return _identifier(name, "nearly every row has a value of its own")
    rest = f", of which the {MOST_LEVELS} commonest are used" if n_distinct > MOST_LEVELS else ""
    return Column(name, "category", True, f"{n_distinct:,} level{'s' * (n_distinct != 1)}{rest}")


def guess_numbering(column: Column, data: pd.DataFrame, position: int, width: float) -> Column:
    """Whole numbers that name the rows. Being all different is not enough: many measurements are."""
    named, serial = _ID_NAME.search(column.name), _SERIAL_NAME.search(column.name)
    gapless = 19 <= len(data) - 1 <= width < 2 * len(data) and not _TIME_NAME.search(column.name)
    if not (named or serial or gapless):
        return column
    values = data.iloc[:, position].dropna()
    if (values != values.round()).any():
        return column
    n_distinct = values.nunique()
    if (named and n_distinct > len(values) / 2) or (serial and n_distinct == len(values) >= 20):
        return _identifier(column.name, _NAMED_SO, LeftOut.COUNTER if values.is_monotonic_increasing else None)
    if named:
        return Column(column.name, "category", True, f"{n_distinct:,} different codes, by its name")
    if gapless and n_distinct == len(data) and (position == 0 or values.is_monotonic_increasing):
        return _identifier(column.name, "it numbers the rows", LeftOut.COUNTER)
    return column


def _identifier(name: str, reason: str, why: LeftOut | None = None) -> Column:
    return Column(name, "identifier", False, reason, left_out=why or LeftOut.IDENTIFIER)
