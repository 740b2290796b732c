"""Leave out the rows of a text or a sheet that are not data: empty ones, remarks, repeated headers and totals."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ssl_core.errors import InputError
from ssl_core.io import buffers, cells
from ssl_core.io.formats.objects import as_text
from ssl_core.io.table import Block, join_blocks, listed_rows
from ssl_core.utils.arrays import Array

LONGEST_FOOT = 20
MOST_REPEATS = 2000
REMARK = re.compile(
    r"(?i)[#*†©]|//|(sources?|notes?|quelle)\s*:|(generated|exported|printed|created|downloaded)\b.* "
    r"|end of \w+|\(?\d+ (rows?|records?)\b"
)
_SUBTOTAL = r"(?i)^\s*(sub[- ]?total|zwischensumme)\b"
_TOTAL = re.compile(r"(?i)(grand |overall )?(totals?|totale|sum|summe|gesamt|gesamtergebnis|σ|合计|合計)\s*([:(].*)?")
_STATISTICS: dict[str, Callable[[Array], float]] = {
    "total.*|.* total": np.sum,
    "mean|average|avg|mittelwert|moyenne": np.mean,
    "median": np.median,
    "min|minimum": np.min,
    "max|maximum": np.max,
    "count|n": len,
    r"sd|std|st(d|andard)?\.? ?dev\w*": lambda values: np.std(values, ddof=1),
}


def data_rows(blocks: Iterable[Block], headings: list[str], notes: list[str]) -> Iterator[Block]:
    """The blocks without those rows. `notes` is told which were left out."""
    held: Block | None = None  # only the last block has a foot, and it is not known to be last until the end
    left_out: list[int] = []
    for block in blocks:
        block = block.keep(~blank_rows(block))
        stray = _stray_rows(block, headings)
        left_out += block.rows[stray].tolist()
        block = block.keep(~stray)
        if held is not None and len(block.rows) < 10 * LONGEST_FOOT:
            block = join_blocks([held, block])
        elif held is not None and len(held.rows):
            yield _one_table(held)
        held = block
    if held is not None and len(held.rows):
        end = _Foot(held).start()
        left_out += held.rows[end:].tolist()
        yield _one_table(held.part(0, end))
    if left_out:
        notes.append(f"Left out as totals, remarks or repeated headers: {listed_rows(left_out)}.")


def _one_table(block: Block) -> Block:
    """Refuse a second header below an empty row: the rows under it are of other columns."""
    for row in np.flatnonzero(np.diff(block.rows) > 1)[:20] + 1:
        pairs = zip(_row(block, row - 1), _row(block, row), strict=True)
        below_values = [cell for above, cell in pairs if cells.is_value(above) and not cells.is_marker(cell)]
        if len(set(below_values)) > 1 and not any(map(cells.is_value, below_values)):
            raise InputError(
                f"A second table seems to begin in row {block.rows[row]}. Move it elsewhere, or if it is the one you "
                f"mean, pass --header {block.rows[row]}."
            )
    return block


def blank_rows(block: Block) -> Array:
    last = buffers.byte_at(as_text(block.cells.column(0)), -1)
    return _all_blank(block, np.flatnonzero((last <= ord(" ")) | (last > 127)), 0)


def _all_blank(block: Block, rows: Array, first_column: int) -> Array:
    """Which of the block's rows are among `rows`, and blank from a column onwards."""
    for position in range(first_column, block.cells.num_columns):
        if not len(rows):
            break
        column = block.cells.column(position)
        text = as_text(column if len(rows) == len(column) else column.take(rows))
        rows = rows[np.asarray(pc.equal(pc.utf8_trim(text, " \t\xa0\x1a"), "").fill_null(True))]
    blank = np.zeros(len(block.rows), dtype=bool)
    blank[rows] = True
    return blank


def _stray_rows(block: Block, headings: list[str]) -> Array:
    stray = np.zeros(len(block.rows), dtype=bool)
    lead = next((i for i, heading in enumerate(headings) if heading), 0)
    first = as_text(block.cells.column(lead))
    worded = np.flatnonzero(~buffers.is_digit(buffers.byte_at(first, 0)) & ~buffers.is_digit(buffers.byte_at(first, 1)))
    if not len(worded):
        return stray
    first = first.take(worded)
    leads = first.unique()

    def rows_matching(pattern: str) -> Array:
        return worded[np.asarray(pc.is_in(first, leads.filter(cells.matches(leads, pattern))))]

    stray[rows_matching(_SUBTOTAL)] = True
    if block.cells.num_columns > 2:  # with two, it may be a text that has no label
        stray |= _all_blank(block, rows_matching(r"^\s*(#|//)"), lead + 1)
    suspects = rows_matching(r"^[-=+:\s]*---[-=+:\s]*$").tolist()
    if headings:
        suspects += worded[np.asarray(pc.equal(first, headings[lead]).fill_null(False))].tolist()
    for row in suspects[:MOST_REPEATS]:
        typed = _row(block, row)
        stray[row] = typed == [heading.strip() for heading in headings] or not "".join(typed).strip("-=+: ")
    return stray


