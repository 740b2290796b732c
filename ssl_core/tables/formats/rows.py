"""Split a text into rows. Arrow does the bulk; the rows that it cannot place are judged one by one."""

import csv
import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ssl_core.errors import InputError
from ssl_core.tables import cells, limits
from ssl_core.tables.formats.body import REMARK
from ssl_core.tables.formats.dialect import Dialect, check_quotes
from ssl_core.tables.formats.unpacking import lines_of
from ssl_core.tables.table import Block, join_blocks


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

    def rewritten(self, rows: Iterable[list[str]], scratch: Path) -> "Text":
        """The same in plain CSV, for a dialect that Arrow does not know. Rows keep their numbers."""
        with (scratch / "plain").open("w", encoding="utf-8", newline="") as file:
            file.write("\n" * self.n_skipped)
            csv.writer(file).writerows(rows)
        return Text(scratch / "plain", Dialect(","), self.n_skipped, self.names, self.most, self.least)

    def blocks(self, short: list[int]) -> Iterator[Block]:
        """Every row, in order. The numbers of those that are short are added to `short`."""
        misfits: deque[tuple[int, str]] = deque()
        last, quotes_checked = self.n_skipped, False
        for batch in self._batches(misfits):
            among, stop = [], last + len(batch)
            while misfits and misfits[0][0] <= stop + 1:
                among.append(misfits.popleft())
                stop += 1
            if not quotes_checked and self._has_line_break(batch, among):
                check_quotes(self.dialect, islice(lines_of(self.path), self.n_skipped, None), self.n_skipped)
                quotes_checked = True
            block = self._merge(batch, among, np.arange(last + 1, stop + 1), short)
            for column in block.cells.columns[self.most :]:
                if cells.content(column.combine_chunks()).strip():
                    raise self._too_long(block.rows[np.argmax(cells.matches(column, r"\S"))])
            last = stop
            yield block

    def _batches(self, misfits: deque[tuple[int, str]]) -> Iterator[pa.Table]:
        def set_aside(row: arrow_csv.InvalidRow) -> str:
            misfits.append((self.n_skipped + row.number, row.text))
            return "skip"

        schema, dialect = pa.schema(dict.fromkeys(self.names, pa.string())), self.dialect
        start = sum(len(line.encode()) for line in islice(lines_of(self.path), self.n_skipped))
        if not (size := self.path.stat().st_size - start):
            return
        try:
            with pa.OSFile(os.fsencode(self.path)) as file:
                for batch in arrow_csv.open_csv(
                    file.get_stream(start, size),
                    arrow_csv.ReadOptions(use_threads=False, block_size=limits.MOST_ROW_BYTES, column_names=self.names),
                    arrow_csv.ParseOptions(
                        delimiter=dialect.separator,
                        quote_char=dialect.quote,
                        escape_char=dialect.escape or False,
                        newlines_in_values=True,
                        ignore_empty_lines=False,  # so that rows keep their numbers
                        invalid_row_handler=set_aside,
                    ),
                    arrow_csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
                ):
                    yield pa.table(batch)
        except pa.ArrowInvalid as error:
            check_quotes(self.dialect, islice(lines_of(self.path), self.n_skipped, None), self.n_skipped)
            raise InputError(f"A row is longer than the limit of {limits.MOST_ROW_BYTES >> 20} MB.") from error
        yield schema.empty_table()  # to carry any misfits at the very end

    def _has_line_break(self, batch: pa.Table, misfits: list[tuple[int, str]]) -> bool:
        texts = [cells.content(chunk) for column in batch.columns for chunk in column.chunks]
        return any(b"\n" in text or b"\r" in text for text in [*texts, *(text.encode() for _, text in misfits)])

    def _merge(self, batch: pa.Table, misfits: list[tuple[int, str]], numbers: np.ndarray, short: list[int]) -> Block:
        if not misfits:
            return Block(batch, numbers)
        rows = [self._fit(number, text, short) for number, text in misfits]
        fitted = pa.table([pa.array(column, pa.string()) for column in zip(*rows, strict=True)], self.names)
        places = np.array([number for number, _ in misfits])
        both = join_blocks([Block(batch, np.setdiff1d(numbers, places)), Block(fitted, places)])
        return Block(both.cells.take(np.argsort(both.rows)), numbers)

    def _fit(self, number: int, text: str, short: list[int]) -> list[str | None]:
        row = next(self.dialect.reader([text]), [])
        if text.startswith("# "):
            row = []
        elif any(cell.strip() for cell in row[self.most :]):
            if not REMARK.match(text) or text[1:2].isdigit():
                raise self._too_long(number)
            row = [text]
        if len(row) < self.least:
            short.append(number)
        return [cell or None for cell in row[: self.most]] + [None] * (len(self.names) - min(len(row), self.most))

    def _too_long(self, number: int) -> InputError:
        return InputError(
            f"The table has {self.most} columns, but row {number} has more cells. "
            "Put quotes around a cell that holds the separator, or name every column."
        )
