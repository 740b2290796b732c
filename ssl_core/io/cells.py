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
BLANKS_AMONG_VALUES: tuple[str, ...] = (
    "na",
    "nan",
    "-nan",
    "nat",
    "none",
    "null",
    "n.a.",
    "missing",
    "-",
    "--",
    "–",
    "—",
    ".",
)
BLANKS_AMONG_VALUES += ("---", "..", "...", "***", "****")
"""Missing among numbers or dates. Among words, each may be a category."""

DECIMAL, DAY_FIRST, CATEGORIES, ZERO_IF_ABSENT = "decimal", "day_first", "categories", "zero_if_absent"
NOT_FEATURES, UNITS = "not_features", "units"
"""The keys in `DataFrame.attrs` under which a reader tells the encoder what the file showed."""

_GAP = "[ '’\u00a0\u202f\u2009]"
_SPACE = "[ \u00a0\u202f]*"
_DIGITS = {
    ".": rf"(\d+|[1-9]\d{{0,2}}((,\d\d\d?)*,\d{{3}}|({_GAP}\d{{3}})+))(\.\d*)?|\.\d+",
    ",": rf"(\d+|[1-9]\d{{0,2}}((\.\d{{3}})+|({_GAP}\d{{3}})+))(,\d*)?|,\d+",
}
_NUMBER = {
    mark: rf"^([-+−]?({digits})([eE][-+]?\d+)?({_SPACE}%)?"
    rf"|\(({digits})%?\)|({digits})-|[-+]?(?i:inf|infinity))$"  # the first two are accountants' minus
    for mark, digits in _DIGITS.items()
}
_NUMBER_PATTERN = {mark: re.compile(pattern, re.ASCII) for mark, pattern in _NUMBER.items()}

_CURRENCY = (
    r"(?:[A-Z]{0,3}[$€£¥₹₩₽₺₪₫₱₴₦฿¢￥]|USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|INR|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK|HUF"
    r"|RUB|UAH|KRW|HKD|SGD|IDR|AED|SAR|NGN|KES|(?:kr|Rs|Rp)\.?|zł|Kč|Ft|руб\.?)"
)
_ESTIMATE = [
    (rf"^(?:[~≈]|ca?\.|approx\.?){_SPACE}", ""),
    (r"([\d%])(?: ?(?:[*#†‡]{1,3}|[(\[](?:[epr]|est\.?)[)\]]|est\.?)| [ep])$", r"\1"),
]
_MONEY = [
    (rf"^(?:{_CURRENCY}{_SPACE}[-–—]|[-–—]{_SPACE}{_CURRENCY})$", "0"),  # how accounts show zero
    (rf"^([-+−(]?){_SPACE}{_CURRENCY}{_SPACE}([-+−(\d.,])", r"\1\2"),
    (rf"([\d)]){_SPACE}{_CURRENCY}(\)?)$", r"\1\2"),
]
_DECORATIONS = [(re.compile(pattern, re.ASCII), plain) for pattern, plain in _ESTIMATE + _MONEY]
_AMOUNT = rf"(?:[\d.,]{_GAP}?)*\d"
_LETTER = "a-zµμ°℃℉‰ΩΩÅа-яА-Я一-龥"
_WITH_UNIT = (
    rf"^[-+−]?{_AMOUNT}({_GAP}[{_LETTER}A-Z]|[{_LETTER}]|[A-Z][A-Za-z])([{_LETTER}A-Z/·.^ -]{{0,11}}[²³\d]?)$"
    rf"|^-?[A-Za-z]{{1,3}}\.? ?-?{_AMOUNT}[.,]\d\d$"
)
"""``5 kg``, or letters before a sum with cents. ``4G`` and ``S12`` are codes."""
_CODE = r"^(0\d+|\+\d{9,}|\d{19,})$"

_TIME = r"([01]?\d|2[0-3]):\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?"
_SPAN = r"\d{1,6}(\.\d{1,9})? ?(days?|d|hours?|hrs?|h|minutes?|min|seconds?|sec|s)"
_DURATION = (
    r"^-?((\d{1,5} days?,? \+?)?\d{1,6}:[0-5]\d(:[0-5]\d)?([.,]\d{1,9})?"
    rf"|{_SPAN}(,? ?({_SPAN}|\d\d? ?m))*|\d{{1,6}} ?m ?\d\d? ?s|P(\d{{1,5}}D)?T(\d{{1,6}}(\.\d{{1,9}})?[HMS]){{1,3}})$"
)
_THEN_TIME = rf"((T|,? +){_TIME} ?(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)?)?$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_DAY = r"\d\d?(st|nd|rd|th|\.)?"
_YEAR_LAST = rf"^(\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d){_THEN_TIME}"
_DATE = (
    rf"^(\d{{4}}[-/.]\d\d?[-/.]\d\d?|(19|20)\d\d-\d\d|{_MONTH}[- ]\d{{4}}"
    rf"|([A-Z][a-z]+,? )?({_DAY}[-/ ]?{_MONTH}[-/ ]?|{_MONTH} {_DAY},? )(\d\d|\d{{4}})){_THEN_TIME}|{_YEAR_LAST}"
)
_UNIT_PATTERN = re.compile(_WITH_UNIT, re.ASCII)
_OTHER_VALUE = re.compile(f"{_DATE}|^{_TIME}$|{_DURATION}|{_WITH_UNIT}", re.ASCII)


