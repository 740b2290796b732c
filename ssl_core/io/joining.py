"""Join a second table, such as a lab's results, to the rows of the first by their keys."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssl_core.errors import InputError
from ssl_core.io import cells
from ssl_core.io.formats.objects import as_text
from ssl_core.io.frames import with_columns
from ssl_core.io.names import find_name, fold, listed_names, match_name
from ssl_core.io.stacking import is_blank, is_one_kind, spelled_like
from ssl_core.io.table import Table, listed_rows
from ssl_core.utils.arrays import Array

_IDLE_IN_A_KEY = re.compile(r"\s|(?<![\d.,])0+(?=\d)|(?<=\d)[.,]0$")


def join_labels(table: Table, labels: Table, keys: Sequence[str], targets: Sequence[str] = ()) -> Table:
    """`table` keeps its rows. It gains the other columns of `labels`, none of which is a feature."""
    if not keys:
        raise InputError(f"Name the column that {table.name} and {labels.name} share, with --id.")
    own_keys = [table.find(key) for key in keys]
    their_keys = [find_name(key, labels.frame.columns.tolist(), f"column of {labels.name} called") for key in keys]
    if not (others := [name for name in labels.frame.columns if name not in their_keys]):
        raise InputError(f"{labels.name} has no column besides its keys.")
    typed = _typed_keys(labels, their_keys)
    ours, theirs = _key_codes(_typed_keys(table, own_keys), typed)
    notes = [*table.notes, *(f"{labels.name}: {note}" for note in labels.notes)]
    notes += _report(table, labels, ours, theirs, typed)

    labels = spelled_like(table, labels)
    frame, headings = table.frame.copy(deep=False), list(table.headings)
    spelled: dict[str, pa.Array] = {}
    for name in others:
        own = match_name(name, table.frame.columns.tolist())
        if own and targets and not any(match_name(target, [own]) for target in targets):
            continue
        rows, disputed = _source_rows(labels.frame[name], ours, theirs)
        if disputed.any():
            named = listed_names(typed[disputed].unique())
            notes.append(f"{labels.name} gives more than one {name!r} for {named}, so none is used. Keep one of each.")
        values = labels.frame[name].reindex(rows).set_axis(frame.index)
        text = labels.typed(name).take(pa.array(rows, mask=rows < 0))
        if own:
            unit, other = table.units.get(own), labels.units.get(name)
            if unit and other and unit != other:
                raise InputError(f"{own!r} is in {unit}, but {labels.name} gives it in {other}. Use one unit in both.")
            values, text = _filled_in(table, own, values, text, notes)
        else:
            headings.append(name)
        frame[own or name], spelled[own or name] = values, text

    gained = frame.columns[table.frame.shape[1] :]
    frame.attrs = table.frame.attrs | {cells.NOT_FEATURES: (*table.frame.attrs.get(cells.NOT_FEATURES, ()), *gained)}
    return replace(
        table,
        frame=frame,
        blocks=table.blocks_with(spelled),
        notes=tuple(notes),
        headings=tuple(headings),
        original=None if table.original is None else with_columns(table.original, frame[gained]),
        target=next(iter(spelled)) if len(others) == len(spelled) == 1 else table.target,
        categories=(*table.categories, *(name for name in labels.categories if name in gained)),
        has_schema=False,
        uncalculated=table.uncalculated or labels.uncalculated,
    )


def _typed_keys(table: Table, names: list[str]) -> pd.Series:
    """Each row's key as text, or missing if a part of it is. A date is spelled one way, however it was typed."""
    parts = []
    for name in names:
        values = table.frame[name]
        text = as_text(pa.array(values) if values.dtype.kind == "M" else table.typed(name))
        parts.append(pd.Series(pc.utf8_trim_whitespace(text), dtype="str").where(values.notna()))
    return parts[0].str.cat(parts[1:], " | ") if parts[1:] else parts[0]


