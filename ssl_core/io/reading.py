"""Read a table from a file as it was really saved: whole, or a run of rows at a time."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from ssl_core.errors import InputError
from ssl_core.io import limits
from ssl_core.io.conventions import Conventions, Evidence, choose_conventions
from ssl_core.io.formats.detection import open_source
from ssl_core.io.formats.memory import open_frame
from ssl_core.io.frames import any_frame, is_frame
from ssl_core.io.notations import DATES, Candidates, Markers, Notation, read_as_text, read_column
from ssl_core.io.options import ReadOptions
from ssl_core.io.table import Block, Declared, Source, Table, join_blocks
from ssl_core.utils.parallel import thread_map

CHUNK_BYTES = 16 << 20
CHUNK_ROWS = 100_000
WHOLE_BYTES = 1 << 30
"""A whole table is still held in blocks, because Arrow's text ends at 2 GB a column."""
THREADED_ROWS = 20_000
LOOSE_COLUMNS = 90
"""Up to here a frame keeps each column's own array. With more, pandas is slow unless they are copied into one."""

type PathLike = str | os.PathLike[str]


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
    options = options or ReadOptions()
    if is_frame(data):
        original = data if isinstance(data, pd.DataFrame) else any_frame(data).to_native()
        return replace(_Reader(open_frame(original), options).whole(), original=original)
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"Give a path, or a pandas, polars or Arrow table. This is of type {type(data).__name__}.")
    with _opened(data, options) as reader:
        return replace(reader.whole(), name=Path(data).name)


def iter_tables(path: PathLike, options: ReadOptions | None = None) -> Iterator[Table]:
    """The table in runs of rows, whose frames add up to that of `open_table`.

    The file is read twice: the last row may decide a column's type, or show a fault.
    """
    with _opened(path, options or ReadOptions()) as reader:
        for block in _regroup(reader.source.blocks(), CHUNK_BYTES, CHUNK_ROWS):
            reader.survey(block)
        conventions = reader.conventions()
        for block in _regroup(reader.source.blocks(), CHUNK_BYTES, CHUNK_ROWS):
            yield reader.table([block], [reader.read(block)], conventions)


@contextmanager
def _opened(path: PathLike, options: ReadOptions) -> Iterator[_Reader]:
    """Every message from a reader gets the file's name here."""
    path = Path(path).expanduser()
    try:
        if not path.exists():
            nearby = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
            hints = [f" Did you mean {name!r}?" for name in get_close_matches(path.name, nearby, n=1)]
            raise InputError("".join(["There is no such file.", *hints]))
        if not path.is_file() and not path.is_dir():
            raise InputError("It is a pipe or a device. Save the table in a file.")
        with TemporaryDirectory(prefix="fewlabel-") as scratch:
            yield _Reader(open_source(path, options, Path(scratch)), options)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__
    except PermissionError as error:
        raise InputError(f"{path}: You may not read it. Close it in other programs, or change its rights.") from error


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


class _Reader:
    """Gathers what a source's blocks show about each column, and then makes tables of them."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source, self.options, self.markers = source, options, Markers.of(options.missing)
        self.evidence: dict[str, Evidence] = {}
        self.n_rows = 0

    def whole(self) -> Table:
        blocks = list(_regroup(self.source.blocks(), WHOLE_BYTES, limits.MOST_ROWS))
        found = [self.survey(block) for block in blocks]
        return self.table(blocks, found, self.conventions())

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

    def conventions(self) -> Conventions:
        headings = {name: " ".join(self.source.headings.get(name, name).split()) for name in self.evidence}
        columns = {name: seen for name, seen in self.evidence.items() if seen.has_text or headings[name]}
        if not columns:
            raise InputError("It has no rows of data.")
        conventions = choose_conventions(columns, self.source, self.options)
        if n_empty := len(self.evidence) - len(columns):
            conventions.notes.append(f"Columns with neither a name nor a value are left out: {n_empty:,}.")
        for heading, count in Counter(headings.values()).items():
            if heading and count > 1:
                conventions.notes.append(f"{count} columns are headed {heading!r}. The later ones get _2, _3, ...")
        return conventions

    def table(self, blocks: list[Block], found: list[dict[str, Candidates]], conventions: Conventions) -> Table:
        source, names = self.source, list(conventions.notations)
        blocks = [block.with_columns(names) for block in blocks]
        frames = [self._frame(*pair, conventions.notations) for pair in zip(blocks, found, strict=True)]
        frame = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
        frame.attrs = conventions.attrs
        notes = tuple(dict.fromkeys([*source.notes, *conventions.notes]))
        headings = tuple(source.headings.get(name, name) for name in names)
        declared = {field.name: getattr(source, field.name) for field in fields(Declared)}
        return Table(frame, tuple(blocks), notes, headings, **declared)

    def _frame(self, block: Block, found: dict[str, Candidates], notations: dict[str, Notation]) -> pd.DataFrame:
        def column(name: str) -> Any:
            notation, values = notations[name], found[name].values if name in found else None
            if notation == Notation.TEXT:
                return read_as_text(block.cells.column(name), self.markers)
            if values is None:
                return np.full(len(block.rows), np.datetime64("NaT", "us") if notation in DATES else np.nan)
            chosen = values[notation]
            return np.require(chosen, requirements="W") if isinstance(chosen, np.ndarray) else chosen

        columns = dict(zip(notations, _each(column, notations, block), strict=True))
        found.clear()
        return pd.DataFrame(columns, copy=len(columns) > LOOSE_COLUMNS)


def _each(function: Callable[[Any], Any], columns: Iterable[Any], block: Block) -> list[Any]:
    return thread_map(function, columns) if len(block.rows) >= THREADED_ROWS else list(map(function, columns))
