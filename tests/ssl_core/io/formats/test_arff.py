import pandas as pd
import pytest

from ssl_core.errors import InputError
from ssl_core.io import cells

HEADER = """% a comment
@RELATION test
@attribute 'a b' numeric
@attribute kind { 4, 6,
   8}
@attribute note string
@attribute\tclass\t{no,'yes, sir'}
@data
"""


def test_dense_and_sparse_rows_agree(read):
    dense = "1.5, 6, 'it\\'s, ok', 'yes, sir'\n% between\n\n0,4,\"x\",no, {2}\n?,8,y,?\n"
    sparse = "{0 1.5, 1 6, 2 'it\\'s, ok', 3 'yes, sir'}\n{2 x}, {2}\n{0 ?,1 8,2 y,3 ?}"
    table = {
        "a b": [1.5, 0, None],
        "kind": [6, 4, 8],
        "note": ["it's, ok", "x", "y"],
        "class": ["yes, sir", "no", None],
    }
    assert read(HEADER + dense) == read(HEADER + sparse) == table


def test_what_the_header_declares_is_kept(load):
    table = load(HEADER + "1,4,x,no\n")
    assert (table.format, table.target, table.categories) == ("ARFF", "class", ("kind",))


def test_keel(load, as_lists):
    header = "@relation r\n@attribute y real[0, 9]\n@attribute x integer [0,9]\n@inputs x\n@outputs y\n@data\n"
    table = load(header + "1.5, 2\n<null>, 3\n")
    assert (table.format, table.target, as_lists(table.frame)) == ("KEEL", "y", {"y": [1.5, None], "x": [2, 3]})


@pytest.mark.parametrize("row", ["1,4,x", "1,4,x,no,5", "1,4,'x,no", "{9 1}", "{0 1", "{x 1}"])
def test_a_damaged_row_is_named(read, row):
    with pytest.raises(InputError, match=r"(?i)line 10"):
        read(f"{HEADER}1,4,x,no\n{row}\n")


def test_keels_remarks_inputs_and_unlabelled_rows(load, as_lists):
    columns = "@attribute x real\n@attribute serial integer\n@attribute y {a, b, unlabeled}\n"
    table = load(
        f"# made up\n@relation r\n{columns}# checked\n@inputs x\n@outputs y\n@data\n1, 7, a\n# so\n2, 8, unlabeled\n"
    )
    assert as_lists(table.frame) == {"x": [1, 2], "serial": [7, 8], "y": ["a", None]}
    assert table.frame.attrs[cells.NOT_FEATURES] == ("serial", "y")
    assert table.notes == ("Left out as remarks: row 11.",)


@pytest.mark.parametrize(
    ("declared", "cell", "moment"),
    [
        ('"dd-MM-yyyy"', "01-03-2024", "2024-03-01"),
        ("MM/dd/yy % American", "03/01/24", "2024-03-01"),
        ("yyyyMMdd", "20240301", "2024-03-01"),
        ("\"d MMM yyyy 'at' h:mm a\"", "'1 Mar 2024 at 2:30 PM'", "2024-03-01 14:30"),
        ("", "2024-03-01T14:30:00", "2024-03-01 14:30"),
    ],
)
def test_a_declared_date_format_holds(read, declared, cell, moment):
    text = f"@relation r\n@attribute day date {declared}\n@attribute y real\n@data\n{cell},1\n?,2\n"
    assert read(text)["day"] == [pd.Timestamp(moment), None]


def test_a_remark_may_start_anywhere_but_in_a_value(read):
    header = "@relation r % it's\n@attribute k {'a %', b} % {c}\n@attribute y numeric% in mg\n@data % rows\n"
    assert read(header + "'a %',1 % it's 5, or 6\n{0 b, 1 2}% so\n") == {"k": ["a %", "b"], "y": [1, 2]}
    assert read("@attribute x real\n@attribute y real\n@data\n1,2% so, then\n") == {"x": [1], "y": [2]}
    assert read("@attribute k {<5%,>5%}\n@attribute y real\n@data\n<5%,1 % so\n") == {"k": ["<5%"], "y": [1]}
