import csv
from datetime import datetime

import openpyxl
import pandas as pd
import pytest

from ssl_core.errors import InputError
from ssl_core.io.formats import sheet_writer
from ssl_core.io.reading import open_table
from ssl_core.io.writing import write_table

FORMULAS = ["=1+1", "+1+1", "-2+3", "@SUM(A1)", "-cmd|x!A1", " =A1", "+A1", "{=1+1}"]
HARMLESS = ["-5", "-1e-5", "-ve", "@ann", "-", "+44 20 7946", 'say "a, b"\nc', "http://x.example"]


def answers(n_rows):
    return pd.DataFrame(
        {"prediction": [0.1] * n_rows, "iteration": pd.array([None] * n_rows, "Int64")}, range(7, 7 + n_rows)
    )


def with_notes(load, notes):
    return load(pd.DataFrame({"n": range(len(notes)), "=note": notes}).to_csv(index=False))


def sheet_rows(path):
    return [list(row) for row in openpyxl.load_workbook(path).active.values]


def test_cells_and_headings_come_back_as_typed(load, tmp_path):
    table = load("id; X ;day\n007;1,50;13/01/2024\n8;NA;\n")
    write_table(tmp_path / "out.csv", [(table, answers(2))] * 2)
    rows = '007,"1,50",13/01/2024,0.1,\n8,NA,,0.1,\n'
    assert (tmp_path / "out.csv").read_text() == "id, X ,day,prediction,iteration\n" + rows * 2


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
    notes = [*FORMULAS, *HARMLESS, "<r><t>x</t></r>"]
    write_table(tmp_path / "out.xlsx", [(with_notes(load, notes), answers(len(notes)))])
    column = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B"]
    assert [(cell.data_type, cell.value.rstrip()) for cell in column] == [("s", note) for note in ["=note", *notes]]


def test_only_formulas_are_disarmed_in_csv(load, tmp_path):
    notes = FORMULAS[:-1] + HARMLESS
    write_table(tmp_path / "out.csv", [(with_notes(load, notes), answers(len(notes)))])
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