def _key_codes(ours: pd.Series, theirs: pd.Series) -> tuple[Array, Array]:
    """A number for each key, or -1. Case, spaces and leading zeros count only where they tell our own keys apart."""
    typed = pd.concat([ours, theirs], ignore_index=True)
    loose = typed.map(lambda key: _IDLE_IN_A_KEY.sub("", fold(key)), na_action="ignore")
    n_spellings = ours.groupby(loose[: len(ours)]).nunique()
    codes = pd.factorize(loose.mask(loose.isin(n_spellings.index[n_spellings > 1]), " " + typed))[0]
    return codes[: len(ours)], codes[len(ours) :]


def _report(table: Table, labels: Table, ours: Array, theirs: Array, typed: pd.Series) -> list[str]:
    """What matched, and each key that did not, or that is repeated."""
    has_key = theirs >= 0
    is_matched = has_key & np.isin(theirs, ours)
    if not is_matched.any():
        examples = listed_names(typed.dropna().unique()) or "all blank"
        raise InputError(f"No key of {labels.name} is in {table.name}: they are {examples}. Check --id.")
    n_matched = np.isin(ours, theirs[is_matched]).sum()
    notes = [f"{labels.name} matches {n_matched:,} of the {len(ours):,} rows of {table.name}."]
    shared = ours[pd.Series(ours).duplicated()]
    for wanted, finding in [
        (has_key & ~is_matched, f"Keys of {labels.name} that match no row, and are not used"),
        (is_matched & pd.Series(theirs).duplicated().to_numpy(), f"Keys that are repeated in {labels.name}"),
        (
            is_matched & np.isin(theirs, shared),
            f"Keys that are repeated in {table.name}, where each row gets the label",
        ),
    ]:
        if len(found := typed[wanted].unique()):
            notes.append(f"{finding} ({len(found):,}): {listed_names(found)}.")
    if not has_key.all():
        notes.append(f"{labels.name} has no key in {listed_rows(labels.row_names(~has_key))}, which is not used.")
    return notes


def _source_rows(values: pd.Series, ours: Array, theirs: Array) -> tuple[Array, Array]:
    """For each of our rows, the one that gives its value, or -1. And which of theirs disagree with one another."""
    given = values.notna().to_numpy() & (theirs >= 0) & np.isin(theirs, ours)
    alike = values[given].map(lambda value: fold(value) if isinstance(value, str) else repr(value))
    disputed = np.zeros(len(values), dtype=bool)
    disputed[given] = alike.groupby(theirs[given]).transform("nunique") > 1
    rows = pd.Series(np.arange(len(values)), theirs)[given & ~disputed]
    return rows[~rows.index.duplicated()].reindex(ours, fill_value=-1).to_numpy(), disputed


def _filled_in(
    table: Table, name: str, values: pd.Series, text: pa.ChunkedArray, notes: list[str]
) -> tuple[pd.Series, pa.Array]:
    """A column that both tables have. Only its blanks are filled."""
    own, own_text = table.frame[name], table.typed(name)
    if is_blank(own) or values.isna().all():
        return (values, text) if values.notna().any() else (own, own_text)
    if not is_one_kind([own, values], has_gap=True):
        own = pd.Series(as_text(own_text), dtype="str").str.strip().where(own.notna())
        values = pd.Series(as_text(text), dtype="str").str.strip()
    if own_text.type != text.type:
        own_text, text = (as_text(column).cast(pa.string()) for column in (own_text, text))
    both = (own.notna() & values.notna()).to_numpy()
    differs = both & (own.astype(str).map(fold, "ignore") != values.astype(str).map(fold, "ignore")) & (own != values)
    if differs.any():
        where = listed_rows(table.row_names(differs.to_numpy()))
        notes.append(f"The two tables disagree on {name!r} in {where} of {table.name}, whose own value is kept.")
    is_new = (own.isna() & values.notna()).to_numpy()
    return own.mask(is_new, values), pc.if_else(is_new, text, own_text)
