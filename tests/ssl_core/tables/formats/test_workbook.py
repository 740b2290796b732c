import io
from datetime import date, datetime

import openpyxl
import pandas as pd
import pytest

from ssl_core.errors import InputError

ROWS = [["id", "x", "y"], ["007", 1.5, 7], ["008", 2.5, None], ["009", 3.5, 9]]
TABLE = {"id": ["007", "008", "009"], "x": [1.5, 2.5, 3.5], "y": [7, None, 9]}


def workbook(change=lambda sheet: None, **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(sheet)
    book.save(file)
    return file.getvalue()


def test_a_messy_sheet_reads_as_a_clean_one(read):
    rows = [["Assays"], [], *([None, *row] for row in ROWS), [], [None, "Total", "=SUM(C4:C6)", 16]]
    assert read(workbook(lambda sheet: sheet.merge_cells("A1:D1"), data=rows)) == TABLE


def test_ods(read):
    file = io.BytesIO()
    pd.DataFrame(TABLE).to_excel(file, engine="odf", index=False)
    assert read(file.getvalue()) == TABLE


def test_the_table_is_preferred_to_a_cover_and_any_sheet_can_be_named(load, read):
    content = workbook(cover=[["Read me"]], Data=ROWS, other=[["a", "b"], [1, 2]])
    assert read(content) == TABLE
    assert "'cover', 'other'" in load(content).notes[0]
    assert read(content, sheet="OTHER") == read(content, sheet=3) == {"a": [1], "b": [2]}
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read(content, sheet="date")


def test_cells_of_mixed_types(read):
    rows = [
        ["x", "day", "code"],
        [1.234, datetime(2024, 1, 5), 7],
        ["2,5", "13/01/2024", "A7"],
        ["#DIV/0!", date(2024, 2, 1), 1.5],
    ]
    days = list(pd.to_datetime(["2024-01-05", "2024-01-13", "2024-02-01"]))
    assert read(workbook(data=rows)) == {"x": [1.234, 2.5, None], "day": days, "code": ["7", "A7", "1.5"]}


def test_merged_cells_count_in_each_of_their_rows(read):
    def merge(sheet):
        for cells in ("A1:A2", "B1:C1", "A3:A4"):
            sheet.merge_cells(cells)

    rows = [["site", "Measured"], [None, "x", "y"], ["north", 1, 2], [None, 3, 4], ["south", 5, 6]]
    assert read(workbook(merge, data=rows)) == {"site": ["north", "north", "south"], "x": [1, 3, 5], "y": [2, 4, 6]}


def test_a_formula_with_no_saved_result_is_no_blank(read):
    with pytest.raises(InputError, match="formula in row 2, column 2 has no saved result"):
        read(workbook(data=[["x", "y"], [1, "=A2*2"], [2, "=A3*2"]]))
    assert read(workbook(data=ROWS, sums=[["x", "y"], [1, 2], [3, "=A3"], [4, 5]]), sheet="data") == TABLE


def test_a_far_cell_is_refused_before_room_is_made_for_it(read):
    with pytest.raises(InputError, match="row 1,048,576 and column 16,384"):
        read(workbook(lambda sheet: sheet.cell(1_048_576, 16_384, "x"), data=ROWS))


@pytest.mark.parametrize("content", [workbook(data=ROWS)[:-200], b"\xd0\xcf\x11\xe0" + bytes(600)], ids=["xlsx", "xls"])
def test_a_damaged_workbook_is_refused(read, content):
    with pytest.raises(InputError, match="damaged"):
        read(content)
