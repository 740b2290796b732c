import numpy as np

from ssl_core.regression.committee.lesson import Syllabus, deal_folds

X = np.arange(12.0)[:, None]


def test_copies_go_and_replicates_stay():
    syllabus = Syllabus.of(np.vstack([X, X[:2]]), np.append(X, [0.0, 1.5]))
    assert syllabus.y.tolist() == [*range(12), 1.5]


def test_rows_that_are_equal_by_chance_all_stay():
    assert len(Syllabus.of(X % 3, X[:, 0] % 3).y) == 12


def test_ties_at_an_extreme_are_a_limit():
    assert Syllabus.of(X, X[:, 0].clip(min=3)).limits.tolist() == [3, 11 + 8]


def test_every_fold_spans_the_target():
    y = np.random.default_rng(0).permutation(20)
    assert all(sorted(y[deal_folds(y) == fold] // 5) == [0, 1, 2, 3] for fold in range(5))
