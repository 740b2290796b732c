"""Write a workbook: the user's own with further columns, or a new one. Text stays text, whatever it begins with."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from datetime import date, datetime, time, timedelta
from functools import partial
from html import escape
from math import isfinite, isnan
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow as pa
import python_calamine as calamine
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font
from openpyxl.utils import coordinate_to_tuple, get_column_letter
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.table import TableColumn

from ssl_core.errors import InputError
from ssl_core.io.formats.objects import MIXED, as_text
from ssl_core.io.formats.workbook import sheet_rows
from ssl_core.io.table import Sheet

SHEET_ROWS, SHEET_COLUMNS, CELL_LETTERS = 1_048_576, 16_384, 32_767
_FORMULA_CELL = re.compile(r'<c r="(\w+)"( s="\d+")?[^>]*>(<f[^>]*/>|<f[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)</c>')


def write_sheet(path: Path, headings: list[str], rows: Iterable[Sequence[Any]]) -> None:
    _check_fits(len(headings), SHEET_COLUMNS, "columns")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("predictions")
    sheet.freeze_panes = "A2"
    header = [_put(WriteOnlyCell(sheet), heading) for heading in headings]
    for column, cell in enumerate(header, 1):
        cell.font = Font(bold=True)
        _widen(sheet, column, cell.value)
    sheet.append(header)
    try:
        for number, row in enumerate(rows, 2):
            _check_fits(number, SHEET_ROWS, "rows")
            sheet.append([_put(WriteOnlyCell(sheet), value) for value in row])
    finally:  # openpyxl removes its working file only by saving
        book.save(path)


def extend_sheet(
    path: Path, own: Sheet, renamed: Mapping[str, str], headings: list[str], rows: Iterable[tuple[int, Sequence[Any]]]
) -> list[str]:
    """The user's workbook, with each row's further cells beside it. Returns what could not be kept."""
    values = calamine.CalamineWorkbook.from_filelike(io.BytesIO(own.workbook))
    book, notes = _editable(own.workbook, values)
    sheet = book[own.name] if own.name in book else book.worksheets[values.sheet_names.index(own.name)]
    merged = [area.max_col for area in sheet.merged_cells.ranges if area.max_row >= own.header_row]
    last = max([len(own.columns), *merged])
    _check_fits(last + len(headings), SHEET_COLUMNS, "columns")
    for number, row in rows:
        for column, value in enumerate(row, last + 1):
            _put(sheet.cell(number, column), value)
    if own.header_row:
        _head(sheet, own.header_row, last, renamed, headings)
    else:
        notes.append(f"The sheet has no row of names. The new columns are {', '.join(headings)}.")
    book.save(saved := io.BytesIO())
    _with_results(path, saved, book, values)
    return notes


def _editable(workbook: bytes, values: calamine.CalamineWorkbook) -> tuple[openpyxl.Workbook, list[str]]:
    try:
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as losses:
            book = openpyxl.load_workbook(io.BytesIO(workbook), rich_text=True)
    except Exception:  # xls, xlsb, ods, or an xlsx that only calamine can read
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name in values.sheet_names:
            sheet = book.create_sheet(re.sub(r"[][\\*?:/]", "_", name)[:31])
            for number, row in enumerate(sheet_rows(values.get_sheet_by_name(name, load_merged_cells=False)), 1):
                for column in (column for column, value in enumerate(row) if value is not None):
                    _put(sheet.cell(number, column + 1), row[column])
        return book, ["It has the values of every sheet. To keep formats and formulas too, save the input as xlsx."]
    book.template = False
    parts = " ".join(zipfile.ZipFile(io.BytesIO(workbook)).namelist())
    if losses or re.search("drawings/drawing|vbaProject|slicer|threadedComment|connections", parts):
        return book, ["Charts and pictures may look different. Shapes, macros and Excel's extensions are not kept."]
    return book, []


def _head(sheet: Any, row: int, last: int, renamed: Mapping[str, str], headings: list[str]) -> None:
    """Name the new columns like the old. A filter takes them in, or else sorting would part them from their rows."""
    for cell in sheet[row][:last]:
        if isinstance(cell.value, str) and cell.value in renamed:
            _put(cell, renamed[cell.value])
    for column, heading in enumerate(headings, last + 1):
        cell = _put(sheet.cell(row, column), heading)
        for part in ("font", "fill", "border", "alignment"):
            setattr(cell, part, copy(getattr(sheet.cell(row, last), part)))
        _widen(sheet, column, heading)

    def extend(holder: Any) -> bool:
        area = CellRange(holder.ref) if holder is not None and holder.ref else None
        if area is None or (area.min_row, area.max_col) != (row, last):
            return False
        area.expand(right=len(headings))
        holder.ref = area.coord
        return True

    extend(sheet.auto_filter)
    for table in sheet.tables.values():
        if extend(table):
            extend(table.autoFilter)
            for column in table.tableColumns:
                column.name = renamed.get(column.name, column.name)
            first_id = max(column.id for column in table.tableColumns) + 1
            table.tableColumns += [TableColumn(id=i, name=name) for i, name in enumerate(headings, first_id)]


def _widen(sheet: Any, column: int, heading: str | None) -> None:
    if not any((old.min or 0) <= column <= (old.max or 0) for old in sheet.column_dimensions.values()):
        sheet.column_dimensions[get_column_letter(column)].width = min(40, max(12, len(heading or "") + 2))


def _with_results(path: Path, saved: io.BytesIO, book: openpyxl.Workbook, values: calamine.CalamineWorkbook) -> None:
    """openpyxl saves a formula without its result, which leaves it blank to every program that does not calculate."""

    def restored(rows: list[list[Any]], cell: re.Match[str]) -> str:
        row, column = coordinate_to_tuple(cell[1])
        match rows[row - 1][column - 1] if row <= len(rows) and column <= len(rows[0]) else None:
            case None:
                return cell[0]
            case calamine.CellError(value=text):
                kind = "e"
            case str(text):
                kind = "str"
            case bool(truth):
                kind, text = "b", str(int(truth))
            case value:
                kind, text = "n", repr(value if isinstance(value, int | float) else to_excel(value, book.epoch))
        return f'<c r="{cell[1]}"{cell[2] or ""} t="{kind}">{cell[3]}<v>{escape(_legal(text))}</v></c>'

    titles = {sheet.path.lstrip("/"): sheet.title for sheet in book.worksheets}
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            content = source.read(name)
            if name in titles and b"</f>" in content:
                sheet = values.get_sheet_by_name(titles[name], load_merged_cells=False)
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
                content = _FORMULA_CELL.sub(partial(restored, rows), content.decode()).encode()
            archive.writestr(name, content)


def _put(cell: Any, value: Any) -> Any:
    if value is None or (isinstance(value, float) and isnan(value)):
        return cell
    match value:
        case datetime() if value.year >= 1900:
            cell.value = value.date() if value.time() == time() else value
        case date() if value.year >= 1900:
            cell.value = value
        case int() | float() if isfinite(value) and (isinstance(value, float) or abs(value) < 10**15):
            cell.value = value
        case time() | timedelta():
            cell.value = value
        case _:
            _check_fits(len(text := _legal(str(value))), CELL_LETTERS, "letters in a cell")
            cell.value, cell.data_type = text, "s"
    return cell


def _legal(text: str) -> str:
    """Control characters as Excel spells them, since XML cannot."""
    return ILLEGAL_CHARACTERS_RE.sub(lambda letter: f"_x{ord(letter[0]):04X}_", text)


def _check_fits(size: int, most: int, what: str) -> None:
    if size > most:
        raise InputError(f"A workbook holds at most {most:,} {what}. Write .csv or .parquet instead.")


def sheet_cells(column: pa.Array | pa.ChunkedArray, read: pa.Array | None = None) -> list[Any]:
    """A column in the types that a sheet has, and any other as text. If it is text, with the values `read` in it."""
    kind = column.type
    if read is not None and kind in (pa.string(), pa.large_string(), MIXED) and not pa.types.is_large_string(read.type):
        return [cell if value is None else value for value, cell in zip(*map(sheet_cells, (read, column)), strict=True)]
    if kind == MIXED:
        return [cell["text"] if cell["number"] is None else cell["number"] for cell in column.to_pylist()]
    if pa.types.is_timestamp(kind) and kind.tz is None:
        return column.cast(pa.timestamp("us"), safe=False).to_pylist()
    if pa.types.is_decimal(kind) or kind == pa.float32():  # by way of text, so that 0.1 stays 0.1
        return as_text(column).cast(pa.float64()).to_pylist()
    is_known = pa.types.is_integer(kind) or kind in (pa.float64(), pa.bool_(), pa.date32(), pa.duration("us"))
    return (column if is_known else as_text(column)).to_pylist()
