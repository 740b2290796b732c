import numpy as np
from sklearn.datasets import make_swiss_roll

from ssl_core.regression.graph import GraphRegressor


def test_it_minimises_squared_error_plus_smoothness():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 2)), np.where(np.arange(80) < 10, rng.normal(size=80), np.nan)
    model = GraphRegressor(smoothing=3, trend=False)
    W = model.make_problem(X, y).geometry.graph.weights.toarray()
    expected = np.linalg.solve(np.diag(~np.isnan(y)) + 3 * (np.diag(W.sum(axis=1)) - W), np.nan_to_num(y))
    np.testing.assert_allclose(model.fit(X, y).transduction_[10:], expected[10:], atol=1e-4)
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-4)


def test_unlabeled_rows_unroll_a_spiral():
    X, position = make_swiss_roll(1700, random_state=0)
    y = np.where(np.arange(1500) < 40, position[:1500], np.nan)
    with_u, twin = (GraphRegressor().fit(X[:n], y[:n]).score(X[1500:], position[1500:]) for n in (1500, 40))
    assert 1 - with_u < (1 - twin) / 2


def test_the_trend_carries_on_beyond_the_rows():
    X = np.linspace(0, 1, 50)[:, None]
    model = GraphRegressor().fit(X, np.where(np.arange(50) % 5, np.nan, 2 * X[:, 0]))
    np.testing.assert_allclose(model.predict([[3]]), 6, rtol=0.01)
