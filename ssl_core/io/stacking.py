"""Several tables as one, matched by column name."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssl_core.errors import InputError
from ssl_core.io import cells
from ssl_core.io.frames import like
from ssl_core.io.names import listed_names, match_name, unique_names
from ssl_core.io.notations import Markers, read_as_text
from ssl_core.io.reading import Reader
from ssl_core.io.table import Block, Format, Table


def stack(readers: Sequence[Reader]) -> Table:
    """Each is read by its own conventions. Where those are open, the others that are saved like it decide."""
    tables = [
        reader.table([other for other in readers if other.source.usual_decimal == reader.source.usual_decimal])
        for reader in readers
    ]
    files = unique_names(table.name for table in tables)
    headings: dict[str, str] = {}
    for position, table in enumerate(tables):
        tables[position] = table = _renamed(spelled_like(tables[0], table), list(headings))
        if headings and headings.keys().isdisjoint(table.frame.columns):
            raise InputError(f"{files[position]} has none of the columns of {files[0]}, so the two cannot be stacked.")
        headings |= dict(zip(table.frame.columns, table.headings, strict=True)) | headings
    notes = [f"{len(tables)} tables are stacked by column name."]
    for file, table in zip(files, tables, strict=True):
        notes += [f"{file}: {note}" for note in table.notes]
        if absent := [name for name in headings if name not in table.frame and not _is_zero(name, table)]:
            notes.append(f"{file} lacks {listed_names(absent)}: blank in its {len(table.frame):,} rows.")
    frame = pd.DataFrame({name: _stacked(name, tables, readers[0].markers) for name in headings})
    for table in reversed(tables):
        frame.attrs |= table.frame.attrs
    return Table(
        frame,
        tuple(block.with_columns(list(headings)) for table in tables for block in table.blocks),
        tuple(notes),
        tuple(headings.values()),
        name=" + ".join(files) if len(files) <= 3 else f"{files[0]} + {len(files) - 1} more",
        original=_stacked_frames(tables, frame),
        files=np.repeat(np.array(files, dtype=object), [len(table.frame) for table in tables]),
        format=tables[0].format if len({table.format for table in tables}) == 1 else Format.SEVERAL,
        target=tables[0].target,
        categories=tuple(dict.fromkeys(name for table in tables for name in table.categories)),
        uncalculated=any(table.uncalculated for table in tables),
        style=tables[0].style,
    )


def spelled_like(first: Table, table: Table) -> Table:
    """With the decimal mark of `first`, and no dates in another order, so that the two can be written as one."""
    (mark, order), (own_mark, own_order) = (
        (each.frame.attrs.get(cells.DECIMAL, "."), each.frame.attrs.get(cells.DAY_FIRST)) for each in (first, table)
    )
    respelled = {}
    for name, values in table.frame.items() if mark != own_mark or own_order not in (None, order) else ():
        typed = table.typed(name)
        if values.dtype.kind in "if" and mark != own_mark and typed.type == pa.string():
            swapped = pd.Series(typed, dtype="str").str.translate(str.maketrans(".,", ",."))
            respelled[name] = pc.if_else(values.notna().to_numpy(), pa.array(swapped, pa.string()), typed)
        elif values.dtype.kind == "M" and own_order != order:
            respelled[name] = pa.array(values)
    return replace(table, blocks=table.blocks_with(respelled))


def _renamed(table: Table, known: list[str]) -> Table:
    """With each column's name spelled as an earlier table spells it."""
    own = table.frame.columns.tolist()
    free, names = [name for name in known if name not in table.frame], []
    for name in own:
        names.append(name if name in known else match_name(name, free) or name)
        free = [other for other in free if other != names[-1]]
    blocks = tuple(Block(block.cells.rename_columns(names), block.rows) for block in table.blocks)
    frame = table.frame.set_axis(names, axis=1)
    if table.units:
        frame.attrs |= {cells.UNITS: {names[own.index(name)]: unit for name, unit in table.units.items()}}
    return replace(table, frame=frame, blocks=blocks)


def _is_zero(name: str, table: Table) -> bool:
    prefix = table.frame.attrs.get(cells.ZERO_IF_ABSENT)
    return prefix is not None and name.startswith(prefix)


def _stacked(name: str, tables: list[Table], markers: Markers) -> pd.Series:
    """A column is text everywhere unless it is of one kind everywhere: ``12`` is a code too, if ``007`` is."""
    starts = np.cumsum([0, *(len(table.frame) for table in tables)])
    pieces = {
        i: table.frame[name] if name in table.frame else pd.Series(0.0, table.frame.index)
        for i, table in enumerate(tables)
        if name in table.frame or _is_zero(name, table)
    }
    filled = {i: piece for i, piece in pieces.items() if not is_blank(piece)} or pieces
    units = {tables[i].units.get(name) for i in filled} - {None}
    is_text = any(piece.dtype == "str" for piece in filled.values())
    if is_text or len(units) > 1 or not is_one_kind(list(filled.values()), has_gap=len(filled) < len(tables)):
        filled = {i: read_as_text(table.typed(name), markers) for i, table in enumerate(tables) if name in table.frame}
    placed = [piece.set_axis(range(starts[i], starts[i + 1])) for i, piece in filled.items()]
    return pd.concat(placed).reindex(range(starts[-1]))


def is_blank(column: pd.Series) -> bool:
    """Also if it holds only markers such as ``NA``, which on their own are read as words."""
    if column.dtype == "str":
        return not cells.is_filled(cells.tidy_values(cells.as_cells(column))).any()
    return bool(column.isna().all())


def is_one_kind(pieces: list[pd.Series], has_gap: bool) -> bool:
    """Whether columns can share a dtype, with no value changed."""
    kinds = {piece.dtype.kind for piece in pieces}
    if kinds <= {"i", "f"}:
        stays_whole = kinds == {"i"} and not has_gap
        return stays_whole or all(piece.abs().max() < 2**53 for piece in pieces if piece.dtype.kind == "i")
    return len({(pd.api.types.infer_dtype(piece), getattr(piece.dtype, "tz", None)) for piece in pieces}) == 1


def _stacked_frames(tables: list[Table], values: pd.DataFrame) -> object:
    """If all were the caller's frames: of the first one's kind, and for pandas with their own cells and index."""
    originals = [table.original for table in tables]
    if any(original is None for original in originals):
        return None
    labels = {label for original in originals for label in original.columns} if _all_pandas(originals) else None
    if labels is not None and len(labels) == values.shape[1]:
        return pd.concat(originals)
    return like(originals[0], values)


def _all_pandas(frames: list[object]) -> bool:
    return all(isinstance(frame, pd.DataFrame) and frame.columns.is_unique for frame in frames)
