import csv
import io
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table as SheetTable

from ssl_core.errors import InputError
from ssl_core.io.formats import sheet_writer
from ssl_core.io.reading import open_table
from ssl_core.io.writing import write_table

FORMULAS = ["=1+1", "+1+1", "-2+3", "@SUM(A1)", "-cmd|x!A1", " =A1", "+A1", "-2+3+cmd|' /C calc'!A0", "+1-555-0100"]
FORMULAS += ["+SUM (1)", '-"a"&"b"', "-(1+2)*3", "+Sheet2!A1", "@1+1", "{=1+1}"]
HARMLESS = ["-5", "-1e-5", "-ve", "@ann", "-", "+44 20 7946", 'say "a, b"\nc', "http://x.example", "-$5.00"]
HARMLESS += ["+1 (555) 123-4567", "+49(0)30 12-34", "@ann well-done!", "- item, and so on", "-5 (approx)", "-5 kg/m"]


def answers(n_rows):
    return pd.DataFrame(
        {"prediction": [0.1] * n_rows, "iteration": pd.array([None] * n_rows, "Int64")}, range(7, 7 + n_rows)
    )


def with_notes(load, notes):
    return load(pd.DataFrame({"n": range(len(notes)), "=note": notes}).to_csv(index=False))


def sheet_rows(path):
    return [list(row) for row in openpyxl.load_workbook(path).active.values]


@pytest.mark.parametrize(
    ("text", "encoding", "further"),
    [
        ("id; X ;day\r\n007;1,50;13/01/2024\r\n", "ascii", ";0,1;"),
        ("sep=;\nid;x\n007;1.5\n", "ascii", ";0.1;"),
        ("Größe\tx\r\ngroß\t1,5\r\n", "utf-16", "\t0,1\t"),
        ('Größe,x\ngroß,"1,200.5"\n', "utf-8-sig", ",0.1,"),
        ("Größe,x\ngroß,NA\n", "utf-8", ",0.1,"),
        ("Город;Возраст\nМосква;1,5\n", "cp1251", ";0,1;"),
    ],
)
def test_a_csv_comes_back_as_it_was_saved(load, tmp_path, text, encoding, further):
    write_table(tmp_path / "out.csv", [(load(text.encode(encoding), encoding=encoding), answers(1))] * 2)
    *top, row = text.splitlines()
    top[-1] += further[0].join(["", "prediction", "iteration"])
    expected = "".join(line + ("\r\n" if "\r" in text else "\n") for line in [*top, row + further, row + further])
    assert (tmp_path / "out.csv").read_bytes() == expected.encode(encoding)


def test_letters_that_the_code_page_lacks_are_written_in_utf8(load, tmp_path):
    write_table(tmp_path / "out.csv", [(load("x,y\n1,2\n"), pd.DataFrame({"prediction": ["да"]}))])
    assert (tmp_path / "out.csv").read_bytes() == "x,y,prediction\n1,2,да\n".encode("utf-8-sig")


def test_a_workbook_comes_back_as_the_users_own(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me", '=Data!B4&"<"'])
    sheet = book.create_sheet("Data")
    for row in [["Assays"], [], ["id", "Prediction", "y"], ["a", 1.5, "=B4*2"], ["b", 2.5, '=IF(B5>2,"",1)']]:
        sheet.append(row)
    sheet["B4"].number_format, sheet["C3"].font = "0.000", Font(italic=True)
    sheet.add_table(SheetTable(displayName="assays", ref="A3:C5"))
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(tmp_path / "in.xlsx", "w") as calculated:
        for name in source.namelist():
            xml = source.read(name).replace(b"B4*2</f><v />", b"B4*2</f><v>3</v>")
            xml = xml.replace(b'"C5"><f>', b'"C5" t="str"><f>').replace(b'"B1"><f>', b'"B1" t="str"><f>')
            calculated.writestr(name, xml.replace(b'&lt;"</f><v />', b'&lt;"</f><v>1.5&lt;</v>'))

    assert write_table(tmp_path / "out.xlsx", [(open_table(tmp_path / "in.xlsx"), answers(2))]) == []
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx")["Data"]
    assert list(sheet.values)[2:4] == [
        ("id", "Prediction_input", "y", "prediction", "iteration"),
        ("a", 1.5, "=B4*2", 0.1, None),
    ]
    assert (sheet["A1"].value, sheet["B4"].number_format, sheet["E3"].font.italic) == ("Assays", "0.000", True)
    assert (sheet.tables["assays"].ref, sheet.tables["assays"].column_names) == ("A3:E5", [*list(sheet.values)[2]])
    assert openpyxl.load_workbook(tmp_path / "out.xlsx", data_only=True).active["B1"].value == "1.5<"
    assert open_table(tmp_path / "out.xlsx").frame["y"].fillna(0).tolist() == [3, 0]


def test_another_kind_of_workbook_keeps_the_values_of_every_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "in.ods", engine="odf") as writer:
        pd.DataFrame({"x": [1.5, 2.5]}).to_excel(writer, sheet_name="data", startrow=1, index=False)
        pd.DataFrame({"note": ["a"]}).to_excel(writer, sheet_name="notes", index=False)
    [note] = write_table(tmp_path / "out.xlsx", [(open_table(tmp_path / "in.ods"), answers(2))])
    assert "save the input as xlsx" in note
    assert sheet_rows(tmp_path / "out.xlsx")[1:3] == [["x", "prediction", "iteration"], [1.5, 0.1, None]]
    assert openpyxl.load_workbook(tmp_path / "out.xlsx")["notes"]["A2"].value == "a"


