"""CSV, TSV and space-aligned text."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from ssl_core.errors import InputError
from ssl_core.io import cells
from ssl_core.io.formats.body import data_rows
from ssl_core.io.formats.dialect import NO_QUOTE, SEPARATORS, Dialect, check_quotes, is_quoted_properly, sniff
from ssl_core.io.formats.header import Header, find_header
from ssl_core.io.formats.rows import Text
from ssl_core.io.formats.unpacking import PIECE, lines_of
from ssl_core.io.options import DecimalMark, ReadOptions
from ssl_core.io.table import Block, Source, listed_rows

_USUAL_DECIMAL: dict[str, DecimalMark] = {",": ".", ";": ","}


def open_delimited(path: Path, lines: list[str], options: ReadOptions, scratch: Path) -> Source:
    dialect = sniff(lines)
    if dialect == Dialect("\t") and _has_quotes(path) and not is_quoted_properly(dialect, lines_of(path)):
        dialect = Dialect("\t", NO_QUOTE)  # many programs write tabs with no quoting, so a quote is just text
    rows, last_lines = _first_rows(path, dialect, len(lines) + (options.header or 0))
    header = find_header(rows, options.header)
    header, width = _fit_header(header, [row for row in rows[header.n_above :] if any(row)])
    headings = header.names(width)
    notes = [f"Cells are separated by {SEPARATORS[dialect.separator]}."] * (width > 1) + header.notes
    n_skipped = last_lines[header.n_above - 1] if header.n_above else 0
    n_named = max((i + 1 for i, heading in enumerate(header.headings) if heading.strip()), default=width)
    text = Text(path, dialect, n_skipped, list(headings), len(header.headings) or width, n_named)
    if dialect.padded or dialect.escape or lines[0].endswith("\r"):
        if not dialect.is_aligned:
            check_quotes(dialect, islice(lines_of(path), n_skipped, None), n_skipped)
        text = text.rewritten(dialect.split(islice(lines_of(path), n_skipped, None)), scratch)

    def blocks() -> Iterator[Block]:
        short: set[int] = set()
        typed = list(headings.values()) if header.headings else []
        kept: list[int] = []
        n_rows = 0
        for block in data_rows(text.blocks(short), typed, notes):
            n_rows += len(block.rows)
            if short:
                kept += filter(short.__contains__, block.rows.tolist())
                short -= {row for row in short if row <= block.rows[-1]}
            yield block
        if kept:
            notes.append(_judge_short_rows(kept, n_rows, n_named, dialect))

    name = "space-aligned text" if dialect.separator == " " else "TSV" if dialect.separator == "\t" else "CSV"
    return Source(name, blocks, notes, headings, _USUAL_DECIMAL.get(dialect.separator))


def _has_quotes(path: Path) -> bool:
    with path.open("rb") as file:
        return any(b'"' in piece for piece in iter(partial(file.read, PIECE), b""))


def _first_rows(path: Path, dialect: Dialect, n_rows: int) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    lines: list[str] = []
    rows, last_lines = [], []

    def counted() -> Iterator[str]:
        for line in lines_of(path):
            lines.append(line)
            yield line

    for row in islice(dialect.split(counted()), n_rows):
        rows.append(row)
        last_lines.append(len(lines))
    if len(lines) > len(rows):
        check_quotes(dialect, lines, 0)
    return rows, last_lines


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
            return Header(["", *header.headings], header.n_above, [*header.notes, note]), usual
    return header, max(usual, len(header.headings))


def _judge_short_rows(rows: list[int], n_rows: int, width: int, dialect: Dialect) -> str:
    """Some programs leave out the blank cells at the end of a row. A short row on its own has lost a cell."""
    if dialect.is_aligned or (len(rows) < 3 and len(rows) < n_rows / 5):
        raise InputError(
            f"The table has {width} columns, but there are fewer cells in {listed_rows(rows)}, and no telling which "
            f"are absent. Mark each blank with {'?' if dialect.is_aligned else 'its separator'}, or delete the row."
        )
    return f"The last cells are absent in {listed_rows(rows)}, and count as blank."
