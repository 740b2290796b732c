import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from ssl_core.evaluation.calibration import Confidence, Intervals


@pytest.mark.parametrize(("n", "errors"), [(5, stats.norm()), (19, stats.cauchy()), (100, stats.t(2))])
def test_intervals_cover_nine_in_ten(n, errors):
    samples = errors.rvs((500, n), random_state=0)
    radii = np.array([Intervals.fit(sample, np.zeros(n), np.ones(n)).radius for sample in samples])
    assert np.mean(2 * errors.cdf(radii) - 1) == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("boldness", [0.25, 4])
def test_confidence_corrects_a_model_that_is_too_shy_or_too_sure(boldness):
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(2000, 3))
    truth, claimed = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), softmax(boldness * logits, axis=1)
    confidence = Confidence.fit(truth, claimed, np.ones(2000)).columns(claimed, np.ones(2000))["confidence"]
    assert np.abs(confidence - softmax(logits, axis=1).max(axis=1)).mean() < 0.02


def test_a_few_right_answers_do_not_prove_certainty_and_far_rows_get_a_guess():
    sure = np.eye(2)[np.arange(8) % 2]
    near, far = Confidence.fit(sure.argmax(axis=1), sure, np.ones(8)).columns(sure[:2], np.array([1, 99]))["confidence"]
    assert 0.8 < near < 0.97
    assert far == pytest.approx(0.5, abs=0.01)
