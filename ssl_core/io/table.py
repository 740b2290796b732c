"""A file's rows in two forms: as values to learn from, and as they were typed, to write back."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ssl_core.io.cells import UNITS
from ssl_core.io.formats.objects import as_text
from ssl_core.io.names import LISTED, find_name
from ssl_core.io.options import DecimalMark
from ssl_core.utils.arrays import Array

RECALCULATE = "Open the file in a spreadsheet program, and save it again."
FILE_COLUMN = "source_file"


class Format(StrEnum):
    CSV, TSV, ALIGNED = "CSV", "TSV", "space-aligned text"
    ARFF, KEEL, LIBSVM, JSON, JSON_LINES = "ARFF", "KEEL", "libsvm", "JSON", "JSON Lines"
    WORKBOOK, PARQUET, FRAME = "workbook", "Parquet", "frame"
    DATABASE, SEVERAL = "a query's result", "several formats"


@dataclass(frozen=True)
class Block:
    """Some rows as the file holds them, and the number that a spreadsheet would show beside each."""

    cells: pa.Table
    rows: Array

    def keep(self, wanted: Array) -> Block:
        return self if wanted.all() else Block(self.cells.filter(wanted), self.rows[wanted])

    def part(self, start: int, stop: int) -> Block:
        return Block(self.cells[start:stop], self.rows[start:stop])

    def with_columns(self, names: list[str]) -> Block:
        """A column that these rows lack is blank."""
        held = dict(zip(self.cells.column_names, self.cells.columns, strict=True))
        blank = pa.nulls(len(self.rows), pa.string())
        return Block(pa.table([held.get(name, blank) for name in names], names), self.rows)


def join_blocks(blocks: Sequence[Block]) -> Block:
    return Block(pa.concat_tables(block.cells for block in blocks), np.concatenate([block.rows for block in blocks]))


def listed_rows(rows: Sequence[object]) -> str:
    more = f" and {len(rows) - LISTED:,} more" * (len(rows) > LISTED)
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:LISTED]))}{more}"


@dataclass(frozen=True)
class CsvStyle:
    """How a text was saved. `names_separator` is for a first line such as ``sep=;``, which tells Excel."""

    separator: str = ","
    encoding: str = "utf-8"
    line_end: str = "\n"
    names_separator: bool = False


@dataclass(frozen=True)
class Sheet:
    """Where a table is in its workbook. `header_row` is 0 if none names the columns, and `columns` start at A."""

    workbook: bytes = field(repr=False)
    name: str
    header_row: int
    columns: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Declared:
    """What a file says of itself, besides its cells.

    Attributes
    ----------
    target, categories : the columns that it declares to be such.
    has_schema : whether it gives each column one type.
    uncalculated : whether it holds formulas with no saved result, which are read as text.
    style, sheet : what it takes to give a text, or a workbook, back as it came.
    """

    format: Format
    target: str | None = None
    categories: tuple[str, ...] = ()
    has_schema: bool = False
    uncalculated: bool = False
    style: CsvStyle | None = None
    sheet: Sheet | None = None


@dataclass(frozen=True)
class Source(Declared):
    """An open file of any format.

    Attributes
    ----------
    blocks : goes through the rows from the start, each time that it is called.
    notes : how the file is read, and why. Going through the rows may add some.
    headings : each column's heading as it was typed, by its name. By default, the name itself.
    usual_decimal : the decimal mark that goes with this format, if one does.
    zero_if_absent : how the names begin of columns that the format leaves out when they hold only zeros.
    missing : the format's own markers of a missing value.
    not_features : the columns that the file declares to be no inputs.
    """

    blocks: Callable[[], Iterator[Block]]
    notes: list[str] = field(default_factory=list)
    headings: dict[str, str] = field(default_factory=dict)
    usual_decimal: DecimalMark | None = None
    zero_if_absent: str | None = None
    missing: tuple[str, ...] = ()
    not_features: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table(Declared):
    """A table, or a run of its rows.

    Attributes
    ----------
    frame : the values, with numbers and dates in their dtypes and NaN for whatever is missing.
    blocks : the same rows as they were typed.
    notes : sentences on how it was read, and why.
    headings : each column's heading as it was typed.
    name : what to call it in a title or a message. It holds no password.
    original : the caller's own frame, if the table came from one.
    files : if several tables were stacked, the name of each row's. It is written out, and is not in `frame`.
    """

    frame: pd.DataFrame
    blocks: tuple[Block, ...]
    notes: tuple[str, ...]
    headings: tuple[str, ...]
    name: str = "table"
    original: Any = field(default=None, repr=False)
    files: Array | None = None

    @property
    def rows(self) -> Array:
        """The number beside each row in the user's sheet. For a frame, its index if that is whole numbers."""
        return np.concatenate([block.rows for block in self.blocks])

    @property
    def fingerprint(self) -> str:
        """Of the values, so that saving a workbook again does not count as new data."""
        frame = self.frame.copy(deep=False)
        for name in frame.columns[frame.dtypes == "object"]:  # pandas cannot hash an array in a cell
            frame[name] = frame[name].map(lambda cell: cell.tobytes().hex() if isinstance(cell, np.ndarray) else cell)
        digest = hashlib.sha256(repr(frame.columns.tolist()).encode())
        digest.update(pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes())
        return digest.hexdigest()

    def row_names(self, wanted: Array) -> list[str]:
        """For `listed_rows`: some rows, given as a mask or as positions, as the user would look for them."""
        if self.files is None:
            return list(map(str, self.rows[wanted]))
        return [f"{row} of {file}" for row, file in zip(self.rows[wanted], self.files[wanted], strict=True)]

    def blocks_with(self, columns: dict[str, pa.Array]) -> tuple[Block, ...]:
        """The blocks with further columns, or with others in the place of their own."""
        blocks, start = [], 0
        for block in self.blocks:
            held = dict(zip(block.cells.column_names, block.cells.columns, strict=True))
            rows = slice(start, start := start + len(block.rows))
            blocks.append(Block(pa.table(held | {name: new[rows] for name, new in columns.items()}), block.rows))
        return tuple(blocks)

    def typed(self, name: str) -> pa.ChunkedArray:
        """A column as it was typed. If its blocks differ in type, as text."""
        pieces = [block.cells.column(name).combine_chunks() for block in self.blocks]
        if len({piece.type for piece in pieces}) > 1:
            pieces = [as_text(piece).cast(pa.large_string()) for piece in pieces]
        return pa.chunked_array(pieces)

    @property
    def units(self) -> dict[str, str]:
        """By column, the unit that all of its cells were typed with."""
        return self.frame.attrs.get(UNITS, {})

    @property
    def is_workbook(self) -> bool:
        return self.format == Format.WORKBOOK

    def find(self, name: str) -> str:
        """The column that a user means, whatever their spacing and letter case."""
        return find_name(name, self.frame.columns.tolist())
