"""xlsx, xlsb, xls and ods, through calamine."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import python_calamine as calamine

from ssl_core.errors import InputError
from ssl_core.tables import limits
from ssl_core.tables.formats.body import data_rows
from ssl_core.tables.formats.header import find_header
from ssl_core.tables.formats.objects import as_column, spell
from ssl_core.tables.formats.unpacking import FIRST_LINES, PIECE
from ssl_core.tables.names import find_name, match_name
from ssl_core.tables.options import ReadOptions
from ssl_core.tables.table import WORKBOOK, Block, Source

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,7})(\d{1,10})"[^>/]*>')
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4)
    if start != b"PK\x03\x04":
        return start == _OLD_EXCEL
    with _explaining_damage(), zipfile.ZipFile(path) as archive:
        return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())


def open_workbook(path: Path, options: ReadOptions) -> Source:
    with _explaining_damage(), path.open("rb") as file:
        uncalculated = _look_inside(path)
        sheet, notes = _choose_sheet(calamine.CalamineWorkbook.from_filelike(file), options.sheet)
        limits.check_shape(sheet.total_height, sheet.total_width, limits.MOST_SHEET_CELLS)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        merged = _merged_ranges(sheet)
    if not rows:
        raise InputError(f"The sheet {sheet.name!r} is empty.")
    _check_calculated(uncalculated, rows)
    if _fill_merged(rows, merged):
        notes.append("A cell that is merged over several rows counts in each of them.")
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
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except calamine.PasswordError as error:
        raise InputError("The workbook has a password. Save a copy without one.") from error
    except BaseException as error:  # a panic in calamine is no Exception
        raise InputError(f"It is damaged, cut short or not a workbook ({error}). Save it again.") from error


def _look_inside(path: Path) -> list[tuple[int, int]]:
    """Check the limits before calamine makes room for every cell. Returns where formulas have no saved result."""
    if not zipfile.is_zipfile(path):
        return []
    uncalculated = []
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()), path.stat().st_size)
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name):
                with archive.open(name) as sheet:
                    uncalculated += _scan_sheet(iter(partial(sheet.read, PIECE), b""))
    return uncalculated


def _scan_sheet(pieces: Iterator[bytes]) -> list[tuple[int, int]]:
    height, width, xml, uncalculated = 0, 0, b"", []
    for piece in pieces:
        xml = xml[-200:] + piece
        if places := _FILLED_CELL.findall(xml):
            letters, digits = map(set, zip(*places, strict=True))
            height, width = max(height, *map(int, digits)), max(width, *map(_column_number, letters))
            if height * width > limits.MOST_SHEET_CELLS:
                raise InputError(
                    f"A sheet reaches row {height:,} and column {width:,}, past the limit of "
                    f"{limits.MOST_SHEET_CELLS:,} cells. Delete any stray cell far from the table."
                )
        if not uncalculated and (found := _UNCALCULATED.search(xml)):
            cell = _FILLED_CELL.match(xml, xml.rfind(b'c r="', 0, found.start()))
            if cell and b't="str"' not in cell[0]:  # or else its result is the empty text
                uncalculated.append((int(cell[2]), _column_number(cell[1])))
    return uncalculated


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _check_calculated(places: list[tuple[int, int]], rows: list[list[Any]]) -> None:
    """A place that is filled, or is far below the table, is another sheet's or a total's."""
    for row, column in places:
        if row < len(rows) and (column > len(rows[0]) or rows[row - 1][column - 1] is None) and any(rows[row - 1]):
            raise InputError(
                f"The formula in row {row}, column {column} has no saved result, so it would count as blank. "
                "Open the workbook in a spreadsheet program, and save it again."
            )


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


def _merged_ranges(sheet: calamine.CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except (calamine.MergedCellsNotSupported, calamine.MergedCellsNotLoaded):
        return []


def _fill_merged(rows: list[list[Any]], merged: list[tuple[tuple[int, int], tuple[int, int]]]) -> bool:
    """Repeat each merged cell down its first column. Across columns it is a title, and stays one cell."""
    tall = [(top, left, bottom) for (top, left), (bottom, _) in merged if top < min(bottom, len(rows))]
    for top, left, bottom in tall:
        for row in rows[top + 1 : bottom + 1] if left < len(rows[top]) else []:
            row[left] = rows[top][left]
    return bool(tall)


def _plain(cell: Any) -> Any:
    return cell.value if isinstance(cell, calamine.CellError) else cell


def _column(values: tuple[Any, ...]) -> pa.Array:
    column = as_column(list(map(_plain, values)) if calamine.CellError in set(map(type, values)) else values)
    if column.type == pa.float64():
        numbers = np.asarray(column.drop_null())
        if (np.abs(numbers) < 2**53).all() and (numbers % 1 == 0).all():  # a sheet has no integers of its own
            return column.cast(pa.int64())
    return column
