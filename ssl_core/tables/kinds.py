"""Decide what each column holds, and whether a model should see it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from ssl_core.errors import InputError, unknown_name
from ssl_core.features import Array
from ssl_core.tables import cells
from ssl_core.tables.categories import MOST_LEVELS, case_is_noise, distinct_values, level_key
from ssl_core.tables.names import find_name
from ssl_core.tables.numbers import Data, Survey
from ssl_core.tables.options import DecimalMark
from ssl_core.tables.text import UNSPACED

Kind: TypeAlias = Literal["number", "category", "date", "text", "identifier"]

SAMPLE_CELLS = 500
MOSTLY = 0.8
"""The share of a column's cells that must be numbers, or dates, for the others to count as blemishes."""
DAY_FIRST = "day_first"
"""The key in `DataFrame.attrs` under which a reader says how the file wrote its dates."""

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^unnamed: 0$)|[a-z](ID|Id)$")
_SERIAL_NAME = re.compile(r"(?i)^(index|idx|row|key|#)$|(^|[\W_])(no|nr|number|serial|code|barcode|name)\.?$")
_TIME_NAME = re.compile(r"(?i)year|month|week|day|date|hour|minute|second|time|(^|[\W_])(t|age)($|[\W_])")
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|(?<!\S)[^\w\s]?[^\W\d_]\S*")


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
        measured, unread = _measure(self, values)
        if len(unread) and not self.blemished:
            raise InputError(
                f"Column {self.name!r} holds {self.kind}s, but {unread[0].as_py()!r} is not one. "
                "Correct it, or name it with --missing if it marks a missing value."
            )
        return measured


@dataclass(frozen=True)
class TypedTable:
    """`data` has its numbers and dates as plain numbers, between `lowest` and `highest`."""

    columns: tuple[Column, ...]
    data: Data
    lowest: Array
    highest: Array


def type_columns(data: Data, names: list[str], labeled: Array, column_types: Mapping[str, str] | None) -> TypedTable:
    """Type every column. `column_types` overrules the guesses."""
    asked = _asked_kinds(column_types or {}, names)
    columns = [Column(name, "number", True, "numbers") for name in names]
    if sparse.issparse(data):
        if set(asked.values()) - {"number", "identifier"}:
            raise InputError("A sparse matrix holds numbers, so column_types can only be 'number' or 'identifier'.")
        columns = [_as_asked(column, asked.get(column.name)) for column in columns]
    else:
        data = data.copy(deep=False)
        for i, dtype in enumerate(data.dtypes):
            if not is_plain_number(dtype) or names[i] in asked:
                columns[i] = _type_column(names[i], data.iloc[:, i], asked.get(names[i]), data.attrs.get(DAY_FIRST))
                if columns[i].is_measured and columns[i].used:
                    columns[i] = _measure_in_place(columns[i], data, i)

    measured = np.flatnonzero([column.is_measured and column.used for column in columns])
    survey = Survey.of(data, measured, labeled)
    lowest, highest = np.zeros((2, len(names)))
    lowest[measured], highest[measured] = survey.lowest, survey.highest
    fills = dict(
        zip(measured.tolist(), zip(survey.n_labeled.tolist(), survey.n_unlabeled.tolist(), strict=True), strict=True)
    )
    n_labeled = int(labeled.sum())
    for i, column in enumerate(columns):
        if column.used:
            fill, varies = (fills[i], lowest[i] < highest[i]) if i in fills else _fill(data.iloc[:, i], labeled)
            if reason := _why_useless(fill, varies, n_labeled, len(labeled) - n_labeled):
                columns[i] = replace(column, used=False, reason=reason)

    if isinstance(data, pd.DataFrame) and not isinstance(data.columns, pd.RangeIndex):
        numbered = list(columns)
        for i in measured:
            if columns[i].used and columns[i].kind == "number" and names[i] not in asked:
                numbered[i] = _type_numbering(columns[i], data, i, highest[i] - lowest[i])
        if any(column.used for column in numbered):  # a lone column that counts up is the user's x
            columns = numbered
    return TypedTable(tuple(columns), data, lowest, highest)


