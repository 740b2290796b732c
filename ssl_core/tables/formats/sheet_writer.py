"""Write rows to a workbook. Text stays text, whatever it begins with."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from math import isfinite
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from ssl_core.errors import InputError
from ssl_core.tables.formats.objects import MIXED, as_text

SHEET_ROWS, SHEET_COLUMNS, CELL_LETTERS = 1_048_576, 16_384, 32_767


def write_sheet(path: Path, headings: list[str], runs: Iterator[tuple[list[Any], pd.DataFrame, list[Any]]]) -> None:
    """Each run holds some rows' cells as typed, their values, and the added columns."""
    _check_fits(len(headings), SHEET_COLUMNS, "columns")
    try:
        with Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
            _fill(book, headings, runs)
    except FileCreateError as error:
        raise error.args[0] from None


def _fill(book: Workbook, headings: list[str], runs: Iterator[tuple[list[Any], pd.DataFrame, list[Any]]]) -> None:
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
    last = 0
    for typed, values, added in runs:
        _check_fits(last + len(values) + 1, SHEET_ROWS, "rows")
        columns = [_cells(column, read) for column, (_, read) in zip(typed, values.items(), strict=True)]
        for row, line in enumerate(zip(*columns, *map(_own_cells, added), strict=True), last + 1):
            for column, cell in enumerate(line):
                kind = type(cell)
                if (kind is float and isfinite(cell)) or (kind is int and abs(cell) < 10**15):
                    sheet.write_number(row, column, cell)
                elif kind is bool:
                    sheet.write_boolean(row, column, cell)
                elif kind is timedelta or (kind in formats and cell.year >= 1900):
                    is_day = kind is datetime and cell.time() == time()
                    sheet.write_datetime(row, column, cell, formats[date if is_day else kind])
                elif cell is not None and cell == cell:
                    write_text(row, column, str(cell))
        last += len(values)


def _check_fits(size: int, most: int, what: str) -> None:
    if size > most:
        raise InputError(f"A workbook holds at most {most:,} {what}. Write .csv or .parquet instead.")


def _cells(typed: pa.ChunkedArray, read: pd.Series) -> list[Any]:
    """Numbers and dates that a text file spelled are written as such. Its markers of a blank stay as typed."""
    if typed.type != pa.string() or read.dtype.kind not in "ifM":
        return _own_cells(typed)
    values = _own_cells(pa.array(read, from_pandas=True))
    return [text if value is None else value for value, text in zip(values, typed.to_pylist(), strict=True)]


def _own_cells(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    kind = column.type
    if kind == MIXED:
        return [
            next((v for v in (c["number"], c["moment"], c["text"]) if v is not None), None) for c in column.to_pylist()
        ]
    if pa.types.is_timestamp(kind) and kind.tz is None:
        return column.cast(pa.timestamp("us"), safe=False).to_pylist()
    if pa.types.is_decimal(kind):
        return as_text(column).cast(pa.float64()).to_pylist()
    is_own = pa.types.is_integer(kind) or kind in (pa.float64(), pa.bool_(), pa.date32(), pa.duration("us"))
    return (
        column if is_own else as_text(column).cast(pa.float64()) if kind == pa.float32() else as_text(column)
    ).to_pylist()
