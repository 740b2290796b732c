"""Read a table from a file as it was really saved: whole, or a run of rows at a time."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd

from ssl_core.errors import InputError
from ssl_core.io import limits
from ssl_core.io.conventions import Conventions, Evidence, choose_conventions
from ssl_core.io.formats.database import is_url, open_database, public_name
from ssl_core.io.formats.detection import open_source
from ssl_core.io.formats.memory import open_frame
from ssl_core.io.frames import any_frame, is_frame
from ssl_core.io.notations import DATES, DURATIONS, Candidates, Markers, Notation, read_as_text, read_column
from ssl_core.io.options import ReadOptions
from ssl_core.io.table import Block, Declared, Format, Source, Table, join_blocks
from ssl_core.utils.parallel import thread_map

CHUNK_BYTES = 16 << 20
CHUNK_ROWS = 100_000
WHOLE_BYTES = 1 << 30
"""A whole table is still held in blocks, because Arrow's text ends at 2 GB a column."""
THREADED_ROWS = 20_000
LOOSE_COLUMNS = 90
"""Up to here a frame keeps each column's own array. With more, pandas is slow unless they are copied into one."""

type PathLike = str | os.PathLike[str]
type Read = tuple[Block, dict[str, Candidates]]


def read_table(path: PathLike, **options: Any) -> pd.DataFrame:
    """Read CSV, TSV or aligned text, a workbook, Parquet, ARFF, KEEL, libsvm or JSON Lines, compressed or not.

    Numbers and dates get their dtypes, unless that would lose something typed, as in ``007``.

    Parameters
    ----------
    path : a file, or a folder of Parquet parts.
    **options : `sheet`, `missing`, `decimal`, `day_first`, `encoding` and `header`, as in `ReadOptions`.

    Raises
    ------
    InputError : if the file is damaged, is past a limit, or can be read in two ways.
    """
    return open_table(path, ReadOptions.of(**options)).frame


def open_table(data: Any, options: ReadOptions | None = None) -> Table:
    """The whole of a file or a frame, with how it was read."""
    reader = load(data, options or ReadOptions())
    check_sheet(reader.options, [reader.source.format])
    return reader.table()


def load(data: Any, options: ReadOptions, query: str | None = None) -> Reader:
    """Go through the rows of a file, a frame or a query, and keep them."""
    if is_frame(data):
        original = data if isinstance(data, pd.DataFrame) else any_frame(data).to_native()
        return Reader(open_frame(original), options, original=original).load()
    if is_url(data):
        with _naming(name := public_name(data)):
            return Reader(open_database(data, query), options, name, name).load()
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"Give a path, or a pandas, polars or Arrow table. This is of type {type(data).__name__}.")
    with _opened(data, options) as reader:
        return reader.load()


def iter_tables(path: PathLike, options: ReadOptions | None = None) -> Iterator[Table]:
    """The table in runs of rows, whose frames add up to that of `open_table`.

    The file is read twice: the last row may decide a column's type, or show a fault.
    """
    with _opened(path, options or ReadOptions()) as reader:
        check_sheet(reader.options, [reader.source.format])
        for block in _regroup(reader.source.blocks(), CHUNK_BYTES, CHUNK_ROWS):
            reader.survey(block)
        conventions = reader.conventions()
        for block in _regroup(reader.source.blocks(), CHUNK_BYTES, CHUNK_ROWS):
            yield reader.table_of([(block, reader.read(block))], conventions)


def check_sheet(options: ReadOptions, formats: list[Format]) -> None:
    if options.sheet is not None and Format.WORKBOOK not in formats:
        raise InputError(f"The data is {formats[0]}, which has no sheets. Leave out --sheet.")


@contextmanager
def _naming(place: object) -> Iterator[None]:
    """Every message from a reader gets the file's name here."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from error.__cause__
    except PermissionError as error:
        raise InputError(f"{place}: You may not read it. Close it in other programs, or change its rights.") from error


@contextmanager
def _opened(path: PathLike, options: ReadOptions) -> Iterator[Reader]:
    if is_url(path):
        raise InputError(f"{public_name(str(path))} is a URL, and this takes a file.")
    path = Path(path).expanduser()
    with _naming(path), TemporaryDirectory(prefix="fewlabel-") as scratch:
        if not path.exists():
            nearby = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
            hints = [f" Did you mean {name!r}?" for name in get_close_matches(path.name, nearby, n=1)]
            raise InputError("".join(["There is no such file.", *hints]))
        if not path.is_file() and not path.is_dir():
            raise InputError("It is a pipe or a device. Save the table in a file.")
        yield Reader(open_source(path, options, Path(scratch)), options, path.name, str(path))


def _regroup(blocks: Iterable[Block], most_bytes: int, most_rows: int) -> Iterator[Block]:
    """The same rows in blocks of about this size, as far as their columns' types are the same."""
    held: list[Block] = []
    n_bytes = n_rows = n_all = 0
    for whole in blocks:
        limits.check_shape(n_all := n_all + len(whole.rows), whole.cells.num_columns)
        for start in range(0, len(whole.rows), most_rows):
            block = whole.part(start, start + most_rows)
            n_bytes, n_rows = n_bytes + block.cells.nbytes, n_rows + len(block.rows)
            if held and (n_bytes > most_bytes or n_rows > most_rows or block.cells.schema != held[0].cells.schema):
                yield join_blocks(held)
                held, n_bytes, n_rows = [], block.cells.nbytes, len(block.rows)
            held.append(block)
    if held:
        yield join_blocks(held)


