"""Find the row that names the columns, in the first rows of a text or a sheet."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from ssl_core.errors import InputError
from ssl_core.io import cells, limits
from ssl_core.io.names import column_names

LATEST_HEADER = 60
LONGEST_DETAILS = 20
LONGEST_NAME = 100
SAMPLE_COLUMNS = 200
_NO_RESULT = re.compile(r"(?i)n\.?[dt]\.?|b\.?[dq]\.?l\.?|<? ?l?lo[dq]|trace|pending|error|err|failed|unknown|tbd")
BLANK, MARKER, VALUE, WORD = range(4)


@dataclass(frozen=True)
class Header:
    """`headings` are as typed in `row`, from 1, or empty. `n_above` rows come before the data."""

    headings: list[str]
    n_above: int
    notes: list[str]
    row: int = 0

    @property
    def n_named(self) -> int:
        """The columns up to the last that has a heading."""
        return max((i + 1 for i, heading in enumerate(self.headings) if heading.strip()), default=0)

    def names(self, width: int) -> dict[str, str]:
        """Each of `width` columns' name, with its heading. With no header at all, the two are the same."""
        headings = self.headings[:width] + [""] * (width - len(self.headings))
        names = column_names(headings)
        return dict(zip(names, headings if self.headings else names, strict=True))


def find_header(rows: list[list[str]], asked: int | None) -> Header:
    """`asked` is the header's row from 1, or 0 if there is none."""
    limits.check_shape(1, max(map(len, rows)))
    if asked is not None:
        if asked > len(rows) or (asked and not any(rows[asked - 1])):
            raise InputError(f"Row {asked} holds no column names. Give --header the row that does, or 0 if none does.")
        return Header(rows[asked - 1] if asked else [], asked, [], asked)

    numbers = [i for i, row in enumerate(rows) if any(cell.strip() for cell in row) and not _is_rule(row)]
    if not numbers:
        raise InputError("It is empty.")
    grid = _Grid([rows[i] for i in numbers])
    gaps = np.flatnonzero(np.diff(numbers) > 1) + 1
    first = grid.first_row(set(gaps.tolist()) if len(gaps) < max(3, len(numbers) / 4) else set())
    if grid.is_header(first):
        headings, last = grid.headings(first)
        n_above = numbers[last] + 1
        notes = [f"Row {n_above} is a second line of the header."] * (last > first)
    else:
        while first and grid.is_sparse_data(first - 1):
            first -= 1
        headings, n_above = [], numbers[first]
        notes = ["The first row looks like data, so columns are named column_1, column_2, ... If not, pass --header."]
    if first:
        notes.insert(0, f"The table begins in row {numbers[first] + 1}. What is above it is left out.")
    return Header(headings, n_above, notes, numbers[first] + 1 if headings else 0)


def _is_rule(row: list[str]) -> bool:
    return any("---" in cell for cell in row) and not "".join(row).strip("-=+:| ")


def _kind(cell: str) -> int:
    return BLANK if not cell else MARKER if cells.is_marker(cell) else VALUE if cells.is_value(cell) else WORD


