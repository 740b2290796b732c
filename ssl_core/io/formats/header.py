"""Find the names of the columns, and the rows around them that are not data, at the top of a text or a sheet."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from ssl_core.errors import InputError
from ssl_core.io import cells, limits
from ssl_core.io.names import column_names
from ssl_core.io.table import listed_rows
from ssl_core.utils.arrays import Array

LATEST_HEADER = 60
LONGEST_DETAILS = 20
LONGEST_NAME = 100
MOST_DESCRIPTIONS = 4
SAMPLE_COLUMNS = 200
_NO_RESULT = re.compile(r"(?i)n\.?[dt]\.?|b\.?[dq]\.?l\.?|<? ?l?lo[dq]|trace|pending|error|err|failed|unknown|tbd")
_DESCRIPTION = re.compile(r"(?s)[(\[{].*[)\]}]|.*\w\?")
_PROSE = {"the", "of", "and", "for", "with", "is", "are", "was", "were"}
_COMMENT = ("# ", "##", "//")
_is_plain_number = re.compile(r"-?[0-9]{1,20}([.,][0-9]{1,20})?").fullmatch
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
    if asked == 0:
        return Header([], 0, [])
    numbers = [i + 1 for i, row in enumerate(rows) if "".join(row).strip() and not _is_rule(row)]
    if asked is not None:
        if asked not in numbers:
            raise InputError(f"Row {asked} holds no column names. Give --header the row that does, or 0 if none does.")
        return _Grid(rows, numbers[numbers.index(asked) :]).header(0)
    if not numbers:
        raise InputError("It is empty.")
    n_comments = next((i for i, number in enumerate(numbers) if not rows[number - 1][0].startswith("#")), 0)
    is_long = n_comments > LONGEST_DETAILS and any(rows[number - 1][0].startswith(_COMMENT) for number in numbers[:3])
    grid = _Grid(rows, numbers[n_comments - 3 :] if is_long else numbers)
    first = grid.first_row()
    if grid.is_header(first):
        header = grid.header(first)
    else:
        while first and grid.is_sparse_data(first - 1):
            first -= 1
        note = "The first row looks like data, so columns are named column_1, column_2, ... If not, pass --header."
        header = Header([], grid.numbers[first] - 1, [note])
    if grid.numbers[first] == numbers[0]:
        return header
    return replace(
        header, notes=[f"The table begins in row {grid.numbers[first]}. What is above it is left out.", *header.notes]
    )


def _is_rule(row: list[str]) -> bool:
    line = "".join(row)
    return "---" in line and not line.strip("-=+:| #") and any("---" in cell for cell in row)


def _kind(cell: str) -> int:
    if _is_plain_number(cell):
        return VALUE
    return BLANK if not cell else MARKER if cells.is_marker(cell) else VALUE if cells.is_value(cell) else WORD


def _number(cell: str) -> float:
    try:
        return float(np.clip(float(cell.replace(",", ".")), -1e100, 1e100))
    except ValueError:
        return np.nan


def _this_or_left(left: str, cell: str) -> str:
    return cell if cell.strip() else left


def _told_apart(upper: list[str], lower: list[str], upper_names: bool) -> list[str]:
    """One name for each column of two rows. An upper cell may span columns, by being repeated or left blank."""
    spanning = list(accumulate(upper, _this_or_left))
    is_spanned = [not above.strip() and bool(below.strip()) for above, below in zip(upper, lower, strict=True)]
    names = [
        below if below.strip() and (not upper_names or any(is_spanned[i : i + 2])) else above
        for i, (above, below) in enumerate(zip(upper, lower, strict=True))
    ]
    both = [f"{above.strip()} {below.strip()}".strip() for above, below in zip(spanning, lower, strict=True)]
    counts, pairs = Counter(names), Counter(both)
    return [
        full if name.strip() and pairs[full] < counts[name] else name for name, full in zip(names, both, strict=True)
    ]


class _Grid:
    """The kind of each cell in the rows that are not empty. A header has words where the rows below have values."""

    def __init__(self, rows: list[list[str]], numbers: list[int]) -> None:
        self.numbers = numbers[: 2 * LATEST_HEADER]
        rows = [rows[number - 1] for number in self.numbers]
        self.usual = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0]
        if rows[0][0].startswith("# ") and len(rows[0]) == self.usual - 1 and not rows[:2][-1][0].startswith("#"):
            rows[0] = ["#", rows[0][0][2:], *rows[0][1:]]  # the name of the rows' numbers
        self.is_comment = np.array([row[0].lstrip().startswith(_COMMENT) for row in rows])
        self.lengths, width = np.array(list(map(len, rows))), max(map(len, rows))
        self.rows = [row + [""] * (width - len(row)) for row in rows]
        used = [i for i, column in enumerate(zip(*self.rows, strict=True)) if any(column)]
        if len(used) > SAMPLE_COLUMNS:
            used = used[: SAMPLE_COLUMNS // 2] + used[-SAMPLE_COLUMNS // 2 :]
        self.text = np.array([[row[i].strip() for i in used] for row in self.rows], dtype=object)
        kinds = {cell: _kind(cell) for cell in set(self.text.flat)}
        self.kinds = np.array([[kinds[cell] for cell in row] for row in self.text])
        with_unit = {
            cell
            for cell, kind in kinds.items()
            if kind == VALUE and not _is_plain_number(cell) and cells.has_unit(cell)
        }
        if with_unit:  # 400 nm is a name, unless the cells below it have a unit too
            has_unit = np.array([[cell in with_unit for cell in row] for row in self.text])
            self.kinds[has_unit & (2 * has_unit.sum(axis=0) <= (self.kinds >= VALUE).sum(axis=0))] = WORD
        self.n_filled = (self.kinds != BLANK).sum(axis=1)
        body = self.kinds[self.n_filled >= min(2, self.n_filled.max())][1:]
        self.measured = self._mostly_values(body) | self._mostly_values(
            body[len(body) // 2 :] if len(body) > 3 else body
        )
        self.n_words = (self.kinds[:, self.measured] == WORD).sum(axis=1)
        self.n_values = (self.kinds[:, self.measured] == VALUE).sum(axis=1)
        self.data_lengths = set(self.lengths[self.n_values > self.n_words])

    @staticmethod
    def _mostly_values(kinds: Array) -> Array:
        n_values = (kinds == VALUE).sum(axis=0)
        return (n_values > 0) & (n_values >= (kinds == WORD).sum(axis=0))

    def first_row(self) -> int:
        """Titles and remarks are narrower than the table, or have a row of names below them that stands out."""
        typical = np.median(self.n_filled[len(self.n_filled) // 2 :])
        is_remark = self.is_comment & (self.lengths != self.usual) & (self.n_filled != typical)
        filled = np.where(is_remark, 0, self.n_filled)[:LATEST_HEADER]
        first = int(np.argmax(filled >= min(filled.max(), max(2, typical // 2 + 1))))
        if first == 1 and self.usual == 2 and not self.text[0, 0] and not self._names_over_values(1):
            return 0  # one name, beside a row index that has none
        gaps = np.flatnonzero(np.diff(self.numbers) > 1) + 1
        for row in range(first + 1, len(filled)):
            is_apart = row in gaps and len(gaps) < max(3, len(self.numbers) / 4) and not self._is_table(first, row)
            is_apart = is_apart and not all(map(_DESCRIPTION.fullmatch, self.text[row]))
            if self._names_over_values(row) or (is_apart and self._names_over_words(row)):
                stands_out = filled[row] > filled[first:row].max() and not self.is_comment[row]
                if stands_out or (
                    filled[row] >= min(filled[first], typical) and (is_apart or self._gives_way(first, row))
                ):
                    first = row
            elif self._is_prose(first) and self.n_values[row] > self.n_words[row] and self.lengths[row] == self.usual:
                first = row  # there are no names
        return first

    def _gives_way(self, first: int, row: int) -> bool:
        """Whether what seemed to be the names are remarks, or the details of a station, above the true ones."""
        if self.is_comment[row]:
            return bool(self.is_comment[first]) and not any(map(_DESCRIPTION.fullmatch, self.text[row]))
        if (
            self.is_comment[first]
            or self.text[first, 0].endswith((":", "="))
            or self._is_prose(first)
            or self._is_clauses(first)
        ):
            return True
        is_ragged = self.lengths[first] not in self.data_lengths
        has_details = row - first <= 2 and (self.kinds[first:row] == VALUE).any() and not self._is_scale(first)
        is_distinct = len(set(self.text[row, self.kinds[row] == WORD])) == self.n_filled[row]
        is_whole = is_distinct and self.lengths[row] == self.usual and self._describes(row, follows=False)
        return bool(is_whole and self.n_words[first] >= max(1, self.n_values[first]) and (is_ragged or has_details))

    def _is_prose(self, row: int) -> bool:
        """Whether a row is a sentence that spaces have cut up. Word counts have such names, but right above values."""
        fits = self.lengths[row] in self.data_lengths and self.n_values[row : row + 2].any()
        goes_on = 0 < row < LONGEST_DETAILS and "".join(self.text[row]).endswith(".") and self._is_prose(row - 1)
        return goes_on or (not fits and not _PROSE.isdisjoint(self.text[row]))

    def _is_clauses(self, row: int) -> bool:
        """Whether a row is a sentence that commas have cut up, above rows that are not."""
        return bool(self.rows[row][1:2] and self.rows[row][1][:1] == " " != self.rows[-1][1][:1])

    def _is_table(self, start: int, stop: int) -> bool:
        """Whether some rows are more than details, which come as pairs of a word and its value."""
        return stop - start > LONGEST_DETAILS or bool((self.n_values[start + 1 : stop] >= 2).any())

    def _names_over_words(self, row: int) -> bool:
        """In a table of words alone, a class recurs, and neither the names nor the details above them do."""
        later = {cell for cell in self.text[row + 1 :].flat if cell}
        is_full = bool((self.kinds[row] == WORD).all()) and len(later) < sum(self.n_filled[row + 1 :].tolist())
        return not self.measured.any() and is_full and later.isdisjoint(self.text[: row + 1].flat)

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
        numbers = [_number(cell) for cell in self.text[row, self.measured]]
        steps = np.diff([number for number in numbers if not np.isnan(number)])
        if not len(steps) or not ((steps > 0).all() or (steps < 0).all()):
            return False
        below = np.array([[_number(cell) for cell in cells] for cells in self.text[row + 1 :, self.measured]])
        if not len(below):
            return False
        apart = ~(below >= numbers).any(axis=0) | ~(below <= numbers).any(axis=0)
        is_even = np.ptp(steps) <= 0.02 * abs(steps[0])
        counts_up = (steps == 1).all() and (np.nanmin(numbers) == 0 or 1900 < np.nanmin(numbers) < 2100)
        is_whole = np.nan_to_num(below) % 1 == 0
        return bool(
            len(steps) >= 9 or (is_even and len(steps) >= 4) or (counts_up and (apart.all() or not is_whole.all()))
        )

    def header(self, row: int) -> Header:
        """The names in a row, completed by the groups above them or the descriptions below."""
        last = row
        while last < row + MOST_DESCRIPTIONS and self._describes(last + 1, follows=last > row):
            last += 1
        headings = self.rows[row]
        if row and self.n_filled[row - 1] > 1 and not (self.kinds[row - 1] == VALUE).any():
            is_remark = (
                self.is_comment[row - 1] or self._is_clauses(row - 1) or self.lengths[row - 1] > self.lengths[row]
            )
            fills_gaps = bool(((self.kinds[row] == BLANK) & (self.kinds[row - 1] != BLANK)).any())
            headings = headings if is_remark else _told_apart(self.rows[row - 1], headings, upper_names=fills_gaps)
        if last > row:
            headings = _told_apart(headings, self.rows[row + 1], upper_names=True)
        headings = headings[: self.lengths[row : min(last, row + 1) + 1].max()]
        if headings[0].startswith("# ") and (headings[0].islower() or self.is_comment[:row].any()):
            headings[0] = headings[0][2:]  # as NumPy writes it
        described = self.numbers[row + 1 : last + 1]
        notes = [f"Set aside as part of the header, or as units and descriptions: {listed_rows(described)}."]
        return Header(headings, self.numbers[last], notes * bool(described), self.numbers[row])

    def _describes(self, row: int, follows: bool) -> bool:
        """Whether a row is about the columns, because it holds what no row of data does. It may follow another."""
        if row >= len(self.text) - 1:
            return False
        text, is_word = self.text[row], self.kinds[row] == WORD
        is_data = (np.arange(len(self.text)) > row) & ((self.n_values > self.n_words) | ~self.measured.any())
        data, kinds = self.text[is_data], self.kinds[is_data]
        if not len(data) or 4 * (self.kinds[row] == VALUE).sum() > self.n_words[row]:
            return False
        n_gaps = ((self.kinds[row] <= MARKER) & (kinds > MARKER).all(axis=0)).sum()
        if row and n_gaps and (is_word & (self.kinds[row - 1] == BLANK))[1:].any() and not follows:
            return True  # it names the columns that a heading spans, and a survey's answers repeat those names
        recurs = is_word & (data == text).any(axis=0)
        if recurs[self.measured].any() or 0 < 2 * recurs.sum() >= self.n_words[row]:
            return False
        if any(map(_NO_RESULT.fullmatch, text[is_word & self.measured])):
            return False
        if not is_word.any():
            return "-" in text and set(text) <= {"", "-"}  # the dash of "no unit"
        n_odd = self.n_words[row] + sum(
            self._is_odd(text[i], data[:, i]) for i in np.flatnonzero(is_word & ~self.measured)
        )
        if self.n_words[row]:
            return bool(follows or n_odd + n_gaps >= 2 or any(map(_DESCRIPTION.fullmatch, text[self.measured])))
        if follows:
            return bool(n_odd + n_gaps)
        return bool(n_odd and n_odd + n_gaps >= 2 + self.measured.any())

    @staticmethod
    def _is_odd(word: str, column: Array) -> bool:
        """Whether a new word is out of place: where a few levels recur, or where every other cell is a sentence."""
        counts = Counter(filter(None, column[MOST_DESCRIPTIONS - 2 :]))
        n_new, n_phrases = (
            sum(count == 1 for count in counts.values()),
            sum(counts[cell] for cell in counts if " " in cell),
        )
        return counts.total() >= 4 and (
            n_new <= counts.total() / 20 or (" " not in word and n_phrases == counts.total())
        )
