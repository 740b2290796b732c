"""Type every column of a table, and decide which of them a model should see."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pandas as pd
from scipy import sparse

from ssl_core.errors import InputError, unknown_name
from ssl_core.io import cells
from ssl_core.io.names import find_name
from ssl_core.preprocessing.categories import case_is_noise, distinct_values, level_key
from ssl_core.preprocessing.columns import Column, Kind, is_plain_number, measure_cells
from ssl_core.preprocessing.guesses import earlier_answers, guess_column, guess_numbering
from ssl_core.preprocessing.numbers import Data, Survey
from ssl_core.utils.arrays import Array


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
    if not sparse.issparse(data):
        columns, data = _type_frame(data, names, asked)
    elif set(asked.values()) - {"number", "identifier"}:
        raise InputError("A sparse matrix holds numbers, so column_types can only be 'number' or 'identifier'.")
    else:
        columns = [_as_asked(Column(name, "number", True, "numbers"), asked.get(name)) for name in names]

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
        for i in measured.tolist():
            if columns[i].used and columns[i].kind == "number" and names[i] not in asked:
                numbered[i] = guess_numbering(columns[i], data, i, highest[i] - lowest[i])
        if any(column.used for column in numbered):  # a lone column that counts up is the user's x
            columns = numbered
    return TypedTable(tuple(columns), data, lowest, highest)


def _type_frame(data: pd.DataFrame, names: list[str], asked: dict[str, Kind]) -> tuple[list[Column], pd.DataFrame]:
    """The columns, and the frame with its numbers and dates as plain numbers."""
    data = data.copy(deep=False)
    shown, data.attrs = data.attrs, {}
    settled = {
        name: Column(name, "category", True, "the file declares it so") for name in shown.get(cells.CATEGORIES, ())
    }
    settled |= {
        name: Column(name, "identifier", False, "an answer of an earlier run") for name in earlier_answers(data, names)
    }
    columns = []
    for i, (name, dtype) in enumerate(zip(names, data.dtypes, strict=True)):
        if is_plain_number(dtype) and asked.get(name, "number") == "number" and name not in settled:
            columns.append(_as_asked(Column(name, "number", True, "numbers"), asked.get(name)))
            continue
        column = _as_asked(settled.get(name) or guess_column(name, data.iloc[:, i], shown), asked.get(name))
        columns.append(_measure_in_place(column, data, i) if column.is_measured and column.used else column)
    return columns, data


def _asked_kinds(column_types: Mapping[str, str], names: list[str]) -> dict[str, Kind]:
    kinds: dict[str, Kind] = {kind: kind for kind in get_args(Kind.__value__)}
    for kind in column_types.values():
        if kind not in kinds:
            raise unknown_name("column type", kind, kinds)
    exact = set(names)
    return {name if name in exact else find_name(name, names): kinds[kind] for name, kind in column_types.items()}


def _as_asked(column: Column, kind: Kind | None) -> Column:
    return column if kind is None else replace(column, kind=kind, used=kind != "identifier", reason="as you asked")


def _measure_in_place(column: Column, data: pd.DataFrame, position: int) -> Column:
    measured, unread = measure_cells(column, data.iloc[:, position])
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
