"""Leave out the rows of a text or a sheet that are not data: empty ones, remarks, repeated headers and totals."""

import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow.compute as pc

from ssl_core.errors import InputError
from ssl_core.io import buffers, cells
from ssl_core.io.formats.objects import as_text
from ssl_core.io.table import Block, join_blocks, listed_rows
from ssl_core.utils.arrays import Array

LONGEST_FOOT = 20
JUDGED_COLUMNS = 200
REMARK = re.compile(
    r"(?i)[#*†©]|//|(sources?|notes?|quelle)\s*:|(generated|exported|printed|created|downloaded)\b.* "
    r"|end of \w+|\(?\d+ (rows?|records?)\b"
)
_SUBTOTAL = r"(?i:sub[- ]?total|zwischensumme)\b"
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


def data_rows(
    blocks: Iterable[Block], headings: list[str], notes: list[str], remarks: Iterable[int] = ()
) -> Iterator[Block]:
    """The blocks without those rows. `notes` is told of each that was not empty, and of `remarks`, which came blank."""
    held: Block | None = None  # only the last block has a foot, and it is not known to be last until the end
    left_out: list[int] = []
    for block in blocks:
        block = block.keep(~_blank_rows(block))
        stray = _stray_rows(block, [heading.strip() for heading in headings])
        left_out += block.rows[stray].tolist()
        block = block.keep(~stray)
        if held is not None and len(block.rows) < 10 * LONGEST_FOOT:
            block = join_blocks([held, block])
        elif held is not None and len(held.rows):
            yield _one_table(held)
        held = block
    if held is not None and len(held.rows):
        end = _foot_start(held)
        left_out += held.rows[end:].tolist()
        yield _one_table(held.part(0, end))
    if left_out := sorted([*left_out, *remarks]):
        notes.append(f"Left out as totals, remarks or repeated headers: {listed_rows(left_out)}.")


def _typed(block: Block, rows: Array | list[int]) -> list[list[str]]:
    columns = [as_text(column).to_pylist() for column in block.cells.take(rows).columns]
    return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]


def _after_gaps(block: Block) -> Array:
    return np.flatnonzero(np.diff(block.rows) > 1) + 1


def _one_table(block: Block) -> Block:
    """Refuse a second header below an empty row: the rows under it are of other columns."""
    for row in _after_gaps(block)[:20]:
        pairs = zip(*_typed(block.part(row - 1, row + 1), [0, 1]), strict=True)
        below_values = [cell for above, cell in pairs if cells.is_value(above) and not cells.is_marker(cell)]
        if len(set(below_values)) > 1 and not any(map(cells.is_value, below_values)):
            raise InputError(
                f"A second table seems to begin in row {block.rows[row]}. Move it elsewhere, or if it is the one you "
                f"mean, pass --header {block.rows[row]}."
            )
    return block


def _blank_rows(block: Block) -> Array:
    last = buffers.byte_at(as_text(block.cells.column(0)), -1)
    blank = (last <= ord(" ")) | (last > 127)
    for column in block.cells.itercolumns():
        if not blank.any():
            break
        blank[blank] = ~cells.matches(as_text(column.filter(blank)), "[^ \t\xa0\x1a]")
    return blank


def _stray_rows(block: Block, headings: list[str]) -> Array:
    """Subtotals, rules, repeated headers, and remarks on their own. The first cell shows which rows to look at."""
    lead = next((i for i, heading in enumerate(headings) if heading), 0)
    first = as_text(block.cells.column(lead))
    stray = ~buffers.is_digit(buffers.byte_at(first, 0)) & ~buffers.is_digit(buffers.byte_at(first, 1))
    if not stray.any():
        return stray
    first = pc.utf8_trim_whitespace(first.filter(stray))
    stray[stray] = cells.matches(first, rf"^({_SUBTOTAL}|#|//|[-=+:]*---)") | np.asarray(
        pc.equal(first, headings[lead] if headings else "---").fill_null(False)
    )

    def is_stray(row: list[str]) -> bool:
        is_remark = row[lead].startswith(("#", "//")) and not any(row[lead + 1 :])
        is_header = bool(headings) and row[: len(headings)] == headings
        is_rule = not "".join(row).strip("-=+: ")
        # With two columns, a cell on its own may be a text that has no label.
        return (is_remark and len(row) > 2) or is_header or is_rule or bool(re.match(_SUBTOTAL, row[lead]))

    if stray.any():
        stray[stray] = list(map(is_stray, _typed(block, np.flatnonzero(stray))))
    return stray