class _Grid:
    """The kind of each cell in the rows that are not empty. A header has words where the rows below have values."""

    def __init__(self, rows: list[list[str]]) -> None:
        width = max(map(len, rows))
        self.rows, self.lengths = [row + [""] * (width - len(row)) for row in rows], list(map(len, rows))
        used = [i for i, column in enumerate(zip(*self.rows, strict=True)) if any(column)]
        if len(used) > SAMPLE_COLUMNS:
            used = used[: SAMPLE_COLUMNS // 2] + used[-SAMPLE_COLUMNS // 2 :]
        self.text = np.array([[row[i].strip() for i in used] for row in self.rows[: 2 * LATEST_HEADER]], dtype=object)
        kinds = {cell: _kind(cell) for cell in set(self.text.flat)}
        self.kinds = np.array([[kinds[cell] for cell in row] for row in self.text])
        self.n_filled = (self.kinds != BLANK).sum(axis=1)
        self.is_comment = np.array([row[0].startswith(("# ", "//")) for row in self.text])
        body = self.kinds[self.n_filled >= min(2, self.n_filled.max())][1:]
        n_values = (body == VALUE).sum(axis=0)
        self.measured = (n_values > 0) & (n_values >= (body == WORD).sum(axis=0))
        self.n_words = (self.kinds[:, self.measured] == WORD).sum(axis=1)
        self.n_values = (self.kinds[:, self.measured] == VALUE).sum(axis=1)

    def first_row(self, after_gaps: set[int]) -> int:
        """Titles and remarks are narrower than the table, or have a row of names below them that stands out."""
        usual = Counter(self.lengths[len(self.lengths) // 2 :]).most_common(1)[0][0]
        remark = self.is_comment & (np.array(self.lengths[: len(self.text)]) != usual)
        filled = np.where(remark, 0, self.n_filled)[:LATEST_HEADER]
        typical = np.median(self.n_filled[len(self.n_filled) // 2 :])
        first = int(np.argmax(filled >= min(filled.max(), max(2, typical // 2 + 1))))
        if first == 1 and usual == 2 and not self.text[0, 0] and not self._names_over_values(1):
            return 0  # one name, beside a row index that has none
        for row in range(first + 1, len(filled)):
            is_remark = self.is_comment[first] or self.text[first, 0].endswith((":", "=")) or self._split(first)
            is_apart = row in after_gaps and not self._is_table(first, row)
            stands_out = filled[row] > filled[:row].max() or ((is_remark or is_apart) and filled[row] >= filled[first])
            has_names = self._names_over_values(row) or (is_apart and self._names_over_words(row))
            if stands_out and has_names and not self.is_comment[row]:
                first = row
        return first

    def _is_table(self, start: int, stop: int) -> bool:
        """Whether some rows are more than details, which come as pairs of a word and its value."""
        return stop - start > LONGEST_DETAILS or bool((self.n_values[start + 1 : stop] >= 2).any())

    def _names_over_words(self, row: int) -> bool:
        """In a table of words alone, a class recurs, and neither the names nor the details above them do."""
        later = {cell for cell in self.text[row + 1 :].flat if cell}
        is_full = bool((self.kinds[row] == WORD).all()) and len(later) < sum(self.n_filled[row + 1 :].tolist())
        return not self.measured.any() and is_full and later.isdisjoint(self.text[: row + 1].flat)

    def _split(self, row: int) -> bool:
        """Whether a row is a sentence that a separator has cut up, above a row that is not."""
        return bool(self.rows[row][1:2] and self.rows[row][1][:1] == " " != self.rows[-1][1][:1])

    def _names_over_values(self, row: int) -> bool:
        return bool(self.n_words[row] > self.n_values[row]) and row < len(self.text) - 1

    def is_header(self, row: int) -> bool:
        below = self.kinds[row + 1 :]
        if not len(below):
            return bool((self.kinds[row] == WORD).any())
        only_values = self.measured & ~(below == WORD).any(axis=0)
        if self.n_words[row] > self.n_values[row] or (self.kinds[row, only_values] == WORD).any():
            return True
        if self._is_scale(row) and not self._is_scale(row + 1):
            return True
        words = np.flatnonzero(self.kinds[row] == WORD).tolist()
        if self.n_values[row]:  # unless it has a word over a column that is blank so far, as a target may be
            return bool((below[:, words] <= MARKER).all(axis=0).any() and self.n_values[row] <= len(words))
        return sum(self._is_like_those_below(row, column) for column in words) < len(words) / 2

    def is_sparse_data(self, row: int) -> bool:
        """Whether a row with few cells is one of the table's, such as an unlabelled one, and no title."""
        words = np.flatnonzero(self.kinds[row] == WORD).tolist()
        return not self.n_words[row] and bool(
            self.n_values[row] or all(self._is_like_those_below(row, i) for i in words)
        )

    def _is_like_those_below(self, row: int, column: int) -> bool:
        """A class that recurs, or a document among documents."""
        cell, below = self.text[row, column], self.text[row + 1 :, column].tolist()
        return below.count(cell) > 1 or bool(min(len(cell), np.median(list(map(len, below)))) > LONGEST_NAME)

    def _is_scale(self, row: int) -> bool:
        """Whether a row's numbers are names: years, wavelengths or positions, which run in order."""
        numbers = [self._number(cell) for cell in self.text[row, self.measured]]
        steps = np.diff([number for number in numbers if not np.isnan(number)])
        if not len(steps) or not ((steps > 0).all() or (steps < 0).all()):
            return False
        below = np.array([[self._number(cell) for cell in cells] for cells in self.text[row + 1 :, self.measured]])
        if not len(below):
            return False
        apart = ~(below >= numbers).any(axis=0) | ~(below <= numbers).any(axis=0)
        is_even = np.ptp(steps) <= 0.02 * abs(steps[0])
        counts_up = (steps == 1).all() and (np.nanmin(numbers) == 0 or 1900 < np.nanmin(numbers) < 2100)
        is_whole = np.nan_to_num(below) % 1 == 0
        return bool(
            len(steps) >= 9 or (is_even and len(steps) >= 4) or (counts_up and (apart.all() or not is_whole.all()))
        )

    @staticmethod
    def _number(cell: str) -> float:
        try:
            return float(np.clip(float(cell.replace(",", ".")), -1e100, 1e100))
        except ValueError:
            return np.nan

    def headings(self, row: int) -> tuple[list[str], int]:
        """The headings that begin in a row, and their last row. They may be groups over names, or names over units."""
        if self._is_second_line(row + 1):
            upper, lower = self.rows[row : row + 2]
            if any(below.strip() and not above.strip() for above, below in zip(upper, lower, strict=True)):
                upper = [below or above for above, below in zip(upper, lower, strict=True)]
            return upper[: max(self.lengths[row : row + 2])], row + 1
        headings = self.rows[row][: self.lengths[row]]
        if row and self.n_filled[row - 1] > 1 and not (self.kinds[row - 1] == VALUE).any():
            headings = [own or above for own, above in zip(headings, self.rows[row - 1], strict=False)]
        if headings[0].startswith("# ") and headings[0][2:].islower():  # as NumPy writes it
            headings[0] = headings[0][2:]
        return headings, row

    def _is_second_line(self, row: int) -> bool:
        if row >= len(self.text) - 1 or (self.kinds[row] == VALUE).any():
            return False
        words = self.text[row, self.kinds[row] == WORD]
        if len(words) and all(word[0] + word[-1] in ("()", "[]") for word in words) and self.n_words[row]:
            return True
        if "-" in self.text[row] and set(self.text[row, ~self.measured]) <= {"", "-"}:  # the dash of "no unit"
            return True
        recurs = (self.text[row + 1 :] == self.text[row]).any(axis=0) & (self.kinds[row] == WORD)
        return self.n_words[row] >= 2 and not recurs.any() and not any(map(_NO_RESULT.fullmatch, words))
