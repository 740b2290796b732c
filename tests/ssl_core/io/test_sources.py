import io
from functools import partial

import pandas as pd
import polars as pl
import pytest

from ssl_core.errors import InputError
from ssl_core.io import cells
from ssl_core.io.copies import load_table, save_table
from ssl_core.io.options import ReadOptions
from ssl_core.io.sources import open_data
from ssl_core.io.writing import joined, write_table

read_excel = partial(pd.read_excel, engine="openpyxl")


@pytest.fixture
def stack(save):
    return lambda *parts: open_data(
        [save(part, f"{name}.csv") for name, part in zip("abc", parts, strict=False)], ReadOptions()
    )


@pytest.fixture
def join(save):
    def join(data, labels, id=("id",), **more):
        return open_data(save(data, "x.csv"), ReadOptions(), labels=save(labels, "lab.csv"), id=id, **more)

    return join


def workbook(columns):
    pd.DataFrame(columns).to_excel(file := io.BytesIO(), index=False, engine="openpyxl")
    return file.getvalue()


def zeros(table):
    return pd.DataFrame({"prediction": [0.5] * len(table.frame)})


def test_files_are_stacked_by_name_and_each_row_keeps_its_file(stack, as_lists, tmp_path):
    table = stack("Site name,x,y\na,1.5,7\nb,2.5,8\n", "Title\n\nX;site_name\n3,5;c\n")
    assert as_lists(table.frame) == {"Site name": ["a", "b", "c"], "x": [1.5, 2.5, 3.5], "y": [7, 8, None]}
    assert table.row_names([0, 2]) == ["2 of a.csv", "4 of b.csv"]
    assert "b.csv lacks 'y'" in table.notes[-1]
    for suffix, read in [("csv", pd.read_csv), ("xlsx", read_excel), ("parquet", pd.read_parquet)]:
        write_table(path := tmp_path / f"out.{suffix}", [(table, zeros(table))])
        assert list(read(path)) == list(joined(table, zeros(table)))
        assert read(path)["source_file"].tolist() == ["a.csv", "a.csv", "b.csv"]
        assert open_data(path, ReadOptions()).frame["x"].tolist() == [1.5, 2.5, 3.5]


def test_a_column_is_read_alike_in_every_file(stack, as_lists):
    day = pd.Timestamp("2024-02-01")
    first = "code,day,x,big\n007,13/02/2024,1.234,9007199254740993\n"
    table = stack(first, "code,day,x\n12,01/02/2024,NA\n", workbook({"code": [5], "day": [day], "x": [2]}))
    assert as_lists(table.frame) == {
        "code": ["007", "12", "5"],
        "day": [pd.Timestamp("2024-02-13"), day, day],
        "x": [1.234, None, 2],
        "big": ["9007199254740993", None, None],
    }


def test_a_decimal_mark_is_settled_only_by_a_file_that_is_saved_alike(stack):
    assert stack("x;y\n1.234;1\n", "x;y\n2,5;1\n").frame["x"].tolist() == [1234, 2.5]
    assert stack("x,y\n1.234,1\n", "x;y\n2,5;1\n").frame["x"].tolist() == [1.234, 2.5]


def test_files_of_two_countries_are_written_as_one(stack, tmp_path):
    table = stack("x;day\n1,5;13/01/2024\n", 'x,day\n1.234,01/14/2024\n"1,200.5",01/02/2024\nn.a.,\n')
    write_table(tmp_path / "out.csv", [(table, zeros(table))])
    pd.testing.assert_frame_equal(open_data(tmp_path / "out.csv", ReadOptions()).frame[["x", "day"]], table.frame)


def test_a_feature_that_libsvm_leaves_out_is_zero(stack):
    assert stack("1 1:2\n", "2 1:3 2:4\n").frame["feature_2"].tolist() == [0, 4]


def test_frames_are_stacked_as_their_own_kind():
    parts = [{"x": ["1,5"], "y": [1.0]}, {"x": ["2,5"]}]
    table = open_data([pd.DataFrame(part, index=["a"]) for part in parts], ReadOptions())
    assert joined(table, zeros(table))["x"].to_dict() == {"a": "2,5"}
    table = open_data(list(map(pl.DataFrame, parts)), ReadOptions())
    assert joined(table, zeros(table))["y"].to_list() == [1, None]


def test_labels_are_joined_by_keys_as_people_type_them(join, as_lists):
    table = join(
        "id,x\n007,1\nS-01 a,2\n9,3\n,4\n7,5\n8,6\n", workbook({"ID": ["s-1A ", "007", 8.0, 10, None], "y": range(5)})
    )
    assert as_lists(table.frame)["y"] == [1, 0, None, None, None, 2]
    assert (table.target, table.frame.attrs[cells.NOT_FEATURES]) == ("y", ("y",))
    assert table.notes[-3:] == (
        "lab.csv matches 3 of the 6 rows of x.csv.",
        "Keys of lab.csv that match no row, and are not used (1): '10'.",
        "lab.csv has no key in row 6, which is not used.",
    )


