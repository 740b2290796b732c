import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ssl_core.evaluation.ranking import Ranking, friedman, holm, rank_methods


@given(st.integers(0, 999))
def test_friedmans_test_equals_scipys_with_ties(seed):
    errors = np.random.default_rng(seed).integers(4, size=(8, 4))
    assert friedman(stats.rankdata(errors, axis=1)) == pytest.approx(tuple(stats.friedmanchisquare(*errors.T)))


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
