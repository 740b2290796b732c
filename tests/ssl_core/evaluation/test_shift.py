import numpy as np
from scipy import sparse

from ssl_core.evaluation.shift import Shift, detect_shift
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import fit_scaling


def shift_of(X, n_labeled=100):
    features, rows = Features.numbers("abcd"), np.arange(X.shape[0])
    return detect_shift(X, features, fit_scaling(X, features), rows[:n_labeled], rows[n_labeled:])


def test_labels_that_were_taken_at_random_seldom_raise_an_alarm():
    tables = np.random.default_rng(0).normal(size=(150, 300, 4)).round(1)
    assert sum(shift_of(X) is not None for X in tables) <= 4


def test_the_columns_that_differ_are_named_the_clearest_first():
    X = np.random.default_rng(0).normal(size=(600, 4))
    X[:100] += [0, 0.8, 0, 2]
    assert shift_of(X) == shift_of(sparse.csr_array(X)) == Shift(("d", "b"))


def test_a_difference_that_no_column_shows_alone_is_found():
    X = np.random.default_rng(0).normal(size=(600, 4))
    X[:100] = X[:100, :1]
    assert shift_of(X) == Shift(())
