import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVR

from ssl_core import FewLabelRegressor
from ssl_core.base import NOTHING_ASKED
from ssl_core.evaluation.folds import FoldMaker
from ssl_core.evaluation.learning_curve import forecast_error
from ssl_core.preprocessing.scaling import fit_scaling

X, SMOOTH = make_friedman1(2000, 6, noise=1.5, random_state=0)
NOISE = np.random.default_rng(0).normal(size=2000)


def forecast(X, y, n_labels, model, folds=NOTHING_ASKED):
    problem = FewLabelRegressor("svr").make_problem(X, np.where(np.arange(len(y)) < n_labels, y, np.nan), folds=folds)
    losses = (cross_val_predict(model, X[:n_labels], y[:n_labels]) - y[:n_labels]) ** 2
    scaling = fit_scaling(problem.geometry.X, problem.geometry.features)
    return forecast_error(problem, scaling, losses, float(np.sqrt(losses.mean())))


@pytest.mark.parametrize(("y", "model"), [(SMOOTH, SVR(C=30, gamma=0.7)), (NOISE, SVR(C=0.1))])
def test_the_forecast_meets_the_error_with_twice_the_labels(y, model):
    misses = []
    for start in range(0, 1500, 150):
        rows, labels = np.roll(X, -start, axis=0), np.roll(y, -start)
        if found := forecast(rows, labels, 150, model):
            answers = model.fit(rows[:300], labels[:300]).predict(rows[300:])
            misses.append(found["error"] / np.sqrt(np.mean((answers - labels[300:]) ** 2)) - 1)
            assert (found["more_labels"], found["exponent"] > 0.1) == (150, y is SMOOTH)
    assert len(misses) >= 8
    assert np.mean(np.abs(misses) < 0.15) >= 0.8, misses


def test_there_is_none_where_it_cannot_be_told():
    model, one_wild_label = SVR(C=30, gamma=0.7), np.r_[200, SMOOTH[1:]]
    assert forecast(X, SMOOTH, 20, model) is None
    assert forecast(X, one_wild_label, 150, model) is None
    assert forecast(X, SMOOTH, 150, SVR(C=0.01)) is None
    assert forecast(X, SMOOTH, 150, model, FoldMaker(times=np.arange(len(X)))) is None
