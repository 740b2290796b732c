import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from ssl_core.evaluation.decisions import Decision
from ssl_core.evaluation.uncertainty import Circumstances, Confidence, Intervals

ACCURACY = Decision("accuracy")


def ordinary(n, features=None, lost=0.0):
    return Circumstances(np.zeros((n, 0)) if features is None else features, np.ones(n), np.full(n, lost))


@pytest.mark.parametrize(
    ("n", "errors", "level"),
    [(5, stats.norm(), 0.9), (19, stats.cauchy(), 0.9), (100, stats.t(2), 0.9), (60, stats.norm(), 0.5)],
)
def test_intervals_cover_as_much_as_was_asked(n, errors, level):
    fits = (
        Intervals.fit(sample, np.zeros(n), ordinary(n), n, level) for sample in errors.rvs((200, n), random_state=0)
    )
    ends = np.array([fit.ends(np.zeros(1), ordinary(1)) for fit in fits])
    assert np.mean(errors.cdf(ends[:, 1]) - errors.cdf(ends[:, 0])) == pytest.approx(level, abs=0.025)


def test_intervals_follow_the_answer_a_feature_and_the_skew():
    rng = np.random.default_rng(0)
    values, features = np.exp(rng.normal(size=4000)), rng.choice([0.0, 1.0], (4000, 2))
    truth = values * np.exp(rng.normal(size=4000) * (0.2 + 0.3 * features[:, 0]))
    intervals = Intervals.fit(truth[:400], values[:400], ordinary(400, features[:400]), 400, 0.9)
    lower, upper = intervals.ends(values, ordinary(4000, features))
    covered = (lower <= truth) & (truth <= upper)
    for part in (values > 2, values < 0.5, features[:, 0] == 0, features[:, 0] == 1):
        assert 0.82 < covered[part].mean() < 0.97
    assert np.all(upper - values > 1.2 * (values - lower))


def test_a_lost_column_adds_its_variance():
    errors = np.random.default_rng(0).normal(size=2000)
    intervals = Intervals.fit(errors, np.zeros(2000), ordinary(2000), 2000, 0.9)
    assert intervals.ends(np.zeros(1), ordinary(1, lost=8.0))[1] == pytest.approx(3 * 1.645, rel=0.03)


@pytest.mark.parametrize("boldness", [0.25, 4])
def test_confidence_corrects_a_model_that_is_too_shy_or_too_sure(boldness):
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(2000, 3))
    truth, claimed = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), softmax(boldness * logits, axis=1)
    calibrated = Confidence.fit(truth, claimed, 1.0, ACCURACY).probabilities(claimed, 1.0)
    assert np.abs(calibrated - softmax(logits, axis=1)).mean() < 0.02


def test_a_model_that_balanced_its_classes_is_given_back_the_rare_ones_share():
    rng = np.random.default_rng(0)
    truth = (rng.random(2000) < 0.05).astype(int)
    balanced = softmax(np.column_stack([np.zeros(2000), 2 * (rng.normal(size=2000) + 2 * truth) - 2]), axis=1)
    calibrated = Confidence.fit(truth, balanced, 1.0, Decision("f1", positive=1)).probabilities(balanced, 1.0)
    assert calibrated[:, 1].mean() == pytest.approx(0.05, abs=0.01)


def test_a_few_right_answers_do_not_prove_certainty_and_far_rows_get_a_guess():
    sure = np.eye(2)[np.arange(8) % 2]
    near, far = Confidence.fit(sure.argmax(axis=1), sure, 1.0, ACCURACY).probabilities(sure[[0, 0]], [1, 0.01])[:, 0]
    assert 0.8 < near < 0.97
    assert far == pytest.approx(0.5, abs=0.01)
