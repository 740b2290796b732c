import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ssl_core.evaluation.ranking import Ranking, holm, rank_methods


def test_the_tests_equal_scipys_with_ties():
    errors = pd.DataFrame(np.random.default_rng(0).integers(9, size=(8, 4)) + np.arange(4))
    ranking = rank_methods(errors)
    assert (ranking.statistic, ranking.p_value) == pytest.approx(tuple(stats.friedmanchisquare(*errors.to_numpy().T)))
    for pair in ranking.pairs.itertuples():
        assert pair.p == pytest.approx(stats.wilcoxon(errors[pair.better], errors[pair.worse]).pvalue)


def test_friedmans_test_of_two_methods_counts_wins_and_losses():
    assert rank_methods(pd.DataFrame({"a": [1] * 8 + [3, 2], "b": 2})).statistic == pytest.approx((8 - 1) ** 2 / 9)


def test_nemenyis_test_separates_ranks_by_the_critical_difference():
    ranking = rank_methods(pd.DataFrame([[1, 2, 3, 4]] * 14, columns=list("abcd")), "nemenyi")
    assert ranking.critical_difference == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 14)), abs=1e-3)
    assert ranking.cliques() == [(0, 1), (1, 2), (2, 3)]


def test_holms_correction_on_paper():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_a_method_that_wins_everywhere_differs_and_two_that_take_turns_do_not():
    turns = np.linspace(0.1, 0.2, 10) * (-1) ** np.arange(10)
    ranking = rank_methods(pd.DataFrame({"b": 2 + turns, "c": 2 - turns, "a": 1.0}))
    assert ranking.mean_ranks.to_dict() == {"a": 1, "b": 2.5, "c": 2.5}
    assert ranking.pairs["holm_p"][0] == pytest.approx(3 * 2 / 2**10)
    assert ranking.pairs["differ"].tolist() == [True, True, False]
    assert ranking.cliques() == [(1, 2)]
    assert ranking.can_be_significant


def test_equal_methods_form_one_clique():
    ranking = rank_methods(pd.DataFrame(1.0, range(3), ["a", "b"]))
    assert (ranking.p_value, ranking.cliques(), ranking.can_be_significant) == (1, [(0, 1)], False)


def test_cliques_overlap_but_never_join_two_that_differ():
    pairs = pd.DataFrame({"better": ["a", "a", "b"], "worse": ["c", "d", "e"], "differ": True})
    assert Ranking(9, pd.Series(range(5), list("abcde")), 0, 0, pairs).cliques() == [(0, 1), (1, 3), (2, 4)]
