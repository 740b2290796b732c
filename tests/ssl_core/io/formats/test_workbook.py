import io
import zipfile
from datetime import date, datetime

import openpyxl
import pandas as pd
import pytest

from ssl_core.errors import InputError
from ssl_core.preprocessing.target_column import choose_target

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


def ods(frame, further_xml=b""):
    plain, changed = io.BytesIO(), io.BytesIO()
    frame.to_excel(plain, engine="odf")
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(changed, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b"</table:table>", further_xml + b"</table:table>"))
    return changed.getvalue()


def test_ods_with_merged_cells(read):
    table = {"site": ["a", "a", "b"], **TABLE}
    assert read(ods(pd.DataFrame(table).set_index(["site", "id"]))) == table


def test_ods_may_repeat_only_blank_cells_without_end(read):
    row = b'<table:table-row table:number-rows-repeated="999999"><table:table-cell %b/></table:table-row>'
    frame, wide = pd.DataFrame(TABLE).set_index("id"), b'table:number-columns-repeated="900"'
    assert read(ods(frame, row % wide)) == TABLE
    with pytest.raises(InputError, match="limit"):
        read(ods(frame, row % (wide + b' office:value-type="float" office:value="1"')))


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


def test_a_formula_with_no_saved_result_is_no_blank(load, read):
    content = workbook(other=ROWS, data=[["x", "y"], [1, "=A2*2"], [2, '=IF(A3<1,"a",0)']])
    assert read(content, sheet="data")["y"] == ["=A2*2", '=IF(A3<1,"a",0)']
    assert read(content, sheet="other") == TABLE
    with pytest.raises(InputError, match="formula with no saved result in rows 2"):
        choose_target(load(content, sheet="data"), "y")


def test_a_far_cell_is_refused_before_room_is_made_for_it(read):
    with pytest.raises(InputError, match="limit"):
        read(workbook(lambda sheet: sheet.cell(1_048_576, 16_384, "x"), data=ROWS))


@pytest.mark.parametrize("content", [workbook(data=ROWS)[:-200], b"\xd0\xcf\x11\xe0" + bytes(600)], ids=["xlsx", "xls"])
def test_a_damaged_workbook_is_refused(read, content):
    with pytest.raises(InputError, match="damaged"):
        read(content)
