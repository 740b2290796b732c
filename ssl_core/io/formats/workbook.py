"""xlsx, xlsb, xls and ods, through calamine."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import python_calamine as calamine
lazy import openpyxl

from ssl_core.errors import InputError
from ssl_core.io import limits
from ssl_core.io.formats import explaining_damage
from ssl_core.io.formats.body import data_rows
from ssl_core.io.formats.header import find_header
from ssl_core.io.formats.objects import as_column, spell
from ssl_core.io.formats.text import FIRST_LINES
from ssl_core.io.names import find_name, match_name
from ssl_core.io.options import ReadOptions
from ssl_core.io.table import RECALCULATE, Block, Format, Sheet, Source, listed_rows

_NO_RESULT = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>')
"""With ``t="str"``, the result is there, and is the empty text."""
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def open_workbook(path: Path, options: ReadOptions) -> Source:
    with explaining_damage(f"a workbook that stays within the limit of {limits.MOST_SHEET_CELLS:,} cells"):
        sheet, notes = _choose_sheet(path, options.sheet)
        limits.check_shape(sheet.total_height, sheet.total_width, limits.MOST_SHEET_CELLS)
        rows = sheet_rows(sheet)
        uncalculated = _restore_formulas(rows, path, sheet.name)
        for top, column, bottom in _merged_downwards(path, sheet):
            notes.append("A cell that is merged over several rows counts in each of them.")
            for row in rows[top + 1 : bottom + 1]:
                row[column : column + 1] = rows[top][column : column + 1]
    if uncalculated:
        notes.append(f"Formulas in {listed_rows(uncalculated)} have no saved result, so they are text. {RECALCULATE}")
    if not (numbers := [i for i, row in enumerate(rows) if row.count(None) < len(row)]):
        raise InputError(f"The sheet {sheet.name!r} is empty.")
    top_rows = rows[: numbers[0] + (options.header or 0) + FIRST_LINES]
    header = find_header([[spell(cell) or "" for cell in row] for row in top_rows], options.header)
    notes += header.notes
    headings = header.names(len(rows[0]))
    if not (numbers := [i for i in numbers if i >= header.n_above]):
        raise InputError("It has no rows of data.")
    columns = [_column(values) for values in zip(*(rows[i] for i in numbers), strict=True)]
    block = Block(pa.table(columns, list(headings)), np.array(numbers) + 1)
    blocks = partial(data_rows, [block], header.headings, notes)
    place = Sheet(path.read_bytes(), sheet.name, header.row, tuple(headings))
    return Source(blocks, notes, headings, format=Format.WORKBOOK, uncalculated=bool(uncalculated), sheet=place)


def sheet_rows(sheet: calamine.CalamineSheet) -> list[list[Any]]:
    """From the sheet's first row and column, with None for a blank, and an error as its text."""
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    return [[cell.value if type(cell) is calamine.CellError else cell for cell in row] for row in rows]


def _choose_sheet(path: Path, asked: str | None) -> tuple[calamine.CalamineSheet, list[str]]:
    """The one asked for. Or else the first that is not far smaller than another, as a cover or a legend is."""
    try:
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
    except calamine.PasswordError as error:
        raise InputError("The workbook has a password. Save a copy without one.") from error
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in worksheets]
    load = partial(book.get_sheet_by_name, load_merged_cells=not _holds(path, "content.xml"))
    if asked is not None:
        by_number = match_name(asked, names) is None and asked in map(str, range(1, len(names) + 1))
        name = names[int(asked) - 1] if by_number else find_name(asked, names, "sheet")
        return load(name), [f"The sheet is {name!r}, as you asked."]
    visible = [sheet.name for sheet in worksheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    sheets = {sheet: sheet.height * sheet.width for sheet in map(load, visible or names)}
    chosen = next(sheet for sheet, size in sheets.items() if size >= max(sheets.values()) / 4)
    others = ", ".join(repr(sheet.name) for sheet, size in sheets.items() if size and sheet is not chosen)
    return chosen, [f"The sheet is {chosen.name!r}." + f" --sheet chooses another: {others}." * bool(others)]


def _holds(path: Path, member: str) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, member).exists()


def _restore_formulas(rows: list[list[Any]], path: Path, name: str) -> list[int]:
    """Programs save formulas with no result, which would seem blank. Put them in as text, and return their rows."""
    sheets = zipfile.Path(path, "xl/worksheets/").glob("*.xml") if _holds(path, "xl/workbook.xml") else []
    if not any(b"</f>" in (xml := sheet.read_bytes()) and _NO_RESULT.search(xml) for sheet in sheets):
        return []  # openpyxl is ten times slower than calamine
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        sheet = openpyxl.load_workbook(file, read_only=True)[name]
        sheet.reset_dimensions()
        formulas = [cell for row in sheet.rows for cell in row if cell.data_type == "f"]
    height = max([len(rows), *(cell.row for cell in formulas)])
    width = max([*map(len, rows[:1]), *(cell.column for cell in formulas)], default=0)
    limits.check_shape(height, width, limits.MOST_SHEET_CELLS)
    rows[:] = [row + [None] * (width - len(row)) for row in rows + [[]] * (height - len(rows))]
    formulas = [cell for cell in formulas if rows[cell.row - 1][cell.column - 1] is None]
    for cell in formulas:
        rows[cell.row - 1][cell.column - 1] = getattr(
            cell.value, "text", cell.value
        )  # an array formula has its own type
    return sorted({cell.row for cell in formulas})


def _merged_downwards(path: Path, sheet: calamine.CalamineSheet) -> Iterator[tuple[int, int, int]]:
    """The top row, column and bottom row of each such cell, from 0. Calamine does not report those of ods."""
    if not _holds(path, "content.xml"):
        yield from ((top, left, bottom) for (top, left), (bottom, _) in sheet.merged_cell_ranges if top < bottom)
    elif b"number-rows-spanned" in (xml := zipfile.Path(path, "content.xml").read_bytes()):
        tables = {table.get(f"{_ODS}name"): table for table in ElementTree.fromstring(xml).iter(f"{_ODS}table")}
        top = 0
        for row in tables[sheet.name].iter(f"{_ODS}table-row"):
            column = 0
            for cell in row:
                if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    yield top, column, top + height - 1
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def _column(values: tuple[Any, ...]) -> pa.Array:
    column = as_column(values)
    if column.type == pa.float64():
        numbers = np.asarray(column.drop_null())
        if (np.abs(numbers) < 2**53).all() and (numbers % 1 == 0).all():  # a sheet has no integers of its own
            return column.cast(pa.int64())
    return column
