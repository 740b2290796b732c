import numpy as np
import pytest
from sklearn.datasets import make_friedman1

from ssl_core import AutoRegressor, FewLabelRegressor, MSSRARegressor
from ssl_core.loop import NO_UNLABELED_ROWS
from ssl_core.regression import auto
from ssl_core.utils import parallel


def blank(truth, n_labels):
    return np.where(np.arange(len(truth)) < n_labels, truth, np.nan)


def errors(X, truth, n_labels):
    """The fit on all rows, its RMSE on the unlabelled ones, and its twin's."""
    model, twin = AutoRegressor().fit(X, blank(truth, n_labels)), AutoRegressor().fit(X[:n_labels], truth[:n_labels])
    return model, *(np.sqrt(np.mean((each.predict(X) - truth)[n_labels:] ** 2)) for each in (model, twin))


def account(model):
    return model.model_.describe(model.features_)["Use of the unlabelled rows"]


def test_it_beats_mssra():
    X, truth = make_friedman1(400, noise=0.5, random_state=0)
    ours, theirs = (cls().fit(X, blank(truth, 80)).transduction_ - truth for cls in (AutoRegressor, MSSRARegressor))
    assert np.linalg.norm(ours) < 0.6 * np.linalg.norm(theirs)


def test_unlabeled_rows_help_where_they_show_clusters():
    random = np.random.default_rng(0)
    cluster = random.integers(10, size=600)
    X, truth = random.normal(random.normal(0, 1.2, (10, 20))[cluster]), random.normal(size=10)[cluster]
    model, error, twin_error = errors(X, truth, 40)
    assert error < 0.7 * twin_error
    members = model.model_.describe(model.features_)["Members and their weights"]
    assert members["member"][0] == "process on the manifold"
    assert members["weight"].sum() == pytest.approx(1, abs=0.01)
    assert "also learn from unlabelled rows have" in account(model)


def test_shifted_unlabeled_rows_are_not_learnt_from():
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 5))
    X[60:, :3] += 2.5
    truth = X[:, 0] + np.sin(X[:, 1]) + random.normal(0, 0.2, 500)
    model = AutoRegressor().fit(X, blank(truth, 60))
    assert "lie far from the labelled ones" in account(model)
    assert np.linalg.norm((model.transduction_ - truth)[60:]) < np.linalg.norm(truth[60:] - truth[:60].mean()) / 2


def test_it_stays_with_labels_only_where_nothing_beats_them_and_says_so():
    X = np.random.default_rng(0).uniform(-1, 1, (200, 3))
    model, error, twin_error = errors(X, np.sin(3 * X[:, 0]), 40)
    assert account(model).startswith("All the weight is on labels only: no model")
    assert error == twin_error


def test_a_straight_line_goes_on_beyond_the_labels():
    X = np.random.default_rng(0).uniform(-1, 1, (30, 2))
    np.testing.assert_allclose(AutoRegressor().fit(X, X @ [1, 2]).predict([[2, 2], [-6, -6]]), [6, -18], rtol=0.01)


def test_more_features_than_labels():
    random = np.random.default_rng(0)
    factors = random.normal(size=(200, 3))
    X = random.normal(factors @ random.normal(size=(3, 150)))
    model = AutoRegressor().fit(X, blank(factors[:, 0], 20))
    assert np.std(model.transduction_ - factors[:, 0]) < 0.2


@pytest.mark.parametrize("n_labels", [2, 3])
def test_hardly_any_labels(n_labels):
    X = np.arange(8.0)[:, None]
    assert np.isfinite(AutoRegressor().fit(X, blank(X[:, 0], n_labels)).transduction_).all()


def test_one_iteration_is_enough_without_blanks_or_with_plenty_of_labels(monkeypatch):
    X, truth = make_friedman1(30, 5, random_state=0)
    assert AutoRegressor().fit(X, truth).stop_reason_ == NO_UNLABELED_ROWS
    monkeypatch.setattr(auto, "PLENTY_OF_LABELS", 20)
    model = AutoRegressor().fit(X, blank(truth, 20))
    assert (model.n_iter_, model.stop_reason_) == (1, auto.ENOUGH_LABELS)
    assert account(model).startswith("All the weight is on labels only: with so many")


def test_the_number_of_threads_changes_nothing(monkeypatch):
    X, truth = make_friedman1(80, 5, random_state=0)
    results = []
    for n_threads in (1, 3):
        monkeypatch.setattr(parallel, "thread_count", lambda n_threads=n_threads: n_threads)
        results.append(AutoRegressor().fit(X, blank(truth, 25)).transduction_)
    np.testing.assert_array_equal(*results)


def test_a_code_for_missing_is_not_scored():
    X = np.linspace(0, 1, 40)[:, None]
    y = np.where(np.arange(40) % 4, 10 + X[:, 0], -999)
    assert FewLabelRegressor("svr").fit(X, y).score(X, y) > 0.99