def test_repeated_keys_are_reported_and_a_dispute_picks_nothing(join, as_lists):
    table = join("id,x\na,1\nb,2\nc,3\nc,4\n", "id,y\na,1.5\nA,1.50\nb,2\nb,3\nc,\nc,4\n")
    assert as_lists(table.frame)["y"] == [1.5, None, 4, 4]
    notes = " ".join(table.notes)
    assert "repeated in lab.csv (3): 'A', 'b', 'c'" in notes
    assert "repeated in x.csv, where each row gets the label (1): 'c'" in notes
    assert "more than one 'y' for 'b'" in notes


def test_a_key_may_span_columns_and_hold_a_date(join):
    table = join("site,day\na,2024-01-31\na,2024-02-01\n", "day,site,y\n1.2.2024,A,5\n", ["site", "day"])
    assert table.frame["y"].fillna(0).tolist() == [0, 5]


def test_labels_fill_only_the_blanks_of_the_target(join, as_lists, tmp_path):
    table = join("id,note,y\n1,,1.50\n2,a,2\n3,,\n", "id,note,Y\n1,ok,1.5\n2,ok,9\n3,ok,3\n", targets=["y"])
    assert as_lists(table.frame) == {"id": [1, 2, 3], "note": [None, "a", None], "y": [1.5, 2, 3]}
    assert "disagree on 'y' in row 3 of x.csv" in table.notes[-1]
    write_table(tmp_path / "out.csv", [(table, zeros(table))])
    assert (tmp_path / "out.csv").read_text() == "id,note,y,prediction\n1,,1.50,0.5\n2,a,2,0.5\n3,,3,0.5\n"


def test_joined_labels_come_back_in_a_workbook_and_in_a_frame(join, tmp_path):
    table = join(workbook({"id": [1, 2], "x": [3.5, 4.5]}), "id;y\n2;1,5\n")
    write_table(tmp_path / "out.xlsx", [(table, zeros(table))])
    assert read_excel(tmp_path / "out.xlsx").iloc[1].to_dict() == {"id": 2, "x": 4.5, "y": 1.5, "prediction": 0.5}
    table = open_data(
        pl.DataFrame({"id": [1, 2]}), ReadOptions(), labels=pd.DataFrame({"id": [2], "y": ["a"]}), id="id"
    )
    assert joined(table, zeros(table)).rows() == [(1, None, 0.5), (2, "a", 0.5)]


def test_mistakes_are_explained(stack, join, save):
    for call, cause in [
        (lambda: stack("a,b\n1,2\n", "c,d\n1,2\n"), "none of the columns"),
        (lambda: join("id,x\n1,2\n", "id,y\n1,2\n", ()), "--id"),
        (lambda: join("id,x\n1,2\n", "key,y\n1,2\n"), "no column of lab.csv called 'id'"),
        (lambda: join("id,x\n1,2\n", "id,y\n5,2\n"), "No key of lab.csv is in x.csv: they are '5'"),
        (lambda: open_data(save("a,b\n1,2\n"), ReadOptions(), query="SELECT 1"), "URL"),
        (lambda: open_data([[1, 2]], ReadOptions()), "of type list"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()


def test_a_saved_table_reads_back_equal(stack, join, tmp_path):
    frame = pd.DataFrame({"v": [[1.5, 2.0], None], "ok": [True, None], "c": pd.Categorical(["a", "b"]), "m": [1, "x"]})
    for table in [
        stack("a;day\n1,5;13/01/2024\n", workbook({"a": [2], "b": ["x"]})),
        join(workbook({"id": [1, 2], "x": ["a", 4.5]}), "id,y\n2,1.5\n"),
        open_data(frame, ReadOptions()),
    ]:
        save_table(table, tmp_path / "copy")
        copy = load_table(tmp_path / "copy")
        pd.testing.assert_frame_equal(copy.frame, table.frame)
        assert [block.cells for block in copy.blocks] == [block.cells for block in table.blocks]
        assert (copy.frame.attrs, copy.row_names([1])) == (table.frame.attrs, table.row_names([1]))
        for fact in ("fingerprint", "notes", "headings", "name", "format", "target", "categories", "style", "sheet"):
            assert getattr(copy, fact) == getattr(table, fact)


def test_units_that_differ_between_files_are_never_mixed(stack, join):
    stacked = stack("x,weight\n1,5 kg\n2,6 kg\n3,7 kg\n", "x,Weight\n4,5000 g\n5,6000 g\n6,7000 g\n")
    assert stacked.frame["weight"].tolist()[2:4] == ["7 kg", "5000 g"]
    with pytest.raises(InputError, match="kg"):
        join("id,x,y\n1,1,5 kg\n2,2,6 kg\n3,3,\n4,5,\n", "id,y\n3,5000 g\n4,7000 g\n", targets=["y"])
