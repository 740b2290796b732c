import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ssl_core import FewLabelClassifier, FewLabelRegressor, load_model, save_model
from ssl_core.ensemble import text_learners


def documents(subjects, seed=0):
    """Each text has four of its subject's 60 words and four common ones, so two texts seldom share a telling word."""
    words = np.array(["".join(word) for word in np.random.default_rng(0).choice([*"abcdefghijklmnop"], (300, 5))])
    rng = np.random.default_rng(seed)
    own, common = (
        60 * (1 + subjects[:, None]) + rng.integers(60, size=(len(subjects), 4)),
        rng.integers(60, size=(len(subjects), 4)),
    )
    return pd.DataFrame({"text": [" ".join(row) for row in words[np.hstack([own, common])]]})


def test_unlabelled_texts_halve_the_errors_also_on_new_rows_and_once_saved(tmp_path):
    truth = np.arange(600) % 4
    X, new, y = documents(truth), documents(truth, seed=1), np.where(np.arange(600) < 32, truth, np.nan)
    model, twin = FewLabelClassifier().fit(X, y), FewLabelClassifier().fit(X[:32], y[:32])
    assert np.mean(model.predict(new) != truth) < 0.5 * np.mean(twin.predict(new) != truth)
    save_model(model, tmp_path / "model")
    assert_allclose(load_model(tmp_path / "model").predict_proba(new[7:8]), model.predict_proba(new)[7:8], atol=1e-4)


def test_a_common_class_is_not_cut_down_to_its_share_of_the_labels():
    truth = np.concatenate([np.arange(30) % 3, np.random.default_rng(0).choice(3, 570, p=[0.8, 0.1, 0.1])])
    model = FewLabelClassifier().fit(documents(truth), np.where(np.arange(600) < 30, truth, np.nan))
    assert np.mean(model.transduction_[30:] == 0) > 0.7


def test_unlabelled_texts_help_a_measurement_too():
    subjects = np.arange(600) % 4
    X, new, y = documents(subjects), documents(subjects, seed=1), np.where(np.arange(600) < 40, subjects, np.nan)
    model, twin = FewLabelRegressor().fit(X, y), FewLabelRegressor().fit(X[:40], y[:40])
    assert np.std(model.predict(new) - subjects) < 0.7 * np.std(twin.predict(new) - subjects)


def test_text_and_numbers_count_together():
    subjects, x = np.arange(400) % 2, np.random.default_rng(1).normal(size=400)
    truth = 2 * subjects + x
    model = FewLabelRegressor().fit(documents(subjects).assign(x=x), np.where(np.arange(400) < 60, truth, np.nan))
    assert np.std((model.transduction_ - truth)[60:]) < 0.6


@pytest.mark.parametrize("estimator", [FewLabelClassifier, FewLabelRegressor])
def test_many_labels_are_fitted_without_a_kernel(estimator, monkeypatch):
    monkeypatch.setattr(text_learners, "MOST_DUAL_ROWS", 10)
    truth = np.arange(200) % 2
    assert estimator().fit(documents(truth), truth).score(documents(truth, seed=1), truth) > 0.7


@pytest.mark.parametrize("estimator", [FewLabelClassifier, FewLabelRegressor])
@pytest.mark.parametrize("texts", [["a b", "c d"] * 4, ["a", "a!", None, "", "b", "!", "好", "a"], ["!", "?!"] * 4])
def test_the_poorest_texts_give_finite_answers(estimator, texts):
    model = estimator(column_types={"text": "text"}).fit(pd.DataFrame({"text": texts}), [0, 1, 0, 1, 2, *[np.nan] * 3])
    new = pd.DataFrame({"text": ["unseen", None, *texts]})
    assert np.isfinite(getattr(model, "predict_proba", model.predict)(new)).all()
