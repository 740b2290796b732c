import pandas as pd
import pytest

from ssl_core.errors import InputError


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("x;y\n1.234;2,5\n", 1234),
        ("x;y\n1.234;2.5\n", 1.234),
        ("x\ty\n1,234\t2.5\n", 1234),
        ("x\ty\n1,234\t2,5\n", 1.234),
        ("x\ty\n1,234\t1\n0,500\t1\n", 1.234),
        ('x,y\n"1,234",2\n', 1234),
        ("x;y\n1,234;2\n", 1.234),
        ("x,y\n1.234,2\n", 1.234),
        ("x\ty\n1.234\t2\n", 1.234),
    ],
)
def test_the_rest_of_the_file_settles_a_mark(read, text, value):
    assert read(text)["x"][0] == value


@pytest.mark.parametrize("text", ["x\ty\n1,234\t2\n", "x;y\n1.234;2\n", "x\ty\tz\n1,234\t2.5\t2,5\n"])
def test_a_mark_that_nothing_settles_is_asked_for(read, text):
    with pytest.raises(InputError, match=r"In 'x', 1.234 can be read two ways.*--decimal"):
        read(text)
    assert {read(text, decimal=mark)["x"][0] for mark in ".,"} == {1.234, 1234}


def test_the_order_of_day_and_month_is_never_guessed(load, read):
    text = "day,y\n01/02/2020,1\n03/04/2020,2\n"
    assert read(text)["day"] == ["01/02/2020", "03/04/2020"]
    assert "--day-first" in load(text).notes[-1]
    assert read(text, day_first=True)["day"][0] == pd.Timestamp("2020-02-01")
    assert read(text, day_first=False)["day"][0] == pd.Timestamp("2020-01-02")
    assert read("day,other\n01/02/2020,25/12/2020\n")["day"] == [pd.Timestamp("2020-02-01")]