def _foot_start(block: Block) -> int:
    """Totals and footnotes are in the last rows. An empty row sets them apart, if the table has no other."""
    block = Block(block.cells.select(range(min(block.cells.num_columns, JUDGED_COLUMNS))), block.rows)
    start, gaps = len(block.rows), _after_gaps(block)
    highest = max(1, start - LONGEST_FOOT)
    while start > highest and _ends_in_foot(block.part(0, start), len(gaps) == 1 and highest <= gaps[0] < start):
        start -= 1
    return start


def _ends_in_foot(block: Block, is_apart: bool) -> bool:
    last = len(block.rows) - 1
    filled = {i: cell for i, cell in enumerate(_typed(block.part(last, last + 1), [0])[0]) if cell}
    values = {i: cell for i, cell in filled.items() if cells.is_value(cell) and not REMARK.match(cell)}
    words = {i: cell for i, cell in filled.items() if i not in values and not cells.is_marker(cell) and cell[0] != "="}
    if not words:  # totals need no label, if they add up
        is_sum = all(cell.upper().startswith("=SUM(") for cell in filled.values())
        return 0 not in filled and (is_sum or (len(values) >= 2 and _agreement(block, values, np.sum) == 1))
    position, label = next(iter(words.items()))
    if position != min(filled):
        return False
    above = pc.utf8_trim_whitespace(as_text(block.cells.column(position)[:last])).drop_null()
    if pc.any(pc.equal(above, label)).as_py():
        return False
    is_odd = sum(map(cells.is_value, above[:50].to_pylist())) > 0.8 * len(above[:50])
    if _TOTAL.fullmatch(label) and len(words) == 1:
        return True
    for name, statistic in _STATISTICS.items():
        if len(filled) > len(words) and re.fullmatch(rf"(?i)({name})[.:]?", label):
            if not values:
                return any(cell[0] == "=" for cell in filled.values())
            return is_odd or _agreement(block, values, statistic) > 0.5
    is_wide = block.cells.num_columns > 2
    if REMARK.match(label) and not label[1:].isdigit():
        return (is_apart and len(values) <= 1) or (not values and (is_odd or (is_wide and len(words) == 1)))
    return len(filled) == 1 and ((is_wide and is_apart) or (is_odd and (" " in label or is_apart)))


def _agreement(block: Block, values: dict[int, str], statistic: Callable[[Array], float]) -> float:
    """The share of the last row's values that are a statistic of their columns, down to it or to shortly above it."""
    agreeing = 0
    for position, cell in values.items():
        text = cells.tidy_values(as_text(block.cells.column(position)))
        numbers = cells.parse_numbers(text, cells.decimal_mark(text[-200:]) or ".")
        decimals = re.search(r"[.,](\d{0,15})\D*$", cell)
        rounding = 0.51 * 10.0 ** -len(decimals[1] if decimals else "")
        parts = (numbers[:-n_below] for n_below in range(1, 2 if statistic is np.sum else 8))
        agreeing += bool(numbers[-1]) and any(
            len(part) > 2 and np.isclose(statistic(part), numbers[-1], 1e-9, rounding)
            for part in (part[np.abs(part) < 1e100] for part in parts)
        )
    return agreeing / len(values)
