import pytest

TABLE = {"name": ["ann", "bob", "cy"], "x": [1.5, 2.5, 3.0], "y": [7, None, 9]}


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y\nann,1.5,7\nbob,2.5,\ncy,3,9",
        "name,x,y\r\nann,1.5,7\r\nbob,2.5,\r\ncy,3,9\r\n\x1a",
        "name,x,y\rann,1.5,7\rbob,2.5,\rcy,3,9\r",
        "name,x,y\r\r\nann,1.5,7\r\r\nbob,2.5,\r\r\ncy,3,9\r\r\n",
        "name;x;y\nann;1,5;7\nbob;2,5;\ncy;3;9\n",
        "sep=;\nname;x;y\nann;1,5;7\nbob;2,5;\ncy;3;9\n",
        'name,x,y\nann,"1,5",7\nbob,"2,5",\ncy,3,9\n',
        "name\tx\ty\nann\t1,5\t7\nbob\t2,5\t\ncy\t3\t9\n",
        "name|x|y\nann|1.5|7\nbob|2.5|\ncy|3|9\n",
        "| name | x | y |\n|---|---|---|\n| ann | 1.5 | 7 |\n| bob | 2.5 | |\n| cy | 3 | 9 |\n",
        '"name", "x", "y"\n"ann", 1.5, 7\n"bob", 2.5, \n"cy", 3, 9\n',
        "'name','x','y'\n'ann',1.5,7\n'bob',2.5,?\n'cy',3,9\n",
        "name x y\nann 1.5 7\nbob 2.5 \ncy 3 9\n",
        "name x y\nann 1,5 7\nbob 2,5 NA\ncy 3 9\n",
        " name    x  y\n  ann  1.5  7\n  bob  2.5\n   cy    3  9\n",
        '"name" "x" "y"\n"ann" 1.5 7\n"bob" 2.5 NA\n"cy" 3 9\n',
    ],
)
def test_every_dialect_gives_the_same_table(read, text):
    assert read(text) == TABLE


def test_decimal_commas_are_not_separators_where_there_is_no_header(read):
    assert read("1,5;2,5\n3,5;4,5\n") == {"column_1": [1.5, 3.5], "column_2": [2.5, 4.5]}


def test_other_separators_may_be_in_the_text(read):
    assert read("tags,y\na;b;c,1\nd;e;f,2\ng;h;i,3\n")["tags"] == ["a;b;c", "d;e;f", "g;h;i"]
    assert read("text\ty\none, two, three\t1\nfour, five, six\t2\n")["y"] == [1, 2]


def test_a_blank_in_aligned_text_stays_in_its_column(read):
    rows = ["a      b    c", "1.5  2.5  3.5", "4.5       6.5", "7.5  8.5  9.5", "1.0  2.0  3.0"]
    assert read("\n".join(rows))["b"] == [2.5, None, 8.5, 2.0]


def test_aligned_cells_may_hold_a_space(read):
    table = read("sepal length  site\n5.1           New York\n4.9           Rome\n4.7           Rome\n")
    assert table == {"sepal length": [5.1, 4.9, 4.7], "site": ["New York", "Rome", "Rome"]}


def test_between_tabs_a_stray_quote_is_text(read):
    assert read('a\ty\n"Hi" he said\t1\n"so\t2\nok\t3\n')["a"] == ['"Hi" he said', '"so', "ok"]


def test_a_backslash_may_escape_quotes(read):
    assert read('a,b\n"say \\"hi, you\\"",1\n"x",2\n')["a"] == ['say "hi, you"', "x"]
    assert read('a,b\n"C:\\data\\",1\n"x",2\n')["a"] == ["C:\\data\\", "x"]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("x\n1,5\n2,5\n3\n", [1.5, 2.5, 3]),
        ("x\nthe cat sat\nthe dog ran\n", ["the cat sat", "the dog ran"]),
        ('x\n"one, two"\n"three, four"\n', ["one, two", "three, four"]),
        ("x\n2024-01-05 10:00\n", None),
    ],
)
def test_a_single_column_stays_one(read, text, cells):
    table = read(text)
    assert list(table) == ["x"]
    assert cells is None or table["x"] == cells
