import numpy as np
import pandas as pd
import pytest

from ssl_core.errors import InputError
from ssl_core.preprocessing.columns import LeftOut
from ssl_core.preprocessing.selection import type_columns

N = 60
RNG = np.random.default_rng(0)
LABELED = np.arange(N) < 20


def typed(name, values, **kinds):
    frame = pd.DataFrame({"x": RNG.normal(size=N), name: values})
    return type_columns(frame, list(frame), LABELED, kinds).columns[1]


@pytest.mark.parametrize(
    ("name", "values", "kind", "used"),
    [
        ("price", RNG.permutation(10**5)[:N], "number", True),
        ("year", np.arange(1950, 1950 + N), "number", True),
        ("level", [f"{i / 7:.2f}" for i in range(N - 2)] + ["<0.05", "lost"], "number", True),
        ("lead", ["<1,0", ">500", "<1,0", "2,5"] * 15, "number", True),
        ("profit", ["(1,200)", "(3,400)"] * 30, "number", True),
        ("rooms", ["1", "2", "3", "4+"] * 15, "category", True),
        ("region", ["NA", "EU"] * 30, "category", True),
        ("zip", ["01234", "04321"] * 30, "category", True),
        ("store_id", [3, 9, 27] * 20, "category", True),
        ("taken", pd.date_range("2024-01-01", periods=N).strftime("%d/%m/%Y"), "date", True),
        ("taken", ["01/02/2024", "03/04/2024"] * 30, "date", False),
        ("review", [f"a fine film, seen {i} times" for i in range(N)], "text", True),
        ("review", [f"这部电影非常好看{i}" for i in range(N)], "text", True),
        ("GameID", RNG.permutation(10**5)[:N], "identifier", False),
        ("sample", [f"S-{i}" for i in range(N)], "identifier", False),
        ("n", np.arange(N), "identifier", False),
        ("lab", ["A", "a "] * 30, "category", True),
        ("lab", ["A", "A "] * 30, "category", False),
        ("one", np.ones(N), "number", False),
    ],
)
def test_each_kind_is_recognised(name, values, kind, used):
    column = typed(name, values)
    assert (column.kind, column.used) == (kind, used)


@pytest.mark.parametrize("values", [RNG.normal(size=N), ["ann", "bob"] * 30])
def test_a_column_that_is_filled_only_with_the_target_is_left_out(values):
    column = typed("measured", pd.Series(values).where(LABELED))
    assert not column.used
    assert column.left_out == LeftOut.LABELED_ONLY


def test_a_counter_can_be_settled_as_a_number_unless_the_user_says_otherwise():
    frame = pd.DataFrame({"x": RNG.normal(size=N), "n": np.arange(N)})
    settled = {"n": ("number", "the target drifts along it")}
    assert typed("n", np.arange(N)).left_out == LeftOut.COUNTER
    assert type_columns(frame, list(frame), LABELED, None, settled).columns[1].reason == "the target drifts along it"
    assert not type_columns(frame, list(frame), LABELED, {"n": "identifier"}, settled).columns[1].used


def test_the_user_overrules_the_guess():
    assert typed("n", np.arange(N), N="number").used
    assert not typed("mass", RNG.normal(size=N), mass="identifier").used
    with pytest.raises(InputError, match="Did you mean 'category'"):
        typed("n", np.arange(N), n="categorical")
