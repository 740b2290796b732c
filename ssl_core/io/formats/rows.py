"""Split a text into rows: with Arrow wherever it is regular, and elsewhere with the csv module."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import batched, chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ssl_core.io import limits
from ssl_core.io.formats.dialect import Dialect
from ssl_core.io.formats.text import lines_of
from ssl_core.io.table import Block
from ssl_core.utils.parallel import thread_count, thread_map

BLOCK_CELLS = 200_000

type Row = tuple[int, Sequence[str]]
"""A row's number, and its cells."""


def as_blocks(rows: Iterable[Row], names: list[str]) -> Iterator[Block]:
    """Each row has a cell for each name."""
    for some in batched(rows, max(256, BLOCK_CELLS // len(names)), strict=False):
        numbers, cells = zip(*some, strict=True)
        columns = [pa.array(column, pa.string()) for column in zip(*cells, strict=True)]
        columns = [pc.if_else(pc.equal(column, ""), None, column) for column in columns]
        yield Block(pa.table(columns, names), np.array(numbers))


def split_rows(
    pieces: Iterator[str], dialect: Dialect, last: int, names: list[str], fit: Callable[[int, list[str]], Row]
) -> Iterator[Block]:
    """Every row below row `last`, in order. `fit` gives a row of any length the table's width."""
    batches = batched(_cut_outside_quotes(pieces, dialect.quote), 2 * thread_count(), strict=False)
    split = partial(_split_regular, dialect=dialect, names=names)
    tried = chain.from_iterable(zip(some, thread_map(split, some), strict=True) for some in batches)
    for piece, cells in tried:
        if cells is not None:
            blocks: Iterable[Block] = [Block(cells, last + 1 + np.arange(len(cells)))]
        else:
            blocks = as_blocks(
                (fit(*row) for row in _split_slowly(piece, (later for later, _ in tried), dialect, last)), names
            )
        for block in blocks:
            last = block.rows[-1]
            yield block


def _cut_outside_quotes(pieces: Iterator[str], quote: str) -> Iterator[str]:
    """Carry the last lines over to the next piece while the quotes do not pair up. It is a guess, for speed alone."""
    carried = ""
    for piece in pieces:
        piece = carried + piece
        end, is_open = len(piece), quote in piece and piece.count(quote) % 2 == 1
        while is_open and end > len(carried):
            start = piece.rfind("\n", 0, end - 1) + 1
            end, is_open = start, piece.count(quote, start, end) % 2 == 0
        end = end if end > len(carried) else len(piece)
        yield piece[:end]
        carried = piece[end:]
    yield from filter(None, [carried])


def _split_regular(piece: str, dialect: Dialect, names: list[str]) -> pa.Table | None:
    """None unless each row has the table's width, and no stray quote swallows a line."""
    if len(piece) * len(names) > limits.MOST_SHEET_CELLS:  # every line becomes a whole row, however short it is
        limits.check_shape(piece.count("\n"), len(names), limits.MOST_SHEET_CELLS)
    if dialect.padded or dialect.escape:
        return None
    content, has_quotes = piece.encode(), dialect.quote in piece
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if not has_quotes:
        return cells
    ends_in_quotes = piece[piece.rfind("\n", 0, -1) + 1 :].count(dialect.quote) % 2
    has_line_breaks = ends_in_quotes or len(cells) != piece.count("\n", 0, -1) + 1
    return None if has_line_breaks and not dialect.fits(lines_of(piece)) else cells


def _split_slowly(piece: str, later: Iterator[str], dialect: Dialect, last: int) -> Iterator[tuple[int, list[str]]]:
    """The rows of a piece, and of the next ones until a row ends where a piece does."""
    waiting = deque(lines_of(piece))

    def lines() -> Iterator[str]:
        while waiting:
            yield waiting.popleft()
            waiting.extend(() if waiting else lines_of(next(later, "")))

    for number, (row, _) in enumerate(dialect.checked_rows(lines(), last), last + 1):
        yield number, row
        if not waiting:
            return