def as_cells(column: pd.Series | pd.Index) -> Cells:
    """A column of any dtype as text."""
    if not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(object).map(str, na_action="ignore").astype(object)
    cells = pa.array(column, type=pa.large_string(), from_pandas=True)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def tidy(cells: Cells, blanks: tuple[str, ...] = BLANKS) -> Cells:
    """The cells without spaces around them, and with null for each of `blanks`."""
    if len(cells) > MANY_CELLS and len(cells[:MANY_CELLS].unique()) < MANY_CELLS / 10:  # a few levels are soon checked
        levels = cells.unique()
        if len(levels) <= MANY_CELLS and tidy(levels, blanks).equals(levels):
            return cells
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
    bare = bare_numbers(cells)
    point, comma = (int(matches(bare, _NUMBER[mark]).sum()) for mark in ".,")
    return None if point == comma else "." if point > comma else ","


def is_number(cell: str, marks: str = ".,") -> bool:
    """With or without a currency, or the mark of an estimate."""
    if any(_NUMBER_PATTERN[mark].match(cell) for mark in marks):
        return True
    cell = cell if cell.isascii() else normalize("NFKC", cell)
    for decoration, plain in _DECORATIONS:
        cell = decoration.sub(plain, cell)
    return any(_NUMBER_PATTERN[mark].match(cell) for mark in marks)


def has_unit(cell: str) -> bool:
    return len(cell) < 60 and bool(_UNIT_PATTERN.match(cell)) and not is_number(cell)


def is_value(cell: str) -> bool:
    """Whether one tidy cell is a number, a quantity, a bound such as ``<0.05``, a date, a time or a duration."""
    if len(cell) >= 60:
        return False
    return is_number(cell.lstrip("<>≤≥=~ ")) or bool(_OTHER_VALUE.match(cell))


def is_marker(cell: str) -> bool:
    """Whether one tidy cell would be missing among numbers."""
    return cell.lower() in BLANKS + BLANKS_AMONG_VALUES


def parse_numbers(cells: Cells, decimal: str) -> Array:
    """Tidy cells as floats, with NaN for whatever is not a number. 5% is 0.05, and durations are in seconds."""
    if (numbers := plain_numbers(cells, decimal)) is not None:
        return numbers
    bare = bare_numbers(cells)
    is_read = matches(bare, _NUMBER[decimal])
    if (~is_read & is_duration(cells) & ~is_time_of_day(cells)).any() and is_duration(cells).sum() > len(
        cells.drop_null()
    ) / 2:
        return parse_durations(cells)
    bare = pc.replace_substring(pc.if_else(is_read, bare, None), "," if decimal == "." else ".", "")
    if (numbers := plain_numbers(bare, decimal)) is not None:
        return numbers
    plain = _replaced(bare, [("[−(]", "-"), (rf"{_GAP}|[%)]", ""), ("^(.*)-$", r"-\1"), (",", ".")])
    return as_floats(plain.cast(pa.float64())) / np.where(matches(bare, "%"), 100, 1)


def _replaced(cells: Cells, spellings: list[tuple[str, str]]) -> Cells:
    for pattern, plain in spellings:
        if matches(cells, pattern).any():  # many times faster than replacing
            cells = pc.replace_substring_regex(cells, pattern, plain)
    return cells


def _is_decorated(cells: Cells) -> bool:
    return bool(content(cells).translate(None, b"0123456789.,-+ '"))


def bare_numbers(cells: Cells) -> Cells:
    """Without currencies, marks of an estimate, or a unit that most of the cells share."""
    if not _is_decorated(cells):
        return cells
    cells = _replaced(cells, _ESTIMATE + _MONEY)
    has_one = matches(cells, _WITH_UNIT) & ~matches(cells, r"\d[eE]-?\d+$")
    if has_one.sum() > (half := matches(cells, "[1-9]").sum() / 2):
        found = _units(cells)
        unit = _commonest(found.filter(has_one))
        if (is_shared := has_one & np.asarray(pc.equal(found, unit).fill_null(False))).sum() > half:
            return pc.if_else(is_shared, pc.replace_substring_regex(cells, rf"{_GAP}?\Q{unit}\E\.?{_GAP}?", ""), cells)
    return cells


