import numpy as np
import pytest
from sklearn import semi_supervised
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

from ssl_core import InputError
from ssl_core.classification.self_training import SelfTrainingClassifier
from ssl_core.loop import NONE_ACCEPTED

X, TRUTH = make_blobs(200, centers=[[0, 0], [3, 0], [0, 3]], random_state=0)
Y = np.where(np.arange(200) < 18, TRUTH, np.nan)


@pytest.mark.parametrize(
    "settings",
    [{"threshold": 0.8}, {"threshold": 0.95, "max_iter": 2}, {"criterion": "k_best", "k_best": 25}],
    ids=str,
)
def test_it_matches_scikit_learn_at_equal_settings(settings):
    ours = SelfTrainingClassifier(LogisticRegression(), **settings).fit(X, Y)
    theirs = semi_supervised.SelfTrainingClassifier(LogisticRegression(), **settings).fit(X, np.nan_to_num(Y, nan=-1))
    np.testing.assert_array_equal(ours.labeled_iter_, theirs.labeled_iter_)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-8)


def test_resamples_hold_back_the_rows_near_a_boundary():
    model = SelfTrainingClassifier(threshold=0, n_resamples=8, max_iter=1).fit(X, Y)
    confidence, held_back = model.predict_proba(X).max(axis=1), model.labeled_iter_ < 0
    assert 0 < held_back.sum() < 80
    assert confidence[held_back].mean() < confidence[~held_back].mean() - 0.1


def test_a_threshold_that_no_row_reaches():
    model = SelfTrainingClassifier(threshold=1).fit(X, Y)
    assert (model.stop_reason_, model.n_iter_) == (NONE_ACCEPTED, 1)


def test_a_classifier_without_probabilities_is_ranked_by_its_margins():
    y = np.minimum(Y, 1)
    model = SelfTrainingClassifier(LinearSVC(), "k_best", k_best=20, max_iter=1).fit(X, y)
    margins = np.abs(LinearSVC().fit(X[:18], y[:18]).decision_function(X[18:]))
    assert set(np.flatnonzero(model.labeled_iter_ == 1)) == set(18 + np.argsort(-margins)[:20])


def test_a_regressor_is_refused():
    with pytest.raises(InputError, match="Ridge is not a classifier"):
        SelfTrainingClassifier(Ridge()).fit(X, Y)