@dataclass
class Reader:
    """Gathers what a source's blocks show about each column, and then makes tables of them.

    `name` is for titles, and `place` for errors.
    """

    source: Source
    options: ReadOptions
    name: str = "table"
    place: str | None = None
    original: Any = None
    evidence: dict[str, Evidence] = field(default_factory=dict)
    n_rows: int = 0
    loaded: list[Read] = field(default_factory=list)

    @cached_property
    def markers(self) -> Markers:
        return Markers.of(self.options.missing + self.source.missing)

    def load(self) -> Self:
        blocks = _regroup(self.source.blocks(), WHOLE_BYTES, limits.MOST_ROWS)
        self.loaded = [(block, self.survey(block)) for block in blocks]
        return self

    def table(self, kin: Iterable[Reader] = ()) -> Table:
        """Of the rows that are loaded. `kin` decide what those leave open."""
        with _naming(self.place):
            return self.table_of(self.loaded, self.conventions(kin))

    def read(self, block: Block) -> dict[str, Candidates]:
        found = _each(partial(read_column, markers=self.markers), block.cells.columns, block)
        return dict(zip(block.cells.column_names, found, strict=True))

    def survey(self, block: Block) -> dict[str, Candidates]:
        found = self.read(block)
        for name in self.evidence.keys() - found.keys():
            self.evidence[name].has_gap = True
        for name, column in found.items():
            self.evidence.setdefault(name, Evidence(has_gap=self.n_rows > 0)).add(column)
        self.n_rows += len(block.rows)
        return found

    def conventions(self, kin: Iterable[Reader] = ()) -> Conventions:
        headings = {name: " ".join(self.source.headings.get(name, name).split()) for name in self.evidence}
        columns = {name: seen for name, seen in self.evidence.items() if seen.has_text or headings[name]}
        if not columns:
            raise InputError("It has no rows of data.")
        elsewhere = [column for other in kin for column in other.evidence.items()]
        conventions = choose_conventions(columns, self.source, self.options, elsewhere)
        if n_empty := len(self.evidence) - len(columns):
            conventions.notes.append(f"Columns with neither a name nor a value are left out: {n_empty:,}.")
        for heading, count in Counter(headings.values()).items():
            if heading and count > 1:
                conventions.notes.append(f"{count} columns are headed {heading!r}. The later ones get _2, _3, ...")
        return conventions

    def table_of(self, read: list[Read], conventions: Conventions) -> Table:
        source, names = self.source, list(conventions.notations)
        blocks = [block.with_columns(names) for block, _ in read]
        frames = [
            self._frame(block, found, conventions.notations) for block, (_, found) in zip(blocks, read, strict=True)
        ]
        frame = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
        frame.attrs = conventions.attrs
        notes = tuple(dict.fromkeys([*source.notes, *conventions.notes]))
        headings = tuple(source.headings.get(name, name) for name in names)
        declared = {fact.name: getattr(source, fact.name) for fact in fields(Declared)}
        return Table(frame, tuple(blocks), notes, headings, self.name, self.original, **declared)

    def _frame(self, block: Block, found: dict[str, Candidates], notations: dict[str, Notation]) -> pd.DataFrame:
        def column(name: str) -> Any:
            notation, values = notations[name], found[name].values if name in found else None
            if notation == Notation.TEXT:
                return read_as_text(block.cells.column(name), self.markers)
            if values is None:
                dtype = "datetime64[us]" if notation in DATES else "timedelta64[us]" if notation in DURATIONS else float
                return np.full(len(block.rows), None, dtype)
            chosen = values[notation]
            return np.require(chosen, requirements="W") if isinstance(chosen, np.ndarray) else chosen

        columns = dict(zip(notations, _each(column, notations, block), strict=True))
        found.clear()
        return pd.DataFrame(columns, copy=len(columns) > LOOSE_COLUMNS)


def _each(function: Callable[[Any], Any], columns: Iterable[Any], block: Block) -> list[Any]:
    return thread_map(function, columns) if len(block.rows) >= THREADED_ROWS else list(map(function, columns))
