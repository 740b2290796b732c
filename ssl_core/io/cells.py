"""How people spell numbers, dates and blanks. The readers and the encoder share these rules."""

import re
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssl_core.io.buffers import Cells, as_floats, byte_at, content, is_digit, keep_only, plain_numbers
from ssl_core.io.options import DecimalMark
from ssl_core.utils.arrays import Array

MANY_CELLS = 1000

_SHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!", "#calc!")
BLANKS = ("", "?", "n/a", "<null>", "<na>", "\\n", *_SHEET_ERRORS)
"""Missing in any column, in any letter case."""
BLANKS_AMONG_VALUES = ("na", "nan", "-nan", "nat", "none", "null", "n.a.", "missing", "-", "--", "–", "—", ".")
"""Missing among numbers or dates. Among words, each may be a category."""

DECIMAL, DAY_FIRST, CATEGORIES, ZERO_IF_ABSENT = "decimal", "day_first", "categories", "zero_if_absent"
NOT_FEATURES, UNITS = "not_features", "units"
"""The keys in `DataFrame.attrs` under which a reader tells the encoder what the file showed."""

_GAP = "[ '’\u00a0\u202f\u2009]"
_UNIT = "[$€£¥₹%]"
_SPACE = "[ \u00a0\u202f]*"
_DIGITS = {
    ".": rf"(\d+|[1-9]\d{{0,2}}((,\d\d\d?)*,\d{{3}}|({_GAP}\d{{3}})+))(\.\d*)?|\.\d+",
    ",": rf"(\d+|[1-9]\d{{0,2}}((\.\d{{3}})+|({_GAP}\d{{3}})+))(,\d*)?|,\d+",
}
_NUMBER = {
    mark: rf"^(([-+−]?({_UNIT}{_SPACE})?|{_UNIT}{_SPACE}[-+−])({digits})([eE][-+]?\d+)?({_SPACE}{_UNIT})?"
    rf"|\({_UNIT}?({digits})\)|({digits})-|[-+]?(?i:inf|infinity))$"  # the first two are accountants' minus
    for mark, digits in _DIGITS.items()
}
_NUMBER_PATTERN = {mark: re.compile(pattern, re.ASCII) for mark, pattern in _NUMBER.items()}
_CODE = r"^(0\d+|\+\d{9,}|\d{19,})$"

_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?"
_THEN_TIME = rf"((T|,? +){_TIME} ?(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)?)?$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_DAY = r"\d\d?(st|nd|rd|th|\.)?"
_YEAR_LAST = rf"^(\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d){_THEN_TIME}"
_DATE = (
    rf"^(\d{{4}}[-/.]\d\d?[-/.]\d\d?|(19|20)\d\d-\d\d|{_MONTH}[- ]\d{{4}}"
    rf"|([A-Z][a-z]+,? )?({_DAY}[-/ ]?{_MONTH}[-/ ]?|{_MONTH} {_DAY},? )(\d\d|\d{{4}})){_THEN_TIME}|{_YEAR_LAST}"
)


def as_cells(column: pd.Series | pd.Index) -> Cells:
    """A column of any dtype as text."""
    if not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(object).map(str, na_action="ignore").astype(object)
    cells = pa.array(column, type=pa.large_string(), from_pandas=True)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def tidy(cells: Cells, blanks: tuple[str, ...] = BLANKS) -> Cells:
    """The cells without spaces around them, and with null for each of `blanks`."""
    cells = pc.utf8_trim_whitespace(cells)
    blank = pc.is_in(pc.ascii_lower(cells), pa.array(blanks, cells.type))
    return pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells


def tidy_values(cells: Cells, markers: tuple[str, ...] = ()) -> Cells:
    """`tidy` for a column of numbers or dates. Digits typed in full width become plain ones."""
    blanks = BLANKS + BLANKS_AMONG_VALUES + markers
    if len(cells) > MANY_CELLS and all(is_number(marker) or not marker[-1:].isdigit() for marker in markers):
        first, last = byte_at(cells, 0), byte_at(cells, -1)
        sound = (first > ord(" ")) & (first < 128) & is_digit(last)
        others = cells.filter(~sound).unique()
        if tidy(others, blanks).null_count == len(others):
            return keep_only(cells, sound)
    if b"\xef\xbc" in content(cells):
        cells = pc.if_else(matches(cells, "[０-９]"), pc.utf8_normalize(cells, "NFKC"), cells)
    return tidy(cells, blanks)


def is_filled(cells: Cells) -> Array:
    return np.asarray(cells.is_valid())


def matches(cells: Cells, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(cells, pattern).fill_null(False))


def is_code(cells: Cells) -> Array:
    """Digits that would lose something as a number: ``007``, a telephone number, or more than an integer holds."""
    return matches(cells, _CODE)


def decimal_mark(cells: Cells) -> DecimalMark | None:
    """The mark that reads more of the cells as numbers. None if they do equally well, as on ``1,234``."""
    point, comma = (int(matches(cells, _NUMBER[mark]).sum()) for mark in ".,")
    return None if point == comma else "." if point > comma else ","