def is_plain_number(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def _asked_kinds(column_types: Mapping[str, str], names: list[str]) -> dict[str, Kind]:
    kinds: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
    for kind in column_types.values():
        if kind not in kinds:
            raise unknown_name("column type", kind, kinds)
    return {find_name(name, names): kinds[kind] for name, kind in column_types.items()}


def _as_asked(column: Column, kind: Kind | None) -> Column:
    return column if kind is None else replace(column, kind=kind, used=kind != "identifier", reason="as you asked")


def _type_column(name: str, values: pd.Series, asked: Kind | None, day_first: bool | None) -> Column:
    dtype = values.dtype
    if types.is_complex_dtype(dtype):
        raise InputError(f"Complex data not supported: give the real and imaginary parts of {name!r} as two columns.")
    if types.is_bool_dtype(dtype):
        column = Column(name, "category", True, "true or false")
    elif types.is_numeric_dtype(dtype) or dtype.kind == "m":
        column = Column(name, "number", True, "durations, in seconds" if dtype.kind == "m" else "numbers")
    elif dtype.kind == "M":
        column = Column(name, "date", True, "dates", day_first=day_first)
    else:
        column = _type_spelled(name, values, day_first) or _type_words(name, values)
    return _as_asked(column, asked)


def _type_spelled(name: str, values: pd.Series, day_first: bool | None) -> Column | None:
    """Numbers or dates that are held as text or as objects."""
    filled = values.dropna()
    sample = cells.tidy_values(cells.as_cells(filled.iloc[cells.evenly_spaced(len(filled), SAMPLE_CELLS)])).drop_null()
    enough = MOSTLY * len(sample)
    if not len(sample) or cells.matches(sample, r"\d").sum() < enough:
        return None
    if not isinstance(values.dtype, pd.CategoricalDtype) and not cells.is_code(sample).any():
        decimal = cells.decimal_mark(sample) or "."
        numbers = cells.parse_numbers(cells.strip_bounds(sample), decimal)
        read = ~np.isnan(numbers)
        # The levels 1, 2, 3 and "4+" are a category, and no numbers with a blemish.
        if read.all() or (read.sum() >= enough and len(np.unique(numbers[read])) > 10):
            return Column(name, "number", True, "numbers", decimal=decimal)
    if (cells.is_date(sample) | cells.is_time_of_day(sample)).sum() >= enough:
        text = cells.tidy_values(cells.as_cells(filled))
        shown = cells.day_comes_first(text)
        day_first = day_first if shown is None else shown
        if day_first is None and (date := cells.ambiguous_date(text)):
            return Column(name, "date", False, f"{date} can be read two ways: pass --day-first or --no-day-first")
        if (~np.isnat(cells.parse_dates(sample, bool(day_first)))).sum() >= enough:
            return Column(name, "date", True, "dates" if cells.is_date(sample).any() else "times", day_first=day_first)
    return None


def _type_words(name: str, values: pd.Series) -> Column:
    codes, distinct = distinct_values(values)
    blank = np.array([not str(value).strip() for value in distinct])
    n_distinct, n_filled = int((~blank).sum()), int((~blank[codes]).sum())
    sample = [str(distinct[i])[:200] for i in np.flatnonzero(~blank)[cells.evenly_spaced(n_distinct, 100)]]
    n_words = sum(len(_WORD.findall(text)) for text in sample) / max(1, len(sample))
    varied, unique = n_distinct > n_filled / 2, n_distinct > 0.9 * n_filled
    if (varied and _ID_NAME.search(name)) or (unique and n_words < 4 and _SERIAL_NAME.search(name)):
        return Column(name, "identifier", False, "named like an identifier, and its values seldom repeat")
    if n_words >= 6 or (n_words >= 3 and n_distinct > MOST_LEVELS) or (n_words >= 1.8 and varied and n_filled > 5):
        return Column(name, "text", True, "free text")
    if unique and n_filled >= 10:
        return Column(name, "identifier", False, "nearly every row has a value of its own")
    rest = f", of which the {MOST_LEVELS} commonest are used" if n_distinct > MOST_LEVELS else ""
    return Column(name, "category", True, f"{n_distinct:,} different values{rest}")


def _type_numbering(column: Column, data: pd.DataFrame, position: int, width: float) -> Column:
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
        return Column(column.name, "identifier", False, "named like an identifier, and its values seldom repeat")
    if named:
        return Column(column.name, "category", True, f"{n_distinct:,} different codes, by its name")
    if gapless and n_distinct == len(data) and (position == 0 or values.is_monotonic_increasing):
        return Column(column.name, "identifier", False, "it numbers the rows")
    return column


def _measure(column: Column, values: pd.Series) -> tuple[Array, cells.Cells]:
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
            raise InputError(f"In {column.name!r}, {date} can be read two ways. Pass --day-first or --no-day-first.")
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


def _measure_in_place(column: Column, data: pd.DataFrame, position: int) -> Column:
    measured, unread = _measure(column, data.iloc[:, position])
    data.isetitem(position, measured)
    if not len(unread):
        return column
    reason = f"{column.reason}; other cells count as blank ({len(unread):,}, such as {unread[0].as_py()[:40]!r})"
    return replace(column, reason=reason, blemished=True)


def _fill(values: pd.Series, labeled: Array) -> tuple[tuple[int, int], bool]:
    """How many labelled and unlabelled rows fill a column of words, and whether it has two levels."""
    codes, distinct = distinct_values(values)
    filled = np.array([str(value)[:20].strip().lower() not in cells.BLANKS for value in distinct])[codes]
    some = [str(value)[:1000] for value in distinct[:-1][:20]]
    fold_case = case_is_noise(list(some))
    varies = len(distinct) > 20 or len({level_key(value, fold_case) for value in some} - {""}) + (~filled).any() > 1
    return (int(filled[labeled].sum()), int(filled[~labeled].sum())), bool(varies)


def _why_useless(fill: tuple[int, int], varies: bool, n_labeled: int, n_unlabeled: int) -> str | None:
    in_labeled, in_unlabeled = fill
    if not in_labeled + in_unlabeled:
        return "empty"
    if n_unlabeled >= 3 and in_unlabeled * n_labeled < 0.05 * in_labeled * n_unlabeled:
        chance = (1 - in_labeled / (n_labeled + n_unlabeled)) ** n_unlabeled
        if chance < 0.01:
            return f"filled in {'almost ' * bool(in_unlabeled)}only where the target is, so it would mislead the model"
    return None if varies else "constant"
