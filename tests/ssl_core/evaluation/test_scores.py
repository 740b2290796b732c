import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from ssl_core.evaluation.scores import score


@given(st.integers(0, 999))
def test_metrics_equal_those_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth, values = rng.normal(size=(2, 20))
    rmse, mae = metrics.root_mean_squared_error(truth, values), metrics.mean_absolute_error(truth, values)
    assert score(truth, values) == pytest.approx(
        {
            "error": rmse,
            "rmse": rmse,
            "mae": mae,
            "r2": metrics.r2_score(truth, values),
            "pearson": stats.pearsonr(truth, values).statistic,
        }
    )
    classes, probabilities = rng.permutation(20) % 3, rng.dirichlet(np.ones(3), 20)
    predicted = probabilities.argmax(axis=1)
    assert score(classes, probabilities) == pytest.approx(
        {
            "error": metrics.zero_one_loss(classes, predicted),
            "accuracy": metrics.accuracy_score(classes, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(classes, predicted),
            "macro_f1": metrics.f1_score(classes, predicted, average="macro"),
            "log_loss": metrics.log_loss(classes, probabilities),
            "brier": metrics.brier_score_loss(classes, probabilities),
        }
    )


def test_a_class_that_the_model_never_saw_counts_as_a_mistake():
    scores = score(np.array([0.0, 2.0]), np.array([[0.9, 0.1], [0.5, 0.5]]))
    assert scores["error"] == 0.5
    assert np.isfinite(scores["log_loss"])
