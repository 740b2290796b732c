"""How people spell numbers, dates and blanks. The readers and the encoder share these rules."""

import re
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssl_core.features import Array
from ssl_core.tables.options import DecimalMark

Cells: TypeAlias = pa.Array
"""A column of text, with null for a blank."""

_SHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!", "#calc!")
BLANKS = ("", "?", "n/a", "<null>", "<na>", "\\n", *_SHEET_ERRORS)
"""Missing in any column, in any letter case."""
BLANKS_AMONG_VALUES = ("na", "nan", "-nan", "nat", "none", "null", "n.a.", "missing", "-", "--", "–", "—", ".")
"""Missing among numbers or dates. Among words, each may be a category."""

DECIMAL, DAY_FIRST, CATEGORIES = "decimal", "day_first", "categories"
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
    rf"|\({_UNIT}?({digits})\)|[-+]?(?i:inf|infinity))$"  # brackets are an accountant's minus
    for mark, digits in _DIGITS.items()
}
_PLAIN_BYTES = b"0123456789+-eE"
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


def tidy_values(cells: Cells) -> Cells:
    """`tidy` for a column of numbers or dates."""
    return tidy(cells, BLANKS + BLANKS_AMONG_VALUES)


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
    return any(re.match(_NUMBER[mark], cell, re.ASCII) for mark in marks)


def is_value(cell: str) -> bool:
    """Whether one tidy cell is a number, a bound such as ``<0.05``, a date or a time."""
    return len(cell) < 60 and bool(is_number(cell.lstrip("<>≤≥=~ ")) or re.match(f"{_DATE}|^{_TIME}$", cell))


def is_marker(cell: str) -> bool:
    """Whether one tidy cell would be missing among numbers."""
    return cell.lower() in BLANKS + BLANKS_AMONG_VALUES


def content(cells: Cells) -> bytes:
    """All the cells' text in a row. Searching this is many times faster than searching each cell."""
    _, offsets, text = cells.buffers()
    if not len(cells) or text is None:
        return b""
    bounds = np.frombuffer(offsets, np.int32 if cells.type == pa.string() else np.int64, cells.offset + len(cells) + 1)
    return text[int(bounds[cells.offset]) : int(bounds[-1])].to_pybytes()


def odd_bytes(cells: Cells) -> bytes:
    """What the cells hold besides digits, signs and exponents."""
    return content(cells).translate(None, _PLAIN_BYTES)


def parse_numbers(cells: Cells, decimal: DecimalMark) -> Array:
    """Tidy cells as floats, with NaN for whatever is not a number. A currency or percent sign is dropped."""
    odd = odd_bytes(cells)
    if odd.count(decimal.encode()) == len(odd):
        with suppress(pa.ArrowInvalid):
            return _to_floats(cells, decimal)
    cells = pc.if_else(pc.match_substring_regex(cells, _NUMBER[decimal]), cells, None)
    cells = pc.replace_substring(cells, "," if decimal == "." else ".", "")
    if odd.translate(None, b".,"):
        cells = pc.replace_substring_regex(cells, "[−(]", "-")
        cells = pc.replace_substring_regex(cells, rf"{_GAP}|{_UNIT}|\)", "")
    return _to_floats(cells, decimal)


def _to_floats(cells: Cells, decimal: DecimalMark) -> Array:
    valid, offsets, text = cells.buffers()
    if decimal == "," and text is not None:
        text = pa.py_buffer(text.to_pybytes().replace(b",", b"."))
        cells = pa.Array.from_buffers(cells.type, len(cells), [valid, offsets, text], offset=cells.offset)
    return np.asarray(cells.cast(pa.float64()))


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


def evenly_spaced(n_rows: int, most: int) -> Array:
    """At most `most` row numbers from all over a table, in order. They follow no period that the rows may have."""
    if n_rows <= most:
        return np.arange(n_rows)
    steps = np.arange(most)
    starts = np.arange(most + 1) * n_rows // most
    return starts[:-1] + (steps * (5**0.5 - 1) / 2 % 1 * np.diff(starts)).astype(np.intp)