def _row(block: Block, row: int) -> list[str]:
    return [(as_text(column[row : row + 1])[0].as_py() or "").strip() for column in block.cells.columns]


class _Foot:
    """The last rows of a table, where totals and footnotes are."""

    def __init__(self, block: Block) -> None:
        self.block = Block(block.cells.select(range(min(block.cells.num_columns, 200))), block.rows)

    def start(self) -> int:
        n_rows = start = len(self.block.rows)
        while start > max(1, n_rows - LONGEST_FOOT) and self._is_foot(start - 1):
            start -= 1
        return start

    def _is_foot(self, row: int) -> bool:
        filled = {i: cell for i, cell in enumerate(_row(self.block, row)) if cell}
        values = {i: cell for i, cell in filled.items() if cells.is_value(cell)}
        words = {
            i: cell for i, cell in filled.items() if i not in values and not cells.is_marker(cell) and cell[0] != "="
        }
        if not words:  # totals need no label, if they add up
            is_sum = all(cell.upper().startswith("=SUM(") for cell in filled.values())
            return 0 not in filled and (is_sum or (len(values) >= 2 and self._agreement(row, values, np.sum) == 1))
        position, label = next(iter(words.items()))
        if position != min(filled) or self._occurrences(position, label) > 1:
            return False
        is_odd = self._is_measured(position, row)
        if _TOTAL.fullmatch(label) and len(words) == 1:
            return True
        for name, statistic in _STATISTICS.items():
            if len(filled) > len(words) and re.fullmatch(rf"(?i)({name})[.:]?", label):
                if not values:
                    return any(cell[0] == "=" for cell in filled.values())
                return is_odd or self._agreement(row, values, statistic) >= 0.5
        is_wide, is_apart = self.block.cells.num_columns > 2, self._is_apart(row)
        if REMARK.match(label) and not label[1:].isdigit():
            return (is_apart and len(values) <= 1) or (not values and (is_odd or (is_wide and len(words) == 1)))
        return len(filled) == 1 and ((is_wide and is_apart) or (is_odd and (" " in label or is_apart)))

    def _occurrences(self, position: int, label: str) -> int:
        return pc.sum(pc.equal(pc.utf8_trim_whitespace(as_text(self.block.cells.column(position))), label)).as_py() or 0

    def _is_measured(self, position: int, row: int) -> bool:
        above = as_text(self.block.cells.column(position)[: min(row, 50)]).drop_null().to_pylist()
        return sum(cells.is_value(cell.strip()) for cell in above) > 0.8 * len(above)

    def _is_apart(self, row: int) -> bool:
        """Whether empty rows part the last rows, down to this one, from a table that has no others."""
        return len(self._gaps) == 1 and max(1, len(self.block.rows) - LONGEST_FOOT) <= self._gaps[0] <= row

    @cached_property
    def _gaps(self) -> Array:
        return (np.flatnonzero(np.diff(self.block.rows) > 1) + 1)[:2]

    def _agreement(self, row: int, values: dict[int, str], statistic: Callable[[Array], float]) -> float:
        """The share of a row's values that are a statistic of their columns, down to this row or one shortly above."""
        agreeing = 0
        for position in values:
            text = cells.tidy_values(as_text(self.block.cells.column(position)[: row + 1]))
            numbers = cells.parse_numbers(text, cells.decimal_mark(text[-200:]) or ".")
            typed = re.search(r"[.,](\d{0,15})\D*$", values[position])
            rounding = 0.51 * 10.0 ** -len(typed[1] if typed else "")
            columns = [
                part[np.abs(part) < 1e100] for part in (numbers[:end] for end in range(max(0, row - 6), row + 1))
            ]
            agreeing += any(
                len(column) > 2 and numbers[row] != 0 and np.isclose(statistic(column), numbers[row], 1e-9, rounding)
                for column in (columns[-1:] if statistic is np.sum else columns)
            )
        return agreeing / len(values)
