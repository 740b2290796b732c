import pytest

from ssl_core.errors import InputError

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