def is_number(cell: str, marks: str = ".,") -> bool:
    cell = cell if cell.isascii() else normalize("NFKC", cell)
    return any(_NUMBER_PATTERN[mark].match(cell) for mark in marks)


def is_value(cell: str) -> bool:
    """Whether one tidy cell is a number, a bound such as ``<0.05``, a date or a time."""
    return len(cell) < 60 and bool(is_number(cell.lstrip("<>≤≥=~ ")) or re.match(f"{_DATE}|^{_TIME}$", cell))


def is_marker(cell: str) -> bool:
    """Whether one tidy cell would be missing among numbers."""
    return cell.lower() in BLANKS + BLANKS_AMONG_VALUES


def parse_numbers(cells: Cells, decimal: str) -> Array:
    """Tidy cells as floats, with NaN for whatever is not a number. A currency is dropped, and 5% is 0.05."""
    if (numbers := plain_numbers(cells, decimal)) is not None:
        return numbers
    cells = pc.if_else(pc.match_substring_regex(cells, _NUMBER[decimal]), cells, None)
    cells = pc.replace_substring(cells, "," if decimal == "." else ".", "")
    if (numbers := plain_numbers(cells, decimal)) is not None:
        return numbers
    per = np.where(matches(cells, "%"), 100, 1)
    for spelling, plain in [("[−(]", "-"), (rf"{_GAP}|{_UNIT}|\)", ""), ("^(.*)-$", r"-\1"), (",", ".")]:
        cells = pc.replace_substring_regex(cells, spelling, plain)
    return as_floats(cells.cast(pa.float64())) / per


def has_odd_unit(cells: Cells) -> Array:
    """The cells whose currency is not the commonest one, or that are the exception in having or lacking a percent."""
    text, odd = content(cells), np.zeros(len(cells), dtype=bool)
    units = [matches(cells, f"[{sign}]") for sign in _UNIT[1:-1] if sign.encode() in text]
    if b"%" in text:
        units.append(matches(cells, "[1-9]") & ~np.any(units, axis=0))
    for rows in sorted(units, key=np.count_nonzero)[:-1]:
        odd |= rows
    return odd


def strip_bounds(cells: Cells) -> Cells:
    """``<0.05`` as ``0.05``: for a feature, the limit of detection is the best guess that there is."""
    return pc.replace_substring_regex(cells, r"^[<>≤≥~]=? *", "")


def is_date(cells: Cells) -> Array:
    return matches(cells, _DATE)


def is_time_of_day(cells: Cells) -> Array:
    return matches(cells, f"^{_TIME}$")


def day_comes_first(cells: Cells) -> bool | None:
    """The order of day and month, as far as the dates themselves show it."""
    dates = cells.filter(matches(cells, _YEAR_LAST))
    if matches(dates, r"^(1[3-9]|[23]\d)\D").any():
        return True
    if matches(dates, r"^\d+\D(1[3-9]|[23]\d)\D").any():
        return False
    return True if matches(dates, r"^\d+\.").any() else None  # dots are written only where the day comes first


def ambiguous_date(cells: Cells) -> str | None:
    """A date that depends on the order of day and month, if there is one."""
    for date in cells.filter(matches(cells, _YEAR_LAST)).unique().to_pylist():
        first, second = map(int, re.split(r"\D", date)[:2])
        if first != second:
            return date
    return None


def parse_dates(cells: Cells, day_first: bool) -> Array:
    """Tidy cells as moments in UTC, with NaT for whatever is not a date. A time alone falls on 1 January 1970."""
    encoded = cells.dictionary_encode()
    dates = encoded.dictionary
    dates = pc.if_else(is_date(dates) | is_time_of_day(dates), dates, None)
    for spelling, iso in [
        (r"^(\d\d?[-/.]\d\d?[-/.])([0-6]\d)\b", r"\120\2"),
        (r"^(\d\d?[-/.]\d\d?[-/.])([7-9]\d)\b", r"\119\2"),
        (r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", r"\3-\2-\1" if day_first else r"\3-\1-\2"),
        (r"^(\d\d?:)", r"1970-01-01 \1"),
    ]:
        dates = pc.replace_substring_regex(dates, spelling, iso)
    moments = _to_moments(dates, "ISO8601")
    # The lenient parser would swap the day and month of 2024-13-01, so it never sees such a date.
    unusual = np.isnat(moments) & is_filled(dates) & ~matches(dates, r"^\d{4}\D(1[3-9]|[2-9]\d)")
    if unusual.any():
        moments[unusual] = _to_moments(dates.filter(unusual), "mixed")
    return np.append(moments, np.datetime64("NaT", "us"))[np.asarray(encoded.indices.fill_null(-1))]


def _to_moments(dates: Cells, spelling: str) -> Array:
    moments = pd.to_datetime(dates.to_numpy(zero_copy_only=False), format=spelling, errors="coerce", utc=True)
    return moments.tz_localize(None).to_numpy().astype("datetime64[us]")
