import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor

from ssl_core import ForestRegressor

X, y = make_friedman1(600, noise=0.5, random_state=0)


def test_it_predicts_what_scikit_learns_forest_does():
    ours = ForestRegressor().fit(X[:200], y[:200]).predict(X[200:])
    theirs = RandomForestRegressor(max_features=4, random_state=0).fit(X[:200], y[:200]).predict(X[200:])
    assert np.std(ours - theirs) < 0.1 * y.std()


def test_the_seed_and_not_the_targets_unit_decides_the_trees():
    first = ForestRegressor().fit(X[:200], y[:200]).predict(X)
    np.testing.assert_allclose(ForestRegressor().fit(X[:200], y[:200] * 1e-7).predict(X), first * 1e-7)
    assert not np.allclose(ForestRegressor(random_state=1).fit(X[:200], y[:200]).predict(X), first)
