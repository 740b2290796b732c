"""Write a table's rows as they were typed, with further columns beside them."""

import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
lazy import pyarrow.parquet as pq

from ssl_core.errors import InputError
from ssl_core.io import cells
from ssl_core.io.formats.csv_writer import write_csv
from ssl_core.io.formats.objects import as_text
from ssl_core.io.frames import with_columns
from ssl_core.io.names import making_room, unique_names
from ssl_core.io.table import FILE_COLUMN, Block, CsvStyle, Table
lazy from ssl_core.io.formats.sheet_writer import extend_sheet, sheet_cells, write_sheet

type Part = tuple[Table, pd.DataFrame]
"""Some rows, and as many rows of the columns to add."""

BLOCK_ROWS, BLOCK_CELLS = 50_000, 3_000_000


@dataclass(frozen=True)
class _Run:
    """A few rows: as they were typed, their values, and the added columns."""

    typed: Block
    values: pd.DataFrame
    added: list[pa.Array]

    def own_columns(self) -> Iterator[tuple[pa.ChunkedArray, pa.Array]]:
        return zip(self.typed.cells.columns, _columns(self.values), strict=True)


def write_table(path: str | os.PathLike[str], parts: Iterable[Part]) -> list[str]:
    """Write CSV, xlsx or Parquet, by the suffix, and return what the user should be told of it.

    The file appears whole or not at all. An added column keeps its name, and one of the table's gets a suffix.
    """
    path = Path(path)
    write = writer_for(path)
    draft = path.with_name(f".fewlabel-{uuid.uuid4().hex}{path.suffix}")
    try:
        parts = ((table, _with_files(table, added)) for table, added in parts)
        first, added = next(parts)
        headings = [*making_room(first.headings, added.columns), *added.columns]
        notes = write(draft, headings, first, _runs(chain([(first, added)], parts)))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return [f"{path.name}: {note}" for note in notes]


def writer_for(path: Path) -> Callable[[Path, list[str], Table, Iterator[_Run]], list[str]]:
    """Raises if the suffix is not one that can be written."""
    writers = {".csv": _write_csv, ".xlsx": _write_workbook, ".parquet": _write_parquet}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path.name} has no known suffix. End it in .csv, .xlsx or .parquet.")
    return writers[path.suffix.lower()]


def joined(table: Table, added: pd.DataFrame) -> Any:
    """The rows and columns that `write_table` writes, as a frame: the caller's own kind, or else pandas.

    The caller's own cells stay as they are, even blanks that joined labels have filled.
    """
    own = table.frame.set_axis(_names(table, table.headings), axis=1) if table.original is None else table.original
    return with_columns(own, _with_files(table, added))


def _with_files(table: Table, added: pd.DataFrame) -> pd.DataFrame:
    if len(added) != len(table.frame):
        raise ValueError(f"{len(added)} rows cannot be added to {len(table.frame)}.")
    return (
        added
        if table.files is None
        else pd.concat([pd.Series(table.files, added.index, "str", FILE_COLUMN), added], axis=1)
    )


def _names(table: Table, headings: Sequence[str]) -> list[str]:
    """Where each column needs a name of its own."""
    return unique_names(heading or name for heading, name in zip_longest(headings, table.frame.columns))


def _columns(frame: pd.DataFrame) -> list[pa.Array]:
    return [pa.array(column, from_pandas=True) for _, column in frame.items()]


def _runs(parts: Iterator[Part]) -> Iterator[_Run]:
    for table, added in parts:
        start, size = 0, min(BLOCK_ROWS, BLOCK_CELLS // table.frame.shape[1])
        for block in table.blocks:
            for first in range(0, len(block.rows), size):
                typed = block.part(first, first + size)
                rows = slice(start, start := start + len(typed.rows))
                yield _Run(typed, table.frame.iloc[rows], _columns(added.iloc[rows]))


def _write_csv(path: Path, headings: list[str], first: Table, runs: Iterator[_Run]) -> list[str]:
    rows = chain(
        [[pa.array([heading]) for heading in headings]], ([*run.typed.cells.columns, *run.added] for run in runs)
    )
    if first.style is None:  # a spreadsheet takes UTF-8 with no mark for its own code page
        return write_csv(path, rows, CsvStyle(encoding="ascii" if first.is_workbook else "utf-8"), ".")
    return write_csv(path, rows, first.style, first.frame.attrs.get(cells.DECIMAL, "."))


def _write_parquet(path: Path, headings: list[str], first: Table, runs: Iterator[_Run]) -> list[str]:
    """Parquet has types, so it gets the values that were read. Text is as it was typed."""
    names = _names(first, headings)

    def table(run: _Run) -> pa.Table:
        if first.has_schema:
            return pa.table([*run.typed.cells.columns, *run.added], names)
        own = [as_text(typed) if read.type == pa.large_string() else read for typed, read in run.own_columns()]
        return pa.table([*own, *run.added], names)

    tables = map(table, runs)
    start = next(tables)
    schema = pa.schema(field.with_type(pa.string()) if field.type == pa.null() else field for field in start.schema)
    with pq.ParquetWriter(path, schema) as writer:
        for piece in chain([start], tables):
            writer.write_table(piece.cast(schema))
    return []


def _write_workbook(path: Path, headings: list[str], first: Table, runs: Iterator[_Run]) -> list[str]:
    in_sheet = set(first.sheet.columns) if first.sheet else set()
    n_kept = int(first.frame.columns.isin(in_sheet).sum())  # the columns that were joined on come after these

    def rows(run: _Run) -> Iterator[tuple[int, tuple[Any, ...]]]:
        further = zip(run.typed.cells.columns[n_kept:], _columns(run.values.iloc[:, n_kept:]), strict=True)
        columns = [*(sheet_cells(*pair) for pair in further), *map(sheet_cells, run.added)]
        return zip(run.typed.rows.tolist(), zip(*columns, strict=True), strict=True)

    numbered = chain.from_iterable(map(rows, runs))
    if first.sheet is None:
        write_sheet(path, headings, (row for _, row in numbered))
        return []
    renamed = {old: new for old, new in zip(first.headings, headings, strict=False) if old != new}
    return extend_sheet(path, first.sheet, renamed, headings[n_kept:], numbered)
