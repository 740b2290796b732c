import pytest

from ssl_core.errors import InputError

TOP = "site,x,y\nnorth,1.5,7\nsouth,2.5,\nnorth,3.5,9\nsouth,4.5,2\n"


@pytest.mark.parametrize(
    "foot",
    [
        "Total,12,18\n",
        "\nGrand Total:,12,18\n",
        ",12,18\n",
        "Mean,3,6\nMin,1.5,2\nSD,1.29,3.61\n",
        "Subtotal south,7,2\n",
        "Source: the lab's notebook\n",
        "Note: a, b, c and d, e\n",
        "\nChecked by Ann\nand by Bob\n",
        "(4 rows)\n",
        "# the end\n",
        "site,x,y\n",
        ",,\n , ,\n",
    ],
)
def test_what_is_not_data_is_left_out(read, foot):
    assert read(TOP + foot) == read(TOP)


@pytest.mark.parametrize(
    "row", ["Max,9.5,1\n", "average,8.5,1\n", "east,,\n", ",5.5,1\n", "#7,5.5,\n", "Total Oil,1,2\n"]
)
def test_a_last_row_of_data_stays(read, row):
    assert len(read(TOP + row)["x"]) == 5


def test_a_second_table_is_not_mixed_in(read):
    with pytest.raises(InputError, match="second table seems to begin in row 7"):
        read(TOP + "\nlab,low,high\nfirst,1,2\n")


def test_total_may_be_a_category(read):
    assert read("loss,x\ntotal,1\npartial,2\ntotal,3\n")["x"] == [1, 2, 3]


def test_unlabelled_texts_are_no_footnotes(read):
    assert len(read("text,label\nfine,pos\n#great day,\nNote: awful,\n* so so,\n")["text"]) == 4


def test_the_notes_name_the_rows_left_out(load):
    assert "rows 6, 8" in load(TOP + "site,x,y\neast,1,1\nTotal,13,19\n").notes[-1]


@pytest.mark.parametrize("row", ["# a, b, c, d", "#so", "Subtotal,1,2", "---,---,---", "```"])
def test_no_row_is_left_out_in_silence(load, row):
    assert "row 6." in load(f"{TOP}{row}\neast,1,1\n").notes[-1]


def test_a_person_named_max_is_no_statistic(read):
    assert (
        "Max" in read("name,member,age,score\nAnn,1,34,2.5\nBob,0,51,3.1\nCy,1,28,\nEva,0,45,4.2\nMax,1,30,\n")["name"]
    )