def test_typed_formats_get_values_and_codes_stay_text(load, tmp_path, as_lists):
    table = load("id;x;day\n007;1,50;13/01/2024\n8;NA;\n")
    for name in ("out.xlsx", "out.parquet"):
        write_table(tmp_path / name, [(table, answers(2))])
    assert sheet_rows(tmp_path / "out.xlsx")[1:] == [
        ["007", 1.5, datetime(2024, 1, 13), 0.1, None],
        ["8", "NA", None, 0.1, None],
    ]
    assert as_lists(pd.read_parquet(tmp_path / "out.parquet").iloc[:, :3]) == as_lists(table.frame)


def test_each_cell_of_a_workbook_keeps_its_type(tmp_path):
    rows = [
        ["id", "x", "ok"],
        ["007", 1.5, True],
        [12345678901234, "n/a", False],
        ["12", datetime(2024, 1, 5, 10), "?"],
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    write_table(tmp_path / "out.xlsx", [(open_table(tmp_path / "in.xlsx"), answers(3))])
    assert [row[:3] for row in sheet_rows(tmp_path / "out.xlsx")] == rows


def test_no_text_becomes_a_formula_in_a_workbook(load, tmp_path):
    notes = [*FORMULAS, *HARMLESS, "<r><t>x</t></r>", "#REF!"]
    write_table(tmp_path / "out.xlsx", [(with_notes(load, notes), answers(len(notes)))])
    column = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B"]
    assert [(cell.data_type, cell.value.rstrip()) for cell in column] == [("s", note) for note in ["=note", *notes]]


def test_only_formulas_are_disarmed_in_csv(load, tmp_path):
    notes = FORMULAS[:-1] + HARMLESS
    [said] = write_table(tmp_path / "out.csv", [(with_notes(load, notes), answers(len(notes)))])
    assert said.startswith(f"out.csv: {len(FORMULAS)} cells")
    with (tmp_path / "out.csv").open(newline="") as file:
        assert [row[1] for row in csv.reader(file)] == ["'=note", *(f"'{note}" for note in FORMULAS[:-1]), *HARMLESS]


def test_a_clash_of_names_loses_nothing(load, tmp_path):
    write_table(tmp_path / "out.csv", [(load("prediction,prediction_input\n1,2\n"), answers(1))])
    assert (
        tmp_path / "out.csv"
    ).read_text() == "prediction_input_input,prediction_input,prediction,iteration\n1,2,0.1,\n"


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_failure_leaves_the_earlier_file_and_nothing_else(load, save, tmp_path, name):
    def parts():
        yield load("x,y\n1,2\n"), answers(1)
        raise OSError("the disk is full")

    with pytest.raises(OSError, match="full"):
        write_table(save("earlier", name), parts())
    assert (tmp_path / name).read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {name, "table"}


def test_what_cannot_be_written_is_refused(load, tmp_path, monkeypatch):
    monkeypatch.setattr(sheet_writer, "SHEET_ROWS", 2)
    for name, cause in [("out.txt", "no known suffix"), ("out.xlsx", "at most 2 rows")]:
        with pytest.raises(InputError, match=cause):
            write_table(tmp_path / name, [(load("x,y\n1,2\n3,4\n"), answers(2))])
