import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssl_core import InputError
from ssl_core.classification.views import bisect, choose_views
from ssl_core.preprocessing.features import Features


def numbers(n_features):
    return Features.numbers(f"x{i}" for i in range(n_features))


def as_lists(views):
    return sorted(view.tolist() for view in views.columns)


def test_features_that_depend_on_each_other_stay_together():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 2))[:, [0, 1, 1, 0, 1, 0]] + 0.5 * rng.normal(size=(500, 6))
    views = choose_views(X * [1, 1e6, 1, 1e-6, 1, 1], numbers(6), None, "independent", 0)
    assert as_lists(views) == [[0, 3, 5], [1, 2, 4]]
    assert "as little as possible" in views.origin


def test_a_random_split_follows_its_seed():
    X = np.zeros((5, 20))
    first, again, other = (choose_views(X, numbers(20), None, "random", seed) for seed in (1, 1, 2))
    assert as_lists(first) == as_lists(again) != as_lists(other)
    assert "at random" in first.origin


def test_two_texts_are_the_views_and_share_the_other_columns():
    features = Features(tuple("uvwxyz"), ("age", "size", "a", "a", "b", "b"), ("number",) * 2 + ("word",) * 4)
    views = choose_views(np.random.default_rng(0).random((30, 6)), features, None, "independent", 0)
    assert as_lists(views) == [[0, 2, 3], [1, 4, 5]]


def test_the_levels_of_a_category_stay_together():
    features = Features(tuple("wxyz"), ("age", "site", "site", "site"), ("number",) + ("indicator",) * 3)
    views = choose_views(np.random.default_rng(0).random((30, 4)), features, None, "independent", 0)
    assert as_lists(views) == [[0], [1, 2, 3]]


@pytest.mark.parametrize(
    ("views", "message"),
    [([[0]], "exactly two"), ([[0], []], "no feature"), ([[0], [3]], "from 0 to 2"), ([["x0"], [1]], "column names")],
)
def test_bad_views(views, message):
    with pytest.raises(InputError, match=message):
        choose_views(np.eye(3), numbers(3), views, "independent", 0)


@given(st.integers(2, 12), st.integers(0, 1000))
def test_a_bisection_is_even_and_lighter_than_the_average_one(n_nodes, seed):
    dependence = np.random.default_rng(seed).random((n_nodes, n_nodes))
    dependence += dependence.T
    half = bisect(dependence)
    assert half.sum() in (n_nodes // 2, n_nodes - n_nodes // 2)
    assert dependence[np.ix_(half, ~half)].mean() <= dependence[~np.eye(n_nodes, dtype=bool)].mean() + 1e-9
