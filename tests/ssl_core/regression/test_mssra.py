import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from ssl_core import FewLabelRegressor, ForestRegressor, InputError, M5Regressor, MSSRARegressor, SVRRegressor
from ssl_core.loop import MAX_ITER_REACHED, NO_UNLABELED_ROWS, derive_seed, solve

X, truth = make_friedman1(1200, noise=1.0, random_state=0)
X[900:] = X[600:900]  # duplicate rows tie
y = np.where(np.arange(1200) % 20, np.nan, truth)


def plain_mssra(regressors_of, X, y, T, max_iter):
    """The algorithm as it is written down: every member predicts every unlabelled row."""
    labels, joined = y.copy(), np.where(np.isnan(y), -1, 0)
    k = max(1, int(T * (joined == 0).sum()))
    for iteration in range(max_iter):
        L, U = np.flatnonzero(joined >= 0), np.flatnonzero(joined < 0)
        if not len(U):
            break
        M = np.column_stack([clone(member).fit(X[L], labels[L]).predict(X[U]) for member in regressors_of(iteration)])
        best = np.argsort(M.max(axis=1) - M.min(axis=1), kind="stable")[:k]
        labels[U[best]], joined[U[best]] = M[best].mean(axis=1), iteration + 1
    return labels, joined


def default_members(iteration):
    return [ForestRegressor(random_state=derive_seed(0, iteration, 0)), SVRRegressor(), M5Regressor()]


def assert_same_run(model, labels, joined):
    problem = model.make_problem(X, y)
    state, final = solve(model, problem.geometry, y)
    np.testing.assert_array_equal(state.joined, joined)
    np.testing.assert_allclose(state.labels, labels, rtol=0, atol=1e-9)
    return final


def test_the_default_committee_matches_the_plain_algorithm():
    labels, joined = plain_mssra(default_members, X, y, T=0.1, max_iter=10)
    final = assert_same_run(MSSRARegressor(), labels, joined)
    answers = [member.fit(X[joined >= 0], labels[joined >= 0]).predict(X) for member in default_members(10)]
    np.testing.assert_allclose(final.predict(X), np.mean(answers, axis=0), rtol=0, atol=1e-9)
    assert list(final.members()) == ["forest", "svr", "m5"]


@pytest.mark.parametrize(
    "regressors",
    [
        [Ridge(), KNeighborsRegressor(3)],
        [Ridge(), ExtraTreesRegressor(5, random_state=1)],
        [DecisionTreeRegressor(random_state=0), ForestRegressor(10), M5Regressor(), SVRRegressor("rbf")],
    ],
    ids=["quick", "one quick", "four"],
)
@pytest.mark.parametrize("T", [0.001, 0.5, 8])
def test_any_regressors_match_the_plain_algorithm(regressors, T, monkeypatch):
    monkeypatch.setattr("ssl_core.regression.svr.MAX_LANDMARKS", 50)
    labels, joined = plain_mssra(lambda _: regressors, X, y, T, max_iter=3)
    final = assert_same_run(MSSRARegressor(regressors, Ridge(alpha=5), T, max_iter=3), labels, joined)
    np.testing.assert_allclose(final.predict(X), Ridge(alpha=5).fit(X[joined >= 0], labels[joined >= 0]).predict(X))


@pytest.mark.parametrize(
    ("T", "n_iter", "reason"), [(0.1, 2, MAX_ITER_REACHED), (0.25, 2, NO_UNLABELED_ROWS), (9, 1, NO_UNLABELED_ROWS)]
)
def test_it_says_why_it_stopped(T, n_iter, reason):
    model = MSSRARegressor(T=T, max_iter=2).fit(X[:60], np.where(np.arange(60) < 40, truth[:60], np.nan))
    assert (model.n_iter_, model.stop_reason_) == (n_iter, reason)


def test_a_step_reports_the_widest_range_that_it_accepted():
    problem = MSSRARegressor().make_problem(X, y)
    state, _ = problem.method.step(problem.geometry, problem.start())
    assert state.metrics["accepted_range"] == np.nanmax(state.scores) > 0


def test_settings_name_regressors_by_import_path():
    regressors = ["ssl_core.M5Regressor", {"class": "sklearn.linear_model.Ridge", "params": {"alpha": 3}}]
    model = FewLabelRegressor("mssra", {"regressors": regressors, "max_iter": 1}).fit(X, y)
    assert model.model_.members()["ridge"].estimator.alpha == 3


@pytest.mark.parametrize(
    ("regressors", "message"), [([Ridge()], "at least two"), ([Ridge(), LogisticRegression()], "not a regressor")]
)
def test_a_committee_that_cannot_work_is_refused(regressors, message):
    with pytest.raises(InputError, match=message):
        MSSRARegressor(regressors).fit(X, y)
