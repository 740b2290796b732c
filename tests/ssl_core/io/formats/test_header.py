import pytest

from ssl_core.errors import InputError

ROWS = "a,1.5,7\nb,2.5,\nc,3.5,9\n"


@pytest.mark.parametrize(
    "top",
    [
        "Assays of March\n\nname,x,y\n",
        "Assays of March,,\n,,\nname,x,y\n",
        "Assays, March, second lab\nname,x,y\n",
        "Operator:,Ann\nDate:,2024-03-01\nRows:,3\nname,x,y\n",
        "Operator,Ann,\nRows,3,\n\nname,x,y\n",
        "# made by a script, version 2, in March\n# name,x\nname,x,y\n",
        "Project,Alpha,2\n\nname,x,y\n",
        "name,x,y\n,(mg),(%)\n",
        "name,x,y\n,mg/l,kg\n",
        "name,x,y\n-,-,kg\n",
        ",Measured,\nname,x,y\n",
        "name,Measured,\n,x,y\n",
        " name ,x\u00a0,y\n",
        "# name,x,y\n",
    ],
)
def test_the_header_is_found_among_titles_groups_and_units(read, top):
    assert read(top + ROWS) == {"name": ["a", "b", "c"], "x": [1.5, 2.5, 3.5], "y": [7, None, 9]}


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "1,2,3\n4,5,7\n2,2,1\n",
        "?,2.5,a\n1,3.5,b\n2,1.5,a\n",
        "<0.05,2.5\n1.5,3.5\n2.5,1.5\n",
        "red,round,yes\nred,long,no\nblue,round,yes\nred,round,yes\n",
        "".join(f"{word * 30},{label}\n" for word, label in [("fine ", ""), ("poor ", "neg"), ("good ", "pos")]),
        "1.5,\n2.5,7\n0.5,9\n",
        "1.5,2.5,cat\n3.5,1.5,\n2.5,0.5,\n",
    ],
)
def test_no_row_is_lost_where_there_is_no_header(load, text):
    table = load(text)
    assert len(table.frame) == text.count("\n")
    assert table.frame.columns[0] == "column_1"


@pytest.mark.parametrize(
    "header", ["id,400,402,404,y", "0,1,2,3,4", "400,402,404,406,408", "2019,2020,2021,2022,2023", "1,2,3,4,y"]
)
def test_numbers_can_be_names(read, header):
    assert list(read(f"{header}\n1,0.5,0.7,0.2,3\n2,0.1,0.4,0.3,\n3,0.9,0.2,0.6,5\n")) == header.split(",")


def test_a_table_of_words_has_a_header(read):
    assert list(read("text,label\ngood film,pos\nbad film,\nfine film,pos\n")) == ["text", "label"]


def test_details_above_a_table_of_words(read):
    assert list(read("Exported by,Ann\nDay,today\n\ntext,label\ngood,pos\nbad,neg\nfine,pos\n")) == ["text", "label"]
    assert len(read("text,label\ngood,pos\n\nbad,neg\nfine,pos\nnice,pos\n")["text"]) == 4


def test_a_word_in_the_first_row_of_data_is_no_unit(read):
    assert read("name,y\na,pending\nb,1.5\nc,2.5\n")["y"] == ["pending", "1.5", "2.5"]
    assert read("name,x,y\nz,ND,bdl\n" + ROWS)["name"] == ["z", "a", "b", "c"]


def test_repeated_and_blank_names_lose_no_column(load):
    table = load(",x,x,x_2\n0,1.5,2,3\n1,4.5,5,6\n")
    assert list(table.frame) == ["column_1", "x", "x_3", "x_2"]
    assert any("2 columns are headed 'x'" in note for note in table.notes)


def test_r_writes_no_name_over_the_row_names(read):
    assert read('"x","y"\n"1",1.5,7\n"2",2.5,8\n') == {"column_1": [1, 2], "x": [1.5, 2.5], "y": [7, 8]}


def test_the_user_has_the_last_word(read):
    assert read("5,3\n1,2\n", header=1) == {"5": [1], "3": [2]}
    assert read("a,b\nc,d\n", header=0) == {"column_1": ["a", "c"], "column_2": ["b", "d"]}
    with pytest.raises(InputError, match="Row 9 holds no column names"):
        read("a,b\n1,2\n", header=9)
