import csv
import io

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
        "name,x,y\n-,-,-\n",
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


@pytest.mark.parametrize(
    "top",
    [
        'name,x,y\nYour name,How old are you?,"And your\npet?"\n"{""Id"":1}","{""Id"":2}","{""Id"":3}"\n',
        "name,x,y\nstring,continuous,continuous\nmeta,,class\n",
        "name,x,y\ns,c,c\n,,class\n",
        '"TOA5","Hill","CR6","5120","Std.9","CPU:a.CR6","77","Hourly"\nname,x,y\nID,degC,%\n,Avg,Avg\n',
        "Station,Hill,5120\nname,x,y\nID,degC,%\n,Avg,Avg\n",
        "Source,Latitude,Longitude,Zone\nmodel,51.5,0.1,1\nname,x,y\n",
        "name,x,y\n,1/min,10^3/l\n",
        "# remark\n" * 100 + "name,x,y\n",
    ],
    ids=lambda top: top[:24],
)
def test_rows_around_the_names_are_set_aside_and_named(load, as_lists, top):
    table = load(top + ROWS)
    assert as_lists(table.frame) == {"name": ["a", "b", "c"], "x": [1.5, 2.5, 3.5], "y": [7, None, 9]}
    assert any("Set aside" in note or "begins in row" in note for note in table.notes)
    assert table.rows[0] == len(list(csv.reader(io.StringIO(top)))) + 1


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("age,pet\nHow old are you?,Which pet\n", "{i},{level}"),
        ("age,pet\ncontinuous,discrete\n,class\n", "{i},{level}"),
        ("age,pet\ndiscrete,discrete\n,class\n", "{level}s,{level}"),
        ("age,pet\nstring,discrete\nmeta,class\n", "text number {i},{level}"),
    ],
)
def test_descriptions_are_known_among_words_too(load, top, row):
    rows = [row.format(i=i, level=["cat", "dog"][i % 2]) + "\n" for i in range(12)]
    frame = load(top + "".join(rows)).frame
    assert (len(frame), frame["pet"].nunique()) == (12, 2)


@pytest.mark.parametrize("row", ["ann,,,", "ann,lost,2,cat", "ann,,,cat", "ann,1,2,eel", "ann,lost,lost,cat"])
def test_an_odd_first_row_of_data_stays(read, row):
    rows = "".join(f"n{i},{i},{i}.5,{['cat', 'dog'][i % 2]}\n" for i in range(12))
    assert read(f"name,x,y,pet\n{row}\n{rows}")["name"][0] == "ann"


@pytest.mark.parametrize(
    ("top", "names"),
    [
        (",Before,,After,\nid,x,y,x,y", ["id", "Before x", "Before y", "After x", "After y"]),
        ("id,Before,,After,\n,x,y,x,y", ["id", "Before x", "Before y", "After x", "After y"]),
        ("id,a,a,b,b\n,min,max,min,max", ["id", "a min", "a max", "b min", "b max"]),
        ("id,Age?,Which?,,\n,Response,tea,milk,rum", ["id", "Age?", "tea", "milk", "rum"]),
    ],
)
def test_a_header_of_two_rows_tells_the_columns_apart(read, top, names):
    assert list(read(f"{top}\n1,2,3,4,5\n2,7,1,8,2\n3,5,5,1,1\n")) == names


@pytest.mark.parametrize("n_rows", [6, 400])
@pytest.mark.parametrize(
    "top",
    [
        "Hill (north side)\nLocation 5078E, Lat 51.4, 25m amsl\nAn estimate is marked with a * after the value.\n"
        "Blanks are marked ---.\n  year  mm   tmax   rain\n             degC     mm\n",
        "Means of the month\n  year  mm   tmax   rain\n",
        "# Made by hand, in four words\n# at our hill station\n#\n# year  mm   tmax   rain\n",
        "#year mm tmax rain\n#yr mo degC mm\n",
    ],
    ids=["prose", "title", "remarks", "units"],
)
def test_an_aligned_table_below_prose(read, top, n_rows):
    rows = "".join(f"  {1600 + i}  {i % 12 + 1:2}  {i % 30:3}.5    ---\n" for i in range(n_rows))
    table = read(f"{top}{rows}  2023   1    7.5*  80.5#  Provisional\n  2024   2    8.5   70.5\nSite closed\n")
    assert [name.lstrip("#") for name in table][:4] == ["year", "mm", "tmax", "rain"]
    assert (table["tmax"][-3:-1], table["rain"][-3:]) == ([(n_rows - 1) % 30 + 0.5, 7.5], [None, 80.5, 70.5])
    assert len(table["mm"]) == n_rows + 2


def test_prose_is_no_header(read):
    table = read("Means of the month at our station.\nPlease cite us.\n" + "2023  1.5  7\n2024  2.5  3\n" * 3)
    assert (list(table), len(table["column_1"])) == (["column_1", "column_2", "column_3"], 6)


def test_names_may_look_like_quantities_or_prose(read):
    assert list(read("400 nm,402 nm,mass\n1.5,2,3 kg\n2.5,1,4 kg\n3.5,1,5 kg\n")) == ["400 nm", "402 nm", "mass"]
    assert list(read("the,of,and\n1,0,2\n0,0,1\n")) == ["the", "of", "and"]
    assert list(read("# name x\n1 ann 1.5\n2 bo 2.5\n")) == ["#", "name", "x"]


def test_a_surveys_answers_may_repeat_the_second_row_of_names(read):
    table = read("id,Age?,Which?,\n,Response,Tea,Milk\n1,30,Tea,\n2,41,,Milk\n3,25,Tea,Milk\n")
    assert (list(table), table["Age?"]) == (["id", "Age?", "Tea", "Milk"], [30, 41, 25])
