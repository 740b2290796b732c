import numpy as np

from ssl_core.ensemble.dataset import Dataset
from ssl_core.ensemble.linear import Mean
from ssl_core.ensemble.regressors import Warped
from ssl_core.preprocessing.features import Features


def test_a_warped_member_does_not_learn_the_drift_from_the_rows_that_it_is_scored_on():
    rows, y = np.arange(100), np.linspace(-1.7, 1.7, 100)
    train = (rows < 50)[None]
    data = Dataset(y[:, None], y, np.ones(100), train, ~train, None, rows, Features.numbers(["x"]), seed=0)
    answers = Warped(Mean()).fit(data, {}).held_out(data.X, data.held_out)
    np.testing.assert_allclose(answers, y[:50].mean(), atol=0.01)
