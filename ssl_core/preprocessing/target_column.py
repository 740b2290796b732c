"""Find a table's target, and decide whether it is a measurement or a class."""

from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pandas as pd
from pandas.api import types

from ssl_core.errors import InputError
from ssl_core.io import cells
from ssl_core.io.table import RECALCULATE, Table, listed_rows
from ssl_core.preprocessing.categories import case_is_noise, distinct_values, level_key
from ssl_core.preprocessing.missing_codes import missing_codes
from ssl_core.registry import Task, tasks_of
from ssl_core.utils.arrays import Array

FEW_VALUES = 20
"""Up to this many different whole numbers may be classes, if they repeat."""
_BLANK_IN_BULK = ("na", "nan", "null", "n.a", "-", ".")


@dataclass(frozen=True)
class TargetColumn:
    """`values` is missing in the unlabelled rows. A censored measurement is text, such as ``<1.0``.

    `reason` says why the task is what it is, and `notes` what else was found in the column.
    """

    name: str
    values: pd.Series
    task: Task
    reason: str
    notes: tuple[str, ...] = ()


class TaskNeeded(InputError):
    """The target is sound, but only the user can say which task it is."""


def choose_target(table: Table, name: str | None, task: Task | None = None, method: str = "auto") -> TargetColumn:
    """The column `name` as a target. `task` decides, or else a method that does only one, or else the values."""
    name = _obvious_target(table) if name is None else table.find(name)
    values = table.frame[name]
    if values.dtype.kind == "m":
        values = values.dt.total_seconds()
    if values.dtype.kind == "M":
        raise InputError(f"{name!r} holds dates, which cannot be a target. Give them as a number of days.")
    reason = "as you asked"
    if task is None and len(tasks := tasks_of(method)) == 1:
        task, reason = tasks[0], f"that is what {method} does"
    bounds, notes = np.full(len(values), ""), []
    if values.dtype.kind not in "iuf":
        values, bounds = _read_words(table, name, task, asked=reason == "as you asked")
    if values.dtype.kind in "iuf" and name not in table.categories:
        codes = missing_codes(values[bounds == ""].to_numpy(np.float64, na_value=np.nan))
        if (coded := values.isin(codes) & (bounds == "")).any():
            values, spelled = values.mask(coded), " and ".join(f"{code:.10g}" for code in codes)
            notes.append(
                f"Read {spelled} in {name!r} as blank, in {coded.sum():,} of its rows: a code for a missing value."
            )
    if values.isna().all():
        raise InputError(f"{name!r} has no labels: it is blank in every row. Fill in the rows that were measured.")
    if values.dtype.kind == "f":
        _refuse(table, name, np.isinf(values.to_numpy()), "is infinite", "Give a number there, or leave it blank.")
    if (censored := bounds != "").any():
        limits = [f"{bound}{limit!r}" for bound, limit in zip(bounds[censored], values[censored], strict=True)]
        values = values.astype(object)
        values[censored] = limits
        notes.append(f"{len(limits):,} labels are limits, such as {limits[0]}, and were learnt from as such.")
        return TargetColumn(name, values, "regression", reason if task else "the target is a measurement", tuple(notes))
    if task is None:
        task, reason = _task_of(name, values, name in table.categories)
    values = values.astype(float) if task == "regression" else _classes(values)
    return TargetColumn(name, values, task, reason, tuple(notes))


def _obvious_target(table: Table) -> str:
    if table.target is not None:
        return table.target
    blank = table.frame.isna().mean()
    blank = blank[(blank > 0) & (blank < 1)].sort_values(ascending=False, kind="stable")
    likely = f" The most blanks are in {', '.join(map(repr, blank.index[:3]))}." if len(blank) else ""
    raise InputError(f"Name the column to fill in with --target.{likely}")


