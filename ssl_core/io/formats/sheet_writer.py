"""Write rows to a workbook. Text stays text, whatever it begins with."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from math import isfinite, isnan
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from ssl_core.errors import InputError
from ssl_core.io.formats.objects import MIXED, as_text, unmixed

SHEET_ROWS, SHEET_COLUMNS, CELL_LETTERS = 1_048_576, 16_384, 32_767


def write_sheet(path: Path, headings: list[str], rows: Iterable[Sequence[Any]]) -> None:
    _check_fits(len(headings), SHEET_COLUMNS, "columns")
    try:
        with (
            TemporaryDirectory(prefix="fewlabel-") as scratch,
            Workbook(path, {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}) as book,
        ):
            _fill(book, headings, rows)
    except FileCreateError as error:
        raise error.args[0] from None


def _fill(book: Workbook, headings: list[str], rows: Iterable[Sequence[Any]]) -> None:
    sheet, bold = book.add_worksheet("predictions"), book.add_format({"bold": True})
    spellings = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", timedelta: "[h]:mm:ss"}
    formats = {kind: book.add_format({"num_format": spelling}) for kind, spelling in spellings.items()}
    sheet.freeze_panes(1, 0)

    def write_text(row: int, column: int, text: str, style: Any = None) -> None:
        _check_fits(len(text), CELL_LETTERS, "letters in a cell")
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for its own markup
            text += " "
        sheet.write_string(row, column, text, style)

    for column, heading in enumerate(headings):
        sheet.set_column(column, column, min(40, max(12, len(heading) + 2)))
        write_text(0, column, heading, bold)
    for row, cells in enumerate(rows, 1):
        _check_fits(row + 1, SHEET_ROWS, "rows")
        for column, cell in enumerate(cells):
            kind = type(cell)
            if (kind is float and isfinite(cell)) or (kind is int and abs(cell) < 10**15):
                sheet.write_number(row, column, cell)
            elif kind is bool:
                sheet.write_boolean(row, column, cell)
            elif kind is timedelta or (kind in formats and cell.year >= 1900):
                is_day = kind is datetime and cell.time() == time()
                sheet.write_datetime(row, column, cell, formats[date if is_day else kind])
            elif cell is not None and not (kind is float and isnan(cell)):
                write_text(row, column, str(cell))


def _check_fits(size: int, most: int, what: str) -> None:
    if size > most:
        raise InputError(f"A workbook holds at most {most:,} {what}. Write .csv or .parquet instead.")


def sheet_cells(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """A column in the types that a sheet has. Any other is text."""
    kind = column.type
    if kind == MIXED:
        return unmixed(column)
    if pa.types.is_timestamp(kind) and kind.tz is None:
        return column.cast(pa.timestamp("us"), safe=False).to_pylist()
    if pa.types.is_decimal(kind) or kind == pa.float32():  # by way of text, so that 0.1 stays 0.1
        return as_text(column).cast(pa.float64()).to_pylist()
    is_known = pa.types.is_integer(kind) or kind in (pa.float64(), pa.bool_(), pa.date32(), pa.duration("us"))
    return (column if is_known else as_text(column)).to_pylist()


def read_cells(typed: pa.ChunkedArray, read: pa.Array) -> list[Any]:
    """A text file's column, with the numbers and dates that were read in it. Markers of a blank stay as typed."""
    if read.type in (pa.string(), pa.large_string()):
        return sheet_cells(typed)
    return [cell if value is None else value for value, cell in zip(sheet_cells(read), sheet_cells(typed), strict=True)]
