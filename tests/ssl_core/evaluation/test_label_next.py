import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ssl_core.evaluation.label_next import NOISE, _posterior_covariance, most_informative


@given(st.integers(0, 999))
def test_the_picks_are_those_of_the_plain_algorithm(seed):
    rng = np.random.default_rng(seed)
    points, labeled, weights = rng.normal(size=(25, 3)), rng.normal(size=(6, 3)), rng.random(25)
    covariance, picks = _posterior_covariance(points, labeled), []
    for _ in points:
        after = {
            row: covariance - np.outer(covariance[row], covariance[row]) / (covariance[row, row] + NOISE)
            for row in range(25)
            if row not in picks
        }
        picks.append(min(after, key=lambda row: weights @ after[row].diagonal()))
        covariance = after[picks[-1]]
    assert most_informative(points, labeled, weights).tolist() == picks


def test_each_crowd_without_a_label_gets_a_pick_before_a_lone_outlier():
    centres = np.array([[0, 0], [10, 0], [0, 10], [-30, -30]])
    crowd = np.repeat(np.arange(4), [30, 30, 30, 1])
    points = centres[crowd] + np.random.default_rng(0).normal(size=(91, 2))
    assert set(crowd[most_informative(points, points[:10], np.ones(91))[:2]]) == {1, 2}