def _read_words(table: Table, name: str, task: Task | None, asked: bool) -> tuple[pd.Series, Array]:
    """A column that is not plain numbers: as class labels, or as numbers, with ``<`` or ``>`` for each limit."""
    values, no_bounds = table.frame[name], np.full(len(table.frame), "")
    if types.infer_dtype(values) == "boolean":
        return values.astype(float if task == "regression" else object), no_bounds
    filled = np.flatnonzero(values.notna())  # most of a target is blank
    text = cells.tidy_values(cells.as_cells(values.iloc[filled]))
    if text.null_count == len(text):
        return values.mask(values.notna()), no_bounds

    def in_all_rows(found: Array, elsewhere: object) -> Array:
        spread = np.full(len(values), elsewhere)
        spread[filled] = found
        return spread

    def refuse(wrong: Array, fault: str, way_out: str) -> None:
        _refuse(table, name, in_all_rows(wrong, False), fault, way_out)

    if table.uncalculated:
        refuse(cells.matches(text, "^=."), "is a formula with no saved result", RECALCULATE)
    if task == "classification" and asked:
        return values, no_bounds
    plain = cells.strip_bounds(text)
    decimal = cells.decimal_mark(plain) or values.attrs.get(cells.DECIMAL, ".")
    numbers, bounds = cells.parse_numbers(plain, decimal), np.where(cells.matches(text, "^[<≤]"), "<", "")
    bounds[cells.matches(text, "^[>≥]")] = ">"
    if cells.is_duration(plain).sum() > cells.is_filled(plain).sum() / 2:
        numbers = cells.parse_durations(plain)
    unread, measured = np.isnan(numbers) & cells.is_filled(text), np.where(bounds == "", numbers, np.nan)
    others = text.filter(unread | (bounds != ""))
    if task != "regression" and not _is_measured(measured, others, name in table.categories):
        return values, no_bounds
    way_out = (
        "Put a number there, or leave it blank; --missing VALUE counts such cells as blank. "
        "If the values are classes, pass --task classification."
    )
    refuse(unread, "is not a number", way_out)
    refuse(cells.has_odd_unit(plain), "is in another unit", "Give every value in the same one.")
    if task == "classification":  # a method for classes alone
        refuse(bounds != "", "is a limit", way_out)
    return pd.Series(in_all_rows(numbers, np.nan), values.index, name=name), in_all_rows(bounds, "")


def _is_measured(numbers: Array, others: cells.Cells, declared_category: bool) -> bool:
    """Whether a column of numbers and other cells is a measurement with blemishes, however many those are."""
    if declared_category:
        return False
    numbers = numbers[np.isfinite(numbers)]
    if not len(others):
        return (
            bool((numbers % 1).any()) or len(np.unique(numbers)) > FEW_VALUES
        )  # or else they are codes, such as 01 and 02
    with_units = others.filter(cells.matches(others, r"^[<>≤≥~]?=? *-?\d+([.,]\d+)? *[^\d\s]{0,6}$")).unique()
    if len(with_units) > FEW_VALUES:
        return True
    fractions = (numbers % 1 != 0).any() and len(np.unique(numbers)) > 1
    bounds = len(numbers) and cells.matches(others, r"^[<>≤≥]").any()
    return bool(fractions or bounds or len(np.unique(numbers)) > max(5, 2 * len(others.unique())))


def _refuse(table: Table, name: str, wrong: Array, fault: str, way_out: str) -> None:
    if not wrong.any():
        return
    found = zip(table.row_names(wrong), table.frame[name][wrong], strict=True)
    listed = [f"{row} ({str(cell)[:40]!r})" for row, cell in found]
    raise InputError(f"The target {name!r} {fault} in {listed_rows(listed)}. {way_out}")


def _task_of(name: str, values: pd.Series, declared_category: bool) -> tuple[Task, str]:
    if declared_category:
        return "classification", "the file declares the target a category"
    if values.dtype.kind not in "iuf":
        return "classification", "the target is text"
    given = values.dropna()
    n_distinct = given.nunique()
    if n_distinct == 1:
        raise InputError(
            f"Every label in {name!r} is {given.iloc[0]:g}, so there is nothing to learn. Label more rows."
        )
    if n_distinct == 2:
        return "classification", "the target has two values"
    if (given % 1 == 0).all() and n_distinct <= min(FEW_VALUES, max(len(given) / 2, np.ptp(given) < n_distinct and 10)):
        raise TaskNeeded(
            f"{name!r} holds {n_distinct} different whole numbers, from {given.min():.0f} to {given.max():.0f}, which "
            "could be classes or ratings. Pass --task classification or --task regression."
        )
    return "regression", f"the target is a measurement, with {n_distinct:,} different values"


def _classes(values: pd.Series) -> pd.Series:
    if values.dtype.kind == "f" and (values.dropna() % 1 == 0).all() and values.abs().max() < 2**53:
        return values.astype("Int64")
    if values.dtype.kind in "iuf" or types.infer_dtype(values) == "boolean":
        return values
    codes, distinct = distinct_values(values)
    counts = np.bincount(codes, minlength=len(distinct))
    fold_case = case_is_noise(distinct)
    keys = [key.removesuffix(".") or key for key in (level_key(value, fold_case) for value in distinct)]
    spellings: dict[str, str | None] = {"": None}
    if not counts[-1] and counts.max() > len(values) / 2 and keys[counts.argmax()] in _BLANK_IN_BULK:
        spellings[keys[counts.argmax()]] = None  # with no blank cell, this is how the unlabelled rows are marked
    for i in np.argsort(-counts, kind="stable"):  # a class is spelled as most of its rows spell it
        spellings.setdefault(keys[i], " ".join(normalize("NFC", str(distinct[i])).split()))
    labels = np.array([spellings[key] for key in keys], dtype=object)
    return pd.Series(labels[codes], values.index, object, values.name)
