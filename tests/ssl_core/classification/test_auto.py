import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons

from ssl_core import FewLabelClassifier
from ssl_core.classification.auto import STUDENT, AutoClassifier
from ssl_core.ensemble import validation
from ssl_core.ensemble.method import ROWS_APART
from ssl_core.utils import parallel
from tests.support.documents import documents


def hide(truth, n_given):
    return np.where(np.arange(len(truth)) < n_given, truth, np.nan)


def finding(model):
    return model.model_.describe(model.features_)["Use of the unlabelled rows"]


def blobs(n_rows=300, centers=((0, 0), (6, 0))):
    return make_blobs(n_rows, centers=centers, random_state=0)


@pytest.fixture(scope="module")
def moons():
    X, truth = make_moons(800, noise=0.07, random_state=1)
    return X, truth, AutoClassifier().fit(X, hide(truth, 16))


def test_unlabeled_rows_trace_the_moons(moons):
    X, truth, model = moons
    twin = AutoClassifier().fit(X[:16], truth[:16])
    assert 1 - model.score(X, truth) < (1 - twin.score(X, truth)) / 4
    assert "no unlabelled rows" in finding(twin)


def test_the_description_gives_every_member_and_its_weight(moons):
    model = moons[2]
    table = model.model_.describe(model.features_)["Members and their weights"].set_index("member")
    assert table["weight"].sum() == pytest.approx(1, abs=0.005)
    assert set(table.index[table["weight"] > 0]) == set(model.model_.members())
    assert table["weight"].idxmax() in {"graph", "graph of long reach", STUDENT}
    assert "also learn from unlabelled rows have" in finding(model)


def test_each_iteration_enlarges_l_and_relabels_nothing():
    X, truth = blobs()
    problem = AutoClassifier().make_problem(X, hide(truth, 20))
    state = problem.start()
    while state.stop_reason is None:
        before, state = state, problem.method.step(problem.geometry, state)[0]
        assert state.labeled.sum() > before.labeled.sum()
        np.testing.assert_array_equal(state.labels[before.labeled], before.labels[before.labeled])
    assert state.iteration == 3
    assert np.mean(state.labels[state.labeled] == truth[state.labeled]) > 0.99


def test_it_is_its_twin_where_validation_does_not_support_more():
    X = np.random.default_rng(0).uniform(size=(400, 6))
    truth = np.arange(400) % 2  # the features say nothing, so any gain would be luck
    model = AutoClassifier().fit(X, hide(truth, 100))
    assert "All the weight is on labels only: no model" in finding(model)
    np.testing.assert_array_equal(model.predict_proba(X), AutoClassifier().fit(X[:100], truth[:100]).predict_proba(X))


def test_it_is_its_twin_where_u_is_shifted():
    X, truth = blobs()
    X[40:] += [3, 8]
    model = AutoClassifier().fit(X, hide(truth, 40))
    assert model.stop_reason_ == ROWS_APART
    assert "lie far from the labelled ones" in finding(model)
    twin = AutoClassifier().fit(X[:40], truth[:40])  # its folds are random, and the model's face the shift
    assert model.model_.weights.keys() == twin.model_.weights.keys()
    assert np.mean(model.predict(X) == twin.predict(X)) > 0.95


@pytest.mark.parametrize(("offset", "is_used"), [(0, True), (0.5, False)])
def test_a_small_offset_among_correlated_features_is_noticed(offset, is_used):
    plane, truth = blobs()
    rng = np.random.default_rng(0)
    X = plane @ rng.normal(size=(2, 12)) + rng.normal(0, 0.3, (len(plane), 12))
    X[40:] += offset * rng.choice([-1, 1], 12)
    assert (AutoClassifier(max_iter=1).fit(X, hide(truth, 40)).labeled_iter_ > 0).any() == is_used


def test_a_class_that_l_lacks_gets_no_pseudo_label_and_little_confidence():
    X, truth = blobs(450, [(0, 0), (6, 0), (3, 14)])
    known = truth < 2
    model = AutoClassifier().fit(X, np.where(known, hide(truth, 45), np.nan))
    assert (model.labeled_iter_[~known] == -1).all()
    assert model.label_distributions_[~known].max() < 0.6
    assert np.median(model.label_distributions_[known].max(axis=1)) > 0.95
    assert model.score(X[known], truth[known]) > 0.99


def test_the_proportions_of_l_are_not_forced_on_u():
    X, truth = blobs(800, [(0, 0), (4, 0)])
    kept = (np.arange(800) < 30) | (truth == 0) | (np.arange(800) % 10 == 0)
    assert AutoClassifier().fit(X[kept], hide(truth[kept], 30)).score(X[kept], truth[kept]) > 0.94


def test_replicates_do_not_make_every_other_row_look_strange():
    X, truth = blobs()
    copies = np.concatenate([np.repeat(np.arange(12), 3), np.arange(12, 300)])
    noisy = X[copies] + np.random.default_rng(0).normal(0, 0.01, (len(copies), 2))
    model = AutoClassifier().fit(noisy, hide(truth[copies], 36))
    assert np.median(model.label_distributions_[36:].max(axis=1)) > 0.9


def test_one_label_a_class():
    X, truth = blobs()
    first = np.unique(truth, return_index=True)[1]
    model = AutoClassifier().fit(X, np.where(np.isin(np.arange(300), first), truth, np.nan))
    assert "no label could be held out" in finding(model)
    assert model.score(X, truth) > 0.7


def test_text_and_given_views_bring_in_co_em():
    table, _, y = documents()
    model = FewLabelClassifier().fit(table, y)
    assert model.model_.weights["co-EM naive Bayes"] + model.model_.weights["co-EM SVM"] > 0.3
    assert "two text columns" in model.model_.describe(model.features_)["Views"]
    X, truth = blobs()
    assert "co-EM SVM" in AutoClassifier(views=[[0], [1]]).fit(X, hide(truth, 20)).model_.weights


def test_labeled_rows_outside_the_pool(monkeypatch):
    monkeypatch.setattr(validation, "MOST_SAMPLE_ROWS", 200)
    table, truth, y = documents(500, labels_per_class=5)
    assert FewLabelClassifier().fit(table, y).score(table, truth) > 0.9


@pytest.mark.parametrize("n_features", [300, 1200])
def test_spectra(n_features):
    rng, truth = np.random.default_rng(0), np.arange(300) % 2
    peaks = np.exp(-(((np.linspace(0, 1, n_features) - np.array([[0.3], [0.5], [0.6]])) / 0.1) ** 2))
    amounts = rng.normal(size=(300, 3)) * [5, 5, 0.2] + np.outer(truth, [0, 0, 1.5])
    X = amounts @ peaks + rng.normal(0, 0.1, (300, n_features))
    assert AutoClassifier().fit(X, hide(truth, 50)).score(X, truth) > 0.95


def test_the_thread_count_changes_nothing(moons, monkeypatch):
    X, truth, model = moons
    other_count = 4 if parallel.thread_count() == 1 else 1
    monkeypatch.setattr(parallel, "thread_count", lambda: other_count)
    np.testing.assert_array_equal(AutoClassifier().fit(X, hide(truth, 16)).predict_proba(X), model.predict_proba(X))
