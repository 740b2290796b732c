"""Find how a text separates its cells.

The standard sniffer gives up on a title above the header, and mistakes decimal commas for separators. So each
dialect is tried on the first lines, and the one that makes the most regular table wins.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ssl_core.errors import InputError
from ssl_core.io import cells, limits

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
NO_QUOTE = "\a"
"""No table holds this, so it turns quoting off."""
SEPARATOR_LINE = re.compile(r'"?sep=([\t;,|])"?\s*')
_WIDE_GAP = re.compile(r"\s{2,}|\t")
_LEFTOVER = re.compile(r"""[\t;,|]|^["']|"$|\d\s+[-\d.]""")
"""What a cell holds when its line was split in the wrong places."""

csv.field_size_limit(max(csv.field_size_limit(), 4 * limits.MOST_ROW_BYTES))  # a cell may be a whole document


@dataclass(frozen=True)
class Dialect:
    """How to split lines into cells.

    Attributes
    ----------
    padded : whether spaces follow the separator. With a space as the separator, any run of them is one.
    wide_gaps : whether it takes two spaces to separate cells, so that a cell may hold one.
    starts : where each column begins, if the columns are aligned and a blank cell is just more spaces.
    """

    separator: str
    quote: str = '"'
    escape: str | None = None
    padded: bool = False
    wide_gaps: bool = False
    starts: tuple[int, ...] = ()

    @property
    def is_aligned(self) -> bool:
        return self.separator == " " and self.padded

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return map(self._aligned_row, lines) if self.is_aligned else self._reader(lines)

    def checked_rows(self, lines: Iterable[str], last: int = 0) -> Iterator[tuple[list[str], int]]:
        """Each row below row `last`, with the number of its lines. A stray quote may not swallow the rows after it."""
        taken: list[str] = []
        with suppress(csv.Error):
            for row in self.split(taken.append(line) or line for line in lines):  # type: ignore[func-returns-value]
                if len(taken) > 1 and not self.fits(taken):
                    break
                yield row, len(taken)
                last += len(taken)
                taken.clear()
        if taken:
            raise InputError(
                f"A quote ({self.quote}) opens on line {last + 1} and is not closed there, so the rows after it "
                "would be lost. Close it, or remove it."
            )

    def fits(self, lines: Iterable[str]) -> bool:
        """Whether each quote closes where its cell ends."""
        try:
            deque(self._reader(lines, strict=True), maxlen=0)
        except csv.Error:
            return False
        return True

    def _reader(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.padded,
            strict=strict,
        )

    def _aligned_row(self, line: str) -> list[str]:
        if line[:1] == "#" and line[1:2].isspace():  # it may name the columns, so its mark is no cell
            first, *others = self._aligned_row(" " + line[1:]) or [""]
            return [f"# {first}", *others]
        if self.starts:
            return self._cut(line.expandtabs())
        if self.wide_gaps:
            return _WIDE_GAP.split(line.strip())
        return next(self._reader([line.expandtabs(1).strip()])) if self.quote in line else line.split()

    def _cut(self, line: str) -> list[str]:
        if any(line[start - 1 : start].strip() for start in self.starts[1:]):
            return line.split()  # it does not keep to the columns, as a title does not
        *row, rest = (line[start:stop].strip() for start, stop in pairwise([*self.starts, None]))
        last = _WIDE_GAP.split(rest, maxsplit=1)
        return [*row, *(last if cells.is_value(last[0]) or cells.is_marker(last[0]) else [rest])]


def sniff(lines: list[str]) -> Dialect:
    """The dialect of a text that begins with these lines."""
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    text = "".join(lines)
    if declared := SEPARATOR_LINE.fullmatch(lines[0]):
        return _with_quoting(Dialect(declared[1]), lines, text)
    dialects = [_with_quoting(Dialect(mark), lines, text) for mark in SEPARATORS if mark != " " and mark in text]
    dialects += [Dialect("\t", NO_QUOTE)] if "\t" in text and '"' in text else []
    scores = [_regularity(dialect, lines) for dialect in dialects]
    if max(scores, default=0) < 0.8:
        spaced = [Dialect(" ", padded=True), Dialect(" "), Dialect(" ", padded=True, wide_gaps=True)]
        spaced += [Dialect(" ", padded=True, starts=starts)] if (starts := _column_starts(lines)) else []
        dialects += spaced
        scores += [0.9 * _regularity(dialect, lines) for dialect in spaced]  # prose has spaces too
    best = dialects[int(np.argmax(scores))]
    if max(scores) < 0.3 or _is_one_column(lines, best):
        return Dialect(next((mark for mark in ",;\t" if {len(row) for row in Dialect(mark).split(lines)} == {1}), ","))
    return best


def _is_one_column(lines: list[str], best: Dialect) -> bool:
    """A name over numbers with decimal commas, dates with times, or sentences."""
    if best.separator in lines[0].strip() or len(lines) < 2:
        return False
    if best.separator == " ":
        return cells.is_value(lines[-1].strip()) or not any(map(cells.is_value, lines[-1].split()))
    return all(cells.is_number(line.strip()) or cells.is_marker(line.strip()) for line in lines[1:])


def _with_quoting(dialect: Dialect, lines: list[str], text: str) -> Dialect:
    edge = f"[{re.escape(dialect.separator)}\r\n]"
    if '"' not in text and len(re.findall(rf"(?:^|{edge}) *'[^'\r\n]*'(?={edge}|$)", text)) >= max(2, len(lines) / 2):
        dialect = replace(dialect, quote="'")

    def faults(dialect: Dialect) -> int:
        return sum(cell.count(dialect.quote) + cell.count("\\") for row in dialect.split(lines) for cell in row)

    for sign, change in [(f"{dialect.separator} +", {"padded": True}), (r"\\", {"escape": "\\"})]:
        other = replace(dialect, **change)  # type: ignore[arg-type]
        if re.search(sign.replace("|", "[|]") + dialect.quote, text) and faults(other) < faults(dialect):
            dialect = other if other.fits(lines[:-1]) or not dialect.fits(lines[:-1]) else dialect
    return dialect


def _regularity(dialect: Dialect, lines: list[str]) -> float:
    """From 0 to 1: how well the rows agree on their length, and how few cells hold the makings of further cells."""
    rows = [row for row in dialect.split(lines) if row]
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    if not lengths:
        return 0.0
    usual = max(lengths, key=lambda length: (lengths[length], length))
    # Where the separator is no space, a row may leave out its last cell, as unlabelled rows do.
    near = 0 if dialect.separator == " " else 0.9 * max(lengths[usual + 1], lengths[usual - 1])
    sample = [cell.strip() for row in rows[:: len(rows) // 20 + 1] for cell in row[:50]]
    split_badly = sum(_is_split_badly(cell, dialect.separator) for cell in sample)
    return (lengths[usual] + near) / len(rows) * (1 - 0.5 * split_badly / len(sample))


def _is_split_badly(cell: str, separator: str) -> bool:
    rest = cell[:200] if separator == " " else cell[:200].replace(separator, "_")  # that one was in quotes
    return bool(_LEFTOVER.search(rest)) and not cells.is_value(cell)


def _column_starts(lines: list[str]) -> tuple[int, ...]:
    """Where the columns begin, if some positions are blank in every line that could be a row."""
    counts = [len(line.split()) for line in lines]
    usual = Counter(counts).most_common(1)[0][0]
    whole = [i for i, count in enumerate(counts) if count == usual]
    whole = [i for i in whole if any(map(cells.is_value, lines[i].split()[:20]))] or whole  # prose has no values
    last = max(i for i, line in enumerate(lines) if i == whole[-1] or _WIDE_GAP.search(line.strip()))
    rows = [line.expandtabs().rstrip() for line in lines[whole[0] : last + 1]]
    above = [line.expandtabs().rstrip() for line in lines[: whole[0]][-3:] if _WIDE_GAP.search(line.strip())]
    if len(rows) < 2 or max(map(len, rows + above)) > 10_000:
        return ()
    letters = np.array([*above, *rows]).view(np.uint32).reshape(len(above) + len(rows), -1)
    used = letters.max(axis=0) > ord(" ")
    ends = np.flatnonzero(used[:-1] & ~used[1:]) + 1
    is_aligned = len(ends) + 1 >= usual or sum(bool(_WIDE_GAP.search(row.strip())) for row in rows) > len(rows) / 2
    return (0, *(ends + 1).tolist()) if len(ends) and is_aligned else ()
