"""xlsx, xlsb, xls and ods, through calamine."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import python_calamine as calamine

from ssl_core.errors import InputError
from ssl_core.io import limits
from ssl_core.io.formats.body import data_rows
from ssl_core.io.formats.header import find_header
from ssl_core.io.formats.objects import as_column, spell
from ssl_core.io.formats.sheet_xml import Extras, look_inside
from ssl_core.io.formats.unpacking import FIRST_LINES
from ssl_core.io.names import find_name, match_name
from ssl_core.io.options import ReadOptions
from ssl_core.io.table import RECALCULATE, WORKBOOK, Block, Source, listed_rows

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4)
    if start != b"PK\x03\x04":
        return start == _OLD_EXCEL
    with _explaining_damage(), zipfile.ZipFile(path) as archive:
        return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())


def open_workbook(path: Path, options: ReadOptions) -> Source:
    with _explaining_damage(), path.open("rb") as file:
        inside = look_inside(path)
        sheet, notes = _choose_sheet(calamine.CalamineWorkbook.from_filelike(file), options.sheet)
        limits.check_shape(sheet.total_height, sheet.total_width, limits.MOST_SHEET_CELLS)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    extras = inside[sheet.name]
    with suppress(calamine.MergedCellsNotSupported, calamine.MergedCellsNotLoaded):
        extras.merged = [(top, left, bottom) for (top, left), (bottom, _) in sheet.merged_cell_ranges if top < bottom]
    notes += _complete(rows, extras)
    if not rows:
        raise InputError(f"The sheet {sheet.name!r} is empty.")
    numbers = [i for i, row in enumerate(rows) if row.count(None) < len(row)] or [0]
    top = rows[: numbers[0] + (options.header or 0) + FIRST_LINES]
    header = find_header([[spell(_plain(cell)) or "" for cell in row] for row in top], options.header)
    notes += header.notes
    headings = header.names(len(rows[0]))
    numbers = [i for i in numbers if i >= header.n_above]
    if not numbers:
        raise InputError("It has no rows of data.")
    columns = [_column(values) for values in zip(*(rows[i] for i in numbers), strict=True)]
    block = Block(pa.table(columns, list(headings)), np.array(numbers) + 1)
    typed = list(headings.values()) if header.headings else []
    return Source(WORKBOOK, lambda: data_rows([block], typed, notes), notes, headings)


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except InputError, KeyboardInterrupt, SystemExit, MemoryError:
        raise
    except calamine.PasswordError as error:
        raise InputError("The workbook has a password. Save a copy without one.") from error
    except BaseException as error:  # a panic in calamine is no Exception
        raise InputError(f"It is damaged, cut short or not a workbook ({error}). Save it again.") from error


def _choose_sheet(book: calamine.CalamineWorkbook, asked: str | None) -> tuple[calamine.CalamineSheet, list[str]]:
    """The one asked for. Or else the first that is not far smaller than another, as a cover or a legend is."""
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in worksheets]
    load = partial(_load_sheet, book)
    if asked is not None:
        by_number = match_name(asked, names) is None and asked in map(str, range(1, len(names) + 1))
        name = names[int(asked) - 1] if by_number else find_name(asked, names, "sheet")
        return load(name), [f"The sheet is {name!r}, as you asked."]
    visible = [sheet.name for sheet in worksheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    sheets = {sheet: sheet.height * sheet.width for sheet in map(load, visible or names)}
    chosen = next(sheet for sheet, size in sheets.items() if size >= max(sheets.values()) / 4)
    others = ", ".join(repr(sheet.name) for sheet, size in sheets.items() if size and sheet is not chosen)
    return chosen, [f"The sheet is {chosen.name!r}." + f" --sheet chooses another: {others}." * bool(others)]


def _load_sheet(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _complete(rows: list[list[Any]], extras: Extras) -> list[str]:
    """Fill in the cells that only seem blank, and say so. A cell merged across columns is a title, and stays one."""
    width = max([*map(len, rows[:1]), *(column + 1 for _, column in extras.formulas)], default=0)
    rows += [[] for _ in range(len(rows), max(extras.formulas, default=(-1, 0))[0] + 1)]
    for row in rows:
        row += [None] * (width - len(row))
    for (number, column), formula in extras.formulas.items():
        rows[number][column] = formula
    for top, column, bottom in extras.merged:
        for row in rows[top + 1 : bottom + 1] if column < width else []:
            row[column] = rows[top][column]
    notes = ["A cell that is merged over several rows counts in each of them."] * bool(extras.merged)
    if numbers := sorted({number + 1 for number, _ in extras.formulas}):
        notes.append(f"Formulas in {listed_rows(numbers)} have no saved result, so they are text. {RECALCULATE}")
    return notes


def _plain(cell: Any) -> Any:
    return cell.value if isinstance(cell, calamine.CellError) else cell


def _column(values: tuple[Any, ...]) -> pa.Array:
    column = as_column(list(map(_plain, values)) if calamine.CellError in set(map(type, values)) else values)
    if column.type == pa.float64():
        numbers = np.asarray(column.drop_null())
        if (np.abs(numbers) < 2**53).all() and (numbers % 1 == 0).all():  # a sheet has no integers of its own
            return column.cast(pa.int64())
    return column
