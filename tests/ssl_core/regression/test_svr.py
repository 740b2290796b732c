import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVR

from ssl_core import SVRRegressor


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("settings", [{"C": 1.0, "epsilon": 0.001}, {"C": 0.05, "epsilon": 0.1}], ids=str)
@pytest.mark.parametrize("shape", [(151, 6), (31, 80)], ids=["tall", "wide"])
def test_it_solves_libsvms_problem_on_scaled_data(kernel, settings, shape):
    X, y = make_friedman1(*shape, noise=1.0, random_state=0)
    X, y = X * np.logspace(-3, 3, shape[1]) + 50, y**2  # a skewed target would show a penalised bias
    ours = SVRRegressor(kernel, gamma=0.3, **settings).fit(X, y).predict(X)
    reference = SVR(kernel=kernel, gamma=0.3, tol=1e-6, **settings).fit(minmax_scale(X), minmax_scale(y))
    np.testing.assert_allclose((ours - y.min()) / np.ptp(y), reference.predict(minmax_scale(X)), atol=0.01)


def test_landmarks_stand_in_for_many_labels(monkeypatch):
    monkeypatch.setattr("ssl_core.regression.svr.MAX_LANDMARKS", 40)
    X = np.random.default_rng(0).uniform(-2, 2, (500, 2))
    model = SVRRegressor("rbf").fit(X, np.sin(X[:, 0]) * X[:, 1])
    assert len(model.model_.steps[-1].landmarks) == 40
    assert model.score(X, np.sin(X[:, 0]) * X[:, 1]) > 0.99
