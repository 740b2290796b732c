import numpy as np
import pandas as pd
import pytest

from ssl_core.evaluation.comparison import compare_methods


def cells(*rows):
    table = pd.DataFrame(rows, columns=["dataset", "method", "seed", "error", "labels_only_error"])
    return table.assign(ratio=0.1, fold=None)


def test_wins_ties_and_losses_and_the_worst():
    rows = [("p", "m", 0, 8, 10), ("q", "m", 0, 10.05, 10), ("r", "m", 0, 12, 10), ("s", "m", 0, 0, 0)]
    comparison = compare_methods(cells(*rows), "regression")
    assert comparison.twins.loc["m"].tolist() == [1, 2, 1, pytest.approx(-0.0025), 0.2, "r", 0.1]
    assert comparison.ranking is None


def test_a_split_on_which_one_method_failed_counts_for_none():
    rows = [("p", "a", 0, 1, 1), ("p", "b", 0, 2, 2), ("p", "a", 1, 99, 99), ("p", "b", 1, np.nan, np.nan)]
    comparison = compare_methods(cells(*rows, ("p", "never", 0, np.nan, np.nan)), "regression")
    assert comparison.errors.to_dict("index") == {"p": {"a": 1, "b": 2}}
    assert comparison.n_incomplete == 1


def test_the_unit_of_a_target_does_not_change_the_tests():
    errors = np.random.default_rng(0).uniform(1, 2, (8, 3))
    tables = [
        cells(*((f"d{i}", f"m{j}", 0, error * units[i], 1) for (i, j), error in np.ndenumerate(errors)))
        for units in (np.ones(8), 10.0 ** np.arange(8))
    ]
    pd.testing.assert_frame_equal(*(compare_methods(table, "regression").ranking.pairs for table in tables))


def test_ranks_and_wins_against_the_baseline_are_for_each_ratio():
    few = cells(*((name, method, 0, error, 1) for name in "pq" for method, error in {"a": 1, "b": 2}.items()))
    many = few.assign(ratio=0.5, error=[3, 2, 2.01, 2])
    comparison = compare_methods(pd.concat([few, many]), "regression", baseline="b")
    assert comparison.wins.T.to_dict("list") == {(0.1, "a"): [2, 0, 0], (0.5, "a"): [0, 1, 1]}
    assert {ratio: ranking.mean_ranks["a"] for ratio, ranking in comparison.rankings.items()} == {0.1: 1, 0.5: 2}
