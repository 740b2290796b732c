"""Type every column of a table, and decide which of them a model should see."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
import pandas as pd
from scipy import sparse

from ssl_core.errors import InputError, unknown_name
from ssl_core.io import cells
from ssl_core.io.names import find_name
from ssl_core.preprocessing.categories import blank_levels, case_is_noise, distinct_values, level_key
from ssl_core.preprocessing.columns import Column, Kind, LeftOut, is_plain_number, measure_cells
from ssl_core.preprocessing.earlier_answers import earlier_answers
from ssl_core.preprocessing.guesses import guess_column, guess_numbering
from ssl_core.preprocessing.hiding import cells_to_hide, lacked_by_unlabeled, too_few_would_keep
from ssl_core.preprocessing.missing_codes import could_be_code, looks_like_code, missing_codes
from ssl_core.preprocessing.numbers import LARGEST, Data, Survey, dense_cells, with_blanks
from ssl_core.preprocessing.vectors import blank_vectors
from ssl_core.utils.arrays import Array

MOST_CELLS_SEARCHED = 1 << 22
"""In a table this small, each column is searched for codes, since a slipped value may lie beyond one."""

type Settled = Mapping[str, tuple[Kind, str]]
"""The kinds of some columns, by name, each with its reason."""


@dataclass(frozen=True)
class TypedTable:
    """A table that is ready to encode.

    Attributes
    ----------
    data : has its numbers and dates as plain numbers, between `lowest` and `highest`. Codes and hidden cells are blank.
    codes : the values that stood for "missing", by the column's position.
    hidden : the labelled rows whose cells were hidden, by the column's position.
    """

    columns: tuple[Column, ...]
    data: Data
    lowest: Array
    highest: Array
    codes: dict[int, Array]
    hidden: dict[int, Array]


def type_columns(
    data: Data,
    names: list[str],
    labeled: Array,
    column_types: Mapping[str, str] | None,
    settled: Settled | None = None,
    y: Any = None,
) -> TypedTable:
    """Type every column. `settled` overrules the guesses, and `column_types` overrules both."""
    asked = {name: (kind, "as you asked") for name, kind in _asked_kinds(column_types or {}, names).items()}
    asked = {**(settled or {}), **asked}
    if not sparse.issparse(data):
        columns, data = _type_frame(data, names, asked, earlier_answers(data, names, labeled, y))
    elif {kind for kind, _ in asked.values()} - {"number", "identifier"}:
        raise InputError("A sparse matrix holds numbers, so column_types can only be 'number' or 'identifier'.")
    else:
        columns = [_as_asked(Column(name, "number", True, "numbers"), asked) for name in names]

    survey = _survey(data, columns, labeled)
    if codes := _find_codes(data, columns, survey):
        coded = np.array([*codes])
        found = map(np.isin, dense_cells(data, slice(None), coded).T, codes.values(), strict=True)
        data = with_blanks(data, coded, np.transpose([*found]))
        survey = _survey(data, columns, labeled)
    if isinstance(data, pd.DataFrame) and not isinstance(data.columns, pd.RangeIndex):
        columns = _without_numbering(columns, data, survey, asked)

    lacked = lacked_by_unlabeled(survey.blanks[1], survey.blanks[0], labeled)
    misleading = lacked & too_few_would_keep(survey.blanks[0], labeled)
    for i, column in enumerate(columns):
        if column.used and survey.blanks[:, i].sum() == len(labeled):
            columns[i] = column.leave_out(LeftOut.EMPTY, "empty")
        elif column.used and misleading[i]:
            almost = "almost " * bool(survey.blanks[0, i] < (~labeled).sum())
            reason = f"filled in {almost}only where the target is, so it would mislead the model"
            columns[i] = column.leave_out(LeftOut.LABELED_ONLY, reason)

    hidden = {}
    if len(matched := np.flatnonzero(lacked & [column.used for column in columns])):
        hide = cells_to_hide(np.transpose([blank_cells(data, i, columns[i]) for i in matched.tolist()]), labeled)
        hidden = {i: np.flatnonzero(rows) for i, rows in zip(matched.tolist(), hide.T, strict=True) if rows.any()}
        data = with_blanks(data, matched, hide)
        survey = _survey(data, columns, labeled)
    columns = [_surveyed(column, data, i, survey) if column.used else column for i, column in enumerate(columns)]
    return TypedTable(tuple(columns), data, survey.lowest, survey.highest, codes, hidden)


def blank_cells(data: Data, position: int, column: Column) -> Array:
    """The rows that leave a column blank. Its numbers or dates must be plain numbers by now."""
    if column.is_measured:
        return ~(np.abs(dense_cells(data, slice(None), np.array([position])).ravel()) < LARGEST)
    return (blank_vectors if column.kind == "vector" else blank_levels)(data.iloc[:, position])


def _type_frame(
    data: pd.DataFrame, names: list[str], asked: Settled, answers: list[str]
) -> tuple[list[Column], pd.DataFrame]:
    """The columns, and the frame with its numbers and dates as plain numbers."""
    data = data.copy(deep=False)
    shown, data.attrs = data.attrs, {}
    known = {
        name: Column(name, "category", True, "the file declares it so") for name in shown.get(cells.CATEGORIES, ())
    }
    for name in shown.get(cells.NOT_FEATURES, ()):
        reason = "the file does not list it as an input, or it came with the labels"
        known[name] = Column(name, "identifier", False, reason, left_out=LeftOut.NO_INPUT)
    for name in answers:
        known[name] = Column(name, "identifier", False, "an answer of an earlier run", left_out=LeftOut.EARLIER_ANSWER)
    columns = []
    for i, (name, dtype) in enumerate(zip(names, data.dtypes, strict=True)):
        if is_plain_number(dtype) and name not in known and (name not in asked or asked[name][0] == "number"):
            columns.append(_as_asked(Column(name, "number", True, "numbers"), asked))
            continue
        column = _as_asked(known.get(name) or guess_column(name, data.iloc[:, i], shown), asked)
        columns.append(_measure_in_place(column, data, i) if column.is_measured and column.used else column)
    return columns, data


def _asked_kinds(column_types: Mapping[str, str], names: list[str]) -> dict[str, Kind]:
    kinds: dict[str, Kind] = {kind: kind for kind in get_args(Kind.__value__)}
    for kind in column_types.values():
        if kind not in kinds:
            raise unknown_name("column type", kind, kinds)
    exact = set(names)
    return {name if name in exact else find_name(name, names): kinds[kind] for name, kind in column_types.items()}


def _as_asked(column: Column, asked: Settled) -> Column:
    if column.name not in asked:
        return column
    kind, reason = asked[column.name]
    left_out = LeftOut.ASKED if kind == "identifier" else None
    return replace(column, kind=kind, used=not left_out, reason=reason, left_out=left_out)


def _measure_in_place(column: Column, data: pd.DataFrame, position: int) -> Column:
    measured, unread = measure_cells(column, data.iloc[:, position])
    data.isetitem(position, measured)
    if not len(unread):
        return column
    reason = f"{column.reason}; other cells count as blank ({len(unread):,}, such as {unread[0].as_py()[:40]!r})"
    return replace(column, reason=reason, blemished=True)


def _survey(data: Data, columns: list[Column], labeled: Array) -> Survey:
    """Of every column. Only the used ones have blanks, and only numbers and dates have a range."""
    measured = np.flatnonzero([column.is_measured and column.used for column in columns])
    part = Survey.of(data, measured, labeled)
    whole = Survey(np.zeros(len(columns)), np.zeros(len(columns)), np.zeros((2, len(columns)), dtype=np.int64))
    whole.lowest[measured], whole.highest[measured], whole.blanks[:, measured] = part.lowest, part.highest, part.blanks
    for i, column in enumerate(columns):
        if column.used and not column.is_measured:
            whole.blanks[:, i] = np.bincount(labeled[blank_cells(data, i, column)], minlength=2)
    return whole


def _find_codes(data: Data, columns: list[Column], survey: Survey) -> dict[int, Array]:
    numbers = np.flatnonzero([column.used and column.kind == "number" for column in columns])
    suspect = could_be_code(survey.lowest[numbers]) | looks_like_code(survey.highest[numbers])
    if data.shape[0] * len(numbers) <= MOST_CELLS_SEARCHED:
        suspect |= looks_like_code(dense_cells(data, slice(None), numbers)).any(axis=0)
    found = {i: missing_codes(dense_cells(data, slice(None), np.array([i])).ravel()) for i in numbers[suspect].tolist()}
    return {i: codes for i, codes in found.items() if len(codes)}


def _without_numbering(columns: list[Column], data: pd.DataFrame, survey: Survey, asked: Settled) -> list[Column]:
    numbered = [
        guess_numbering(column, data, i, survey.highest[i] - survey.lowest[i])
        if column.used and column.kind == "number" and column.name not in asked
        else column
        for i, column in enumerate(columns)
    ]
    has_others = any(column.used and _varies(column, data, i, survey) for i, column in enumerate(numbered))
    return numbered if has_others else columns  # a lone column that counts up is the user's x


def _surveyed(column: Column, data: Data, position: int, survey: Survey) -> Column:
    if not _varies(column, data, position, survey):
        return column.leave_out(LeftOut.CONSTANT, "constant")
    share = float(survey.blanks[:, position].sum() / data.shape[0])
    binary = column.kind == "number" and bool(survey.lowest[position] == 0 and survey.highest[position] == 1)
    return replace(column, blank_share=share, binary=binary) if share or binary else column


def _varies(column: Column, data: Data, position: int, survey: Survey) -> bool:
    """In a column of words, blank is a level too."""
    if column.is_measured:
        return bool(survey.lowest[position] < survey.highest[position])
    values = data.iloc[:, position]
    if column.kind == "vector":
        filled = values[~blank_vectors(values)]
        return any(not np.array_equal(cell, filled.iloc[0]) for cell in filled)
    distinct = distinct_values(values)[1]
    some = [str(value)[:1000] for value in distinct[:-1][:20]]
    fold_case = case_is_noise(list(some))
    n_levels = len({level_key(value, fold_case) for value in some} - {""}) + survey.blanks[:, position].any()
    return len(distinct) > 20 or bool(n_levels > 1)
