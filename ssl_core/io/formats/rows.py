"""Split a text into rows. Arrow does the bulk; the rows that it cannot place are judged one by one."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ssl_core.errors import InputError
from ssl_core.io import buffers, cells, limits
from ssl_core.io.formats.body import REMARK
from ssl_core.io.formats.dialect import Dialect, check_quotes
from ssl_core.io.formats.unpacking import lines_of
from ssl_core.io.table import Block, join_blocks
from ssl_core.utils.parallel import thread_map

PIECE_BYTES = 1 << 21
PIECES_AT_ONCE = 8


@dataclass(frozen=True)
class _Split:
    """A piece of a text: the rows that have the table's width, and each other row's number and text."""

    piece: bytes
    fitting: pa.Table
    misfits: list[tuple[int, str]]


@dataclass(frozen=True)
class Text:
    """The rows of a text below its first `n_skipped` lines.

    A row may fill the first `most` columns, and is short if it ends before the first `least`.
    """

    path: Path
    dialect: Dialect
    n_skipped: int
    names: list[str]
    most: int
    least: int

    def rewritten(self, rows: Iterable[list[str]], scratch: Path) -> Text:
        """The same in plain CSV, for a dialect that Arrow does not know. Rows keep their numbers."""
        with (scratch / "plain").open("w", encoding="utf-8", newline="") as file:
            file.write("\n" * self.n_skipped)
            writer = csv.writer(file)
            for row in rows:
                line = ",".join(row)
                if line.count(",") < len(row) and '"' not in line and line.isprintable():
                    file.write(f"{line}\n")  # several times faster than the writer
                else:
                    writer.writerow(row)
        return replace(self, path=scratch / "plain", dialect=Dialect(","))

    def blocks(self, short: set[int]) -> Iterator[Block]:
        """Every row, in order. The numbers of those that are short are added to `short`."""
        pieces, last = self._pieces(), self.n_skipped
        while some := list(islice(pieces, PIECES_AT_ONCE)):
            blocks = []
            for split in thread_map(self._split, some):
                if self._has_line_break(split):
                    check_quotes(self.dialect, io.StringIO(split.piece.decode(), newline=""), last)
                blocks.append(self._in_order(split, last, short))
                last += len(blocks[-1].rows)
            block = join_blocks(blocks)
            for column in block.cells.columns[self.most :]:
                if column.null_count < len(column) and (filled := cells.matches(column, r"\S")).any():
                    raise self._too_long(block.rows[filled][0])
            yield block

    def _pieces(self) -> Iterator[bytes]:
        """Runs of whole lines that end outside quotes, so that they can be split side by side."""
        quote = self.dialect.quote.encode()
        with self.path.open("rb") as file:
            file.seek(sum(len(line.encode()) for line in islice(lines_of(self.path), self.n_skipped)))
            while piece := file.read(PIECE_BYTES):
                lines = [piece, file.readline(limits.MOST_ROW_BYTES)]
                n_quotes, size = sum(line.count(quote) for line in lines if quote in line), 0
                while n_quotes % 2 and size < limits.MOST_ROW_BYTES and lines[-1]:
                    lines.append(file.readline(limits.MOST_ROW_BYTES))
                    n_quotes, size = n_quotes + lines[-1].count(quote), size + len(lines[-1])
                if max(map(len, lines[1:])) == limits.MOST_ROW_BYTES:
                    raise InputError(f"A line is longer than the limit of {limits.MOST_ROW_BYTES >> 20} MB.")
                yield b"".join(lines)

    def _split(self, piece: bytes) -> _Split:
        if len(self.names) > 20:  # every line becomes a whole row, however short it is
            limits.check_shape(piece.count(b"\n"), len(self.names), limits.MOST_SHEET_CELLS)
        misfits = []

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            misfits.append((row.number, row.text))
            return "skip"

        fitting = arrow_csv.read_csv(
            pa.BufferReader(piece),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(piece) + 1, column_names=self.names),
            arrow_csv.ParseOptions(
                delimiter=self.dialect.separator,
                quote_char=self.dialect.quote,
                newlines_in_values=True,
                ignore_empty_lines=False,  # so that rows keep their numbers
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(self.names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        return _Split(piece, fitting, misfits)

    def _has_line_break(self, split: _Split) -> bool:
        if self.dialect.quote.encode() not in split.piece:
            return False
        texts = [buffers.content(chunk) for column in split.fitting.columns for chunk in column.chunks]
        return bool(split.misfits) or any(b"\n" in text or b"\r" in text for text in texts)

    def _in_order(self, split: _Split, last: int, short: set[int]) -> Block:
        numbers = last + 1 + np.arange(len(split.fitting) + len(split.misfits))
        if not split.misfits:
            return Block(split.fitting, numbers)
        rows = [self._fit(last + number, text, short) for number, text in split.misfits]
        fitted = pa.table([pa.array(column, pa.string()) for column in zip(*rows, strict=True)], self.names)
        is_misfit = np.zeros(len(numbers), dtype=bool)
        is_misfit[[number - 1 for number, _ in split.misfits]] = True
        places = np.argsort(np.argsort(is_misfit, kind="stable"))
        return Block(pa.concat_tables([split.fitting, fitted]).take(places), numbers)

    def _fit(self, number: int, text: str, short: set[int]) -> list[str | None]:
        row: list[str] = next(self.dialect.reader(io.StringIO(text, newline="")), [])
        if text.startswith(("# ", "```")):
            row = []
        elif any(cell.strip() for cell in row[self.most :]):
            if not REMARK.match(text) or text[1:2].isdigit():
                raise self._too_long(number)
            row = [text]
        if len(row) < self.least:
            short.add(number)
        return [cell or None for cell in row[: self.most]] + [None] * (len(self.names) - min(len(row), self.most))

    def _too_long(self, number: int) -> InputError:
        return InputError(
            f"The table has {self.most} columns, but row {number} has more cells. "
            "Put quotes around a cell that holds the separator, or name every column."
        )
