from math import nan

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssl_core.io.cells import parse_numbers


@pytest.fixture
def column(read):
    return lambda cells, **options: read("n\tx\n" + "".join(f"1\t{cell}\n" for cell in cells), **options)["x"]


@pytest.mark.parametrize("repeats", [1, 600])  # long columns take other paths
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "-0,5"], [1234.5, -0.5]),
        (["1 234,5", "1\u00a0000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["$1,200.50", "($3.00)", "−4", "5-"], [1200.5, -3, -4, -5]),
        (["12 €", "+1e-3", " 7 ", "１２"], [12, 0.001, 7, 12]),
        (["5%", "12 %", "0"], [0.05, 0.12, 0]),
        (["US$ 4,208.63", "-US$ 1.50", "US$ -2", "7"], [4208.63, -1.5, -2, 7]),
        (["1.234,50 EUR", "- EUR", "(3,00) EUR"], [1234.5, 0, -3]),
        (["CHF 1'234.50", "CHF 5"], [1234.5, 5]),
        (["R1,234.50", "R5.00"], [1234.5, 5]),
        (["Rs. 500", "Rs. 1,20,000"], [500, 120000]),
        ([" $-   ", " $1,266.73 ", " $ (5.00)"], [0, 1266.73, -5]),
        ([" -   ", " 1,266.73 ", " (5.00)"], [0, 1266.73, -5]),
        (["-", "$1,266.73"], [None, 1266.73]),
        (["5 kg", "1,200.5kg", "0", "?"], [5, 1200.5, 0, None]),
        (["-1,5 °C", "20 °C"], [-1.5, 20]),
        (["3 µg/m3", "4.5 µg/m3"], [3, 4.5]),
        (["5 kg", "500 g"], None),
        (["5k", "700", "6k"], None),
        (["3G", "4G"], None),
        (["S01", "S02"], None),
        (["Lot 5", "Lot 6"], None),
        (["8.2*", "7.5#", "~3", "4 (e)", "5.5 p", "c. 1900", "2"], [8.2, 7.5, 3, 4, 5.5, 1900, 2]),
        (["9:30", "18:00:05"], None),
        (["5%", "7"], None),
        (["$5", "€7"], None),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["1.5", "?", "NA", "n/a", "#DIV/0!", "-", "None"], [1.5, *[None] * 6]),
        (["1,5", "n.a."], [1.5, None]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["NA", "None", "EU", "?", "n/a"], ["NA", "None", "EU", None, None]),
        (["007", "12", "."], ["007", "12", "."]),
        (["9007199254740993", "?"], ["9007199254740993", None]),
        (["+441234567890", "+441234567891"], None),
        (["0x1F", "12"], None),
        (["1.5", "<0.05"], None),
        (["1.2.3", "1.2.4"], None),
        (["1.5", "2,5", "1,234"], None),
        (["None", "None"], None),
    ],
)
def test_cells_are_numbers_only_if_all_are_and_nothing_is_lost(column, cells, values, repeats):
    assert column(cells * repeats) == (values or cells) * repeats


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/24",
        "31.01.2024",
        "31-Jan-24",
        "Jan 31, 2024",
        "31st January 2024",
    ],
)
def test_dates_in_the_usual_spellings(column, cell):
    assert column([cell, "?"]) == [pd.Timestamp("2024-01-31"), None]


@pytest.mark.parametrize("cells", [["2024-13-01"], ["2024-02-30"], ["13/01/2024", "01/13/2024"]])
def test_impossible_dates_stay_text(column, cells):
    assert column(cells) == cells


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["43:14:55", "0:08:59", "-1:00:00"], [155_695, 539, -3600]),
        (["3 days 04:00", "1 day, 0:00:01", "2 days"], [273_600, 86_401, 172_800]),
        (["59:10", "1:02:03"], [3550, 3723]),
        (["37:30", "8:00"], [135_000, 28_800]),
        (["1:23.45", "0:59,5"], [83.45, 59.5]),
        (["1h 20m", "45 min", "PT1H5.5S"], [4800, 2700, 3605.5]),
    ],
)
def test_durations(column, cells, seconds):
    assert column([*cells, "NA"]) == [*pd.to_timedelta(seconds, "s").round("us"), None]
    assert parse_numbers(pa.array(cells), ".").tolist() == pytest.approx(seconds)


def test_among_other_cells_only_the_shared_unit_is_read():
    text = pa.array(["5 kg", "6.5 kg", "7 kg", "500 g", "lost"])
    assert parse_numbers(text, ".").tolist() == pytest.approx([5, 6.5, 7, nan, nan], nan_ok=True)


def test_the_users_markers(column):
    assert column(["-200", "-200,0", "1,5", "N.D."], missing=[-200, "n.d."]) == [None, None, 1.5, None]
    assert column(["red", "unknown"], missing="unknown") == ["red", None]


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=20), st.sampled_from(".,"))
def test_floats_are_read_to_the_last_bit(column, numbers, mark):
    assert column([repr(number).replace(".", mark) for number in numbers], decimal=mark) == numbers