def _units(cells: Cells) -> Cells:
    """What each cell holds besides its number."""
    number = rf"{_AMOUNT}[.,]?([eE][-+]?\d+)?"
    return pc.utf8_trim(pc.replace_substring_regex(cells, number, "", max_replacements=1), "-+−(). \u00a0\u202f")


def _commonest(cells: Cells) -> str:
    counts = cells.value_counts()
    return counts.field("values")[int(np.argmax(counts.field("counts")))].as_py()


def unit_of(cells: Cells) -> tuple[str, Array]:
    """The commonest unit, if any, and the cells that have another. A zero needs none, and neither does money."""
    counted = matches(cells, "[1-9]")
    if not _is_decorated(cells) or not counted.any():
        return "", np.zeros(len(cells), dtype=bool)
    found = _units(_replaced(cells, _ESTIMATE))
    if matches(found.unique(), f"^{_CURRENCY}$").any():
        counted &= matches(found, ".")
    unit = _commonest(found.filter(counted)) if counted.any() else ""
    return unit, counted & ~np.asarray(pc.equal(found, unit).fill_null(True))


def has_odd_unit(cells: Cells) -> Array:
    return unit_of(cells)[1] & ~is_duration(cells)


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


def accounting_zeros(cells: Cells) -> Cells:
    """With no currency, the accounting format still shows itself by its spaces: `` 1,200.00 `` and `` -   ``."""
    if b" -   " in content(cells) and matches(cells, r"^ \(?[\d.,]*(\d[.,]\d{2,3})\)? ?$").any():
        return pc.replace_substring_regex(cells, "^ -   $", "0")
    return cells


def is_duration(cells: Cells) -> Array:
    return matches(cells, _DURATION)


def shows_minutes(cells: Cells) -> bool:
    """Whether ``59:10`` is minutes and seconds, as it is beside ``1:02:03``. On its own it is hours and minutes."""
    return bool(matches(cells, r"^\d+:\d\d$").any() and matches(cells, r"^\d+:\d\d(:\d\d|[.,]\d)").any())


def parse_durations(cells: Cells, minutes: bool | None = None) -> Array:
    """Tidy cells in seconds, with NaN for whatever is not a duration. `minutes` is as in `shows_minutes`."""
    encoded = cells.dictionary_encode()
    spans = pc.if_else(is_duration(encoded.dictionary), encoded.dictionary, None)
    minutes = shows_minutes(spans) if minutes is None else minutes
    spellings = [
        (r"(\d),(\d)", r"\1.\2"),
        (r"^(-?)(\d+):(\d\d" + (r"(?:\.\d+)?)$" if minutes else r"\.\d+)$"), r"\1\2min \3s"),
        (r"^([^:]*:\d\d)$", r"\1:00"),
        (r"hrs\b", "hr"),
    ]
    seconds = pd.to_timedelta(_replaced(spans, spellings).to_pylist(), errors="coerce").total_seconds()
    return np.append(seconds, np.nan)[np.asarray(encoded.indices.fill_null(-1))]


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
    spellings = [
        (r"^(\d\d?[-/.]\d\d?[-/.])([0-6]\d)\b", r"\120\2"),
        (r"^(\d\d?[-/.]\d\d?[-/.])([7-9]\d)\b", r"\119\2"),
        (r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", r"\3-\2-\1" if day_first else r"\3-\1-\2"),
        (r"^(\d\d?:)", r"1970-01-01 \1"),
    ]
    dates = _replaced(dates, spellings)
    moments = _to_moments(dates, "ISO8601")
    # The lenient parser would swap the day and month of 2024-13-01, so it never sees such a date.
    unusual = np.isnat(moments) & is_filled(dates) & ~matches(dates, r"^\d{4}\D(1[3-9]|[2-9]\d)")
    if unusual.any():
        moments[unusual] = _to_moments(dates.filter(unusual), "mixed")
    return np.append(moments, np.datetime64("NaT", "us"))[np.asarray(encoded.indices.fill_null(-1))]


def _to_moments(dates: Cells, spelling: str) -> Array:
    moments = pd.to_datetime(dates.to_numpy(zero_copy_only=False), format=spelling, errors="coerce", utc=True)
    return moments.tz_localize(None).to_numpy().astype("datetime64[us]")
