"""Write a table's rows as they were typed, with further columns beside them."""

import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, starmap, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ssl_core.errors import InputError
from ssl_core.io import buffers, cells
from ssl_core.io.formats.objects import as_text
from ssl_core.io.frames import any_frame, like
from ssl_core.io.names import fold, unique_names
from ssl_core.io.table import Format, Table
lazy from ssl_core.io.formats.sheet_writer import read_cells, sheet_cells, write_sheet

type Part = tuple[Table, pd.DataFrame]
"""Some rows, and as many rows of the columns to add."""
type Run = tuple[list[pa.ChunkedArray], pd.DataFrame, list[pa.Array]]
"""A few rows: their cells as typed, their values, and the added columns."""

BLOCK_ROWS = 50_000
_FORMULA = r"^\s*(=.|[-+@].*([(|!]|[\w)\"]\s*[-+*/^&=]\s*[\w\"$])|[-+@]\s*([-+=@].*\w|\$?[A-Za-z]{1,3}\$?\d+$))"
"""What a spreadsheet would calculate on opening a CSV file, but for numbers. ``-ve`` and ``@name`` are not."""
_SIGNED_NUMBER = r"^\s*[-+]\d*[.,]?\d*[eE][-+]\d+\s*$"


def write_table(path: str | os.PathLike[str], parts: Iterable[Part]) -> None:
    """Write CSV, xlsx or Parquet, by the suffix. The file appears whole or not at all.

    An added column keeps its name. A column of the table that has the same one gets a suffix.
    """
    path = Path(path)
    write = writer_for(path)
    draft = path.with_name(f".fewlabel-{uuid.uuid4().hex}{path.suffix}")
    try:
        parts = iter(parts)
        first = next(parts)
        write(draft, _headings(first[0].headings, first[1]), first[0], _runs(chain([first], parts)))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def writer_for(path: Path) -> Callable[[Path, list[str], Table, Iterator[Run]], None]:
    """Raises if the suffix is not one that can be written."""
    writers = {".csv": _write_csv, ".xlsx": _write_workbook, ".parquet": _write_parquet}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path.name} has no known suffix. End it in .csv, .xlsx or .parquet.")
    return writers[path.suffix.lower()]


def joined(table: Table, added: pd.DataFrame) -> Any:
    """The rows and columns that `write_table` writes, as a frame: the caller's own kind, or else pandas."""
    own = table.original
    if own is None:
        own = table.frame.set_axis(_names(table, table.headings), axis=1)
    if isinstance(own, pd.DataFrame):
        renamed = own.set_axis(_headings(own.columns, added)[: own.shape[1]], axis=1)
        return pd.concat([renamed, added.set_axis(own.index)], axis=1)
    frame = any_frame(own)
    renamed = frame.rename(dict(zip(frame.columns, _headings(frame.columns, added), strict=False)))
    return renamed.with_columns(*any_frame(like(own, added)).iter_columns()).to_native()


def _names(table: Table, headings: Sequence[str]) -> list[str]:
    """Where each column needs a name of its own."""
    return unique_names(heading or name for heading, name in zip_longest(headings, table.frame.columns))


def _headings(own: Sequence[Any], added: pd.DataFrame) -> list[Any]:
    ours = {fold(name) for name in added.columns}
    taken = {fold(str(heading)) for heading in own} | ours
    headings = []
    for heading in own:
        if fold(str(heading)) in ours:
            heading = heading.strip()
            while fold(heading) in taken:
                heading += "_input"
            taken.add(fold(heading))
        headings.append(heading)
    return [*headings, *added.columns]


def _columns(frame: pd.DataFrame) -> list[pa.Array]:
    return [pa.array(column, from_pandas=True) for _, column in frame.items()]


def _runs(parts: Iterator[Part]) -> Iterator[Run]:
    for table, added in parts:
        if len(added) != len(table.frame):
            raise ValueError(f"{len(added)} rows cannot be added to {len(table.frame)}.")
        start = 0
        for block in table.blocks:
            for first in range(0, len(block.rows), BLOCK_ROWS):
                typed = block.cells[first : first + BLOCK_ROWS]
                rows = slice(start, start := start + len(typed))
                yield typed.columns, table.frame.iloc[rows], _columns(added.iloc[rows])


def _write_csv(path: Path, headings: list[str], first: Table, runs: Iterator[Run]) -> None:
    """Arrow's writer would put quotes around every cell, since to it they are all text."""
    with path.open("wb") as file:
        file.write(_csv_lines([pa.array([heading]) for heading in headings]))
        for typed, _, added in runs:
            file.write(_csv_lines([*typed, *added]))


def _csv_lines(columns: list[pa.Array]) -> bytes:
    fields = [_csv_field(column).cast(pa.large_string()) for column in columns]
    comma, line_end, nothing = (pa.scalar(text, pa.large_string()) for text in (",", "\n", ""))
    lines = pc.binary_join_element_wise(*fields, comma, null_handling="replace")
    return buffers.content(pc.binary_join_element_wise(lines, nothing, line_end))


def _csv_field(column: pa.Array) -> cells.Cells:
    text = as_text(column)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return text
    odd = buffers.content(text).translate(None, b"0123456789.")
    if odd.translate(None, b"-") or (odd and _has_inner_minus(text)):
        if any(sign in odd for sign in b"=+-@"):
            formula = cells.matches(text, f"(?s){_FORMULA}")
            if formula.any():
                formula &= ~cells.matches(text, _SIGNED_NUMBER)
                text = pc.if_else(formula, pc.replace_substring_regex(text, r"(?s)^(.)", r"'\1"), text)
        if any(sign in odd for sign in b',"\r\n;\t'):  # some locales split at the last two
            quoted = pc.replace_substring_regex(pc.replace_substring(text, '"', '""'), "(?s)^(.+)$", r'"\1"')
            text = pc.if_else(cells.matches(text, '[,"\r\n;\t]'), quoted, text)
    return text


def _has_inner_minus(text: cells.Cells) -> bool:
    return buffers.content(text).count(b"-") > int((buffers.byte_at(text, 0) == ord("-")).sum())


def _write_parquet(path: Path, headings: list[str], first: Table, runs: Iterator[Run]) -> None:
    """Parquet has types, so it gets the values that were read. Text is as it was typed."""
    names = _names(first, headings)

    def table(typed: list[pa.ChunkedArray], values: pd.DataFrame, added: list[pa.Array]) -> pa.Table:
        if not first.has_schema:
            pairs = zip(typed, _columns(values), strict=True)
            typed = [
                as_text(column) if read.type in (pa.string(), pa.large_string()) else read for column, read in pairs
            ]
        return pa.table([*typed, *added], names)

    tables = starmap(table, runs)
    start = next(tables)
    schema = pa.schema(field.with_type(pa.string()) if field.type == pa.null() else field for field in start.schema)
    with pq.ParquetWriter(path, schema) as writer:
        for piece in chain([start], tables):
            writer.write_table(piece.cast(schema))


def _write_workbook(path: Path, headings: list[str], first: Table, runs: Iterator[Run]) -> None:
    def rows(typed: list[pa.ChunkedArray], values: pd.DataFrame, added: list[pa.Array]) -> Iterator[tuple[Any, ...]]:
        has_own_types = first.format in (Format.WORKBOOK, Format.PARQUET)
        columns = map(sheet_cells, typed) if has_own_types else map(read_cells, typed, _columns(values), strict=False)
        return zip(*columns, *map(sheet_cells, added), strict=True)

    write_sheet(path, headings, chain.from_iterable(starmap(rows, runs)))
