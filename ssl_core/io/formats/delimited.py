"""CSV, TSV and space-aligned text."""

import codecs
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from ssl_core.errors import InputError
from ssl_core.io import cells
from ssl_core.io.formats.body import REMARK, data_rows
from ssl_core.io.formats.dialect import NO_QUOTE, SEPARATOR_LINE, SEPARATORS, Dialect, sniff
from ssl_core.io.formats.header import Header, find_header
from ssl_core.io.formats.rows import Row, split_rows
from ssl_core.io.formats.text import Text
from ssl_core.io.options import DecimalMark, ReadOptions
from ssl_core.io.table import Block, CsvStyle, Format, Source, listed_rows

_USUAL_DECIMAL: dict[str, DecimalMark] = {",": ".", ";": ","}
_FORMATS = {" ": Format.ALIGNED, "\t": Format.TSV}


def open_delimited(text: Text, lines: list[str], options: ReadOptions) -> Source:
    dialect = sniff(lines)
    if dialect == Dialect("\t") and any('"' in piece for piece in text.pieces()) and not dialect.fits(text.lines()):
        dialect = Dialect("\t", NO_QUOTE)  # many programs write tabs with no quoting, so a quote is just text
    rows, heights = zip(*islice(dialect.checked_rows(text.lines()), len(lines) + (options.header or 0)), strict=True)
    header = find_header(list(rows), options.header)
    header, width = _fit_header(header, [row for row in rows[header.n_above :] if any(row)])
    headings = header.names(width)
    notes = [f"Cells are separated by {SEPARATORS[dialect.separator]}."] * (width > 1) + header.notes

    has_numbers = any(sum(map(cells.is_value, row[:20])) > len(row[:20]) / 2 for row in rows[header.n_above :][:5])

    def blocks() -> Iterator[Block]:
        fitter = _Fitter(
            dialect,
            width,
            width if dialect.starts else len(header.headings) or width,
            header.n_named or width,
            has_numbers,
        )
        split = split_rows(
            text.pieces(sum(heights[: header.n_above])), dialect, header.n_above, [*headings], fitter.fit
        )
        short: list[int] = []
        n_rows = 0
        for block in data_rows(map(fitter.checked, split), header.headings, notes, fitter.remarks):
            n_rows += len(block.rows)
            short += filter(fitter.short.__contains__, block.rows.tolist()) if fitter.short else []
            yield block
        if fitter.remarked:
            notes.append(f"Words after the last cell are left out as remarks, in {listed_rows(fitter.remarked)}.")
        if short:
            notes.append(_judge_short_rows(short, n_rows, fitter.least, dialect))

    kind = _FORMATS.get(dialect.separator, Format.CSV)
    style = CsvStyle(
        dialect.separator.strip(" ") or ",",
        codecs.lookup(text.encoding).name,
        "\r\n" if lines[0].endswith("\r\n") else "\n",
        names_separator=bool(SEPARATOR_LINE.fullmatch(lines[0])),
    )
    return Source(blocks, notes, headings, _USUAL_DECIMAL.get(dialect.separator), format=kind, style=style)


@dataclass
class _Fitter:
    """Gives rows the table's width. One may fill `most` columns, and is short if it ends before the first `least`."""

    dialect: Dialect
    width: int
    most: int
    least: int
    has_numbers: bool
    short: set[int] = field(default_factory=set)
    remarks: list[int] = field(default_factory=list)
    remarked: list[int] = field(default_factory=list)

    def fit(self, number: int, row: list[str]) -> Row:
        if not row or (len(row) == self.width and not (self.dialect.is_aligned and row[0].startswith("# "))):
            return number, row or [""] * self.width
        line = self.dialect.separator.join(row)
        is_prose = self.has_numbers and self.dialect.is_aligned and sum(map(cells.is_value, row)) <= len(row) / 5
        if line.startswith(("# ", "```")) or (is_prose and not cells.is_value(row[0])):
            self.remarks.append(number)
            return self.fit(number, [])
        if self.dialect.is_aligned and _ends_in_remark(row, self.most):
            self.remarked.append(number)
        elif any(cell.strip() for cell in row[self.most :]):
            if not REMARK.match(line) or line[1:2].isdigit():
                raise self._too_long(number)
            row = [line]
        if len(row) < self.least:
            self.short.add(number)
        return number, (row[: self.most] + [""] * self.width)[: self.width]

    def checked(self, block: Block) -> Block:
        for column in block.cells.columns[self.most :]:
            if (filled := cells.matches(column, r"\S")).any():
                raise self._too_long(block.rows[filled][0])
        return block

    def _too_long(self, number: int) -> InputError:
        return InputError(
            f"The table has {self.most} columns, but row {number} has more cells. "
            "Put quotes around a cell that holds the separator, or name every column."
        )


def _ends_in_remark(row: list[str], width: int) -> bool:
    """Whether words follow a whole row of values, so that no cell can have slipped out of its column."""
    is_whole = len(row) > width and all(cells.is_value(cell) or cells.is_marker(cell) for cell in row[1:width])
    return is_whole and width > 2 and not any(map(cells.is_value, row[width:]))


def _fit_header(header: Header, rows: list[list[str]]) -> tuple[Header, int]:
    """The header and the table's width, given the first rows under it."""
    lengths = Counter(map(len, rows))
    if not header.headings:
        return header, max((length for length, count in lengths.items() if count > 1), default=max(lengths, default=1))
    usual = max(lengths, key=lengths.__getitem__, default=0)
    if usual == len(header.headings) + 1 and any(row[-1].strip() for row in rows if len(row) == usual):
        firsts = [row[0].strip() for row in rows]
        counts_up = firsts in ([str(i) for i in range(start, len(rows) + start)] for start in (0, 1))
        if counts_up or (len(set(firsts)) == len(rows) > 2 and not any(map(cells.is_value, firsts))):
            note = "The header has no cell for the first column, which names the rows."
            return replace(header, headings=["", *header.headings], notes=[*header.notes, note]), usual
    return header, max(usual, len(header.headings))


def _judge_short_rows(rows: list[int], n_rows: int, width: int, dialect: Dialect) -> str:
    """Some programs leave out the blank cells at the end of a row. A short row on its own has lost a cell."""
    if dialect.is_aligned or (len(rows) < 3 and len(rows) < n_rows / 5):
        raise InputError(
            f"The table has {width} columns, but there are fewer cells in {listed_rows(rows)}, and no telling which "
            f"are absent. Mark each blank with {'?' if dialect.is_aligned else 'its separator'}, or delete the row."
        )
    return f"The last cells are absent in {listed_rows(rows)}, and count as blank."
