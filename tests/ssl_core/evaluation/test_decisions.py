import numpy as np
import pandas as pd
import pytest
from assessed import filled, first_labels, measurements

from ssl_core import FewLabelClassifier, InputError
from ssl_core.evaluation.decisions import Decision
from ssl_core.preprocessing.targets import Target

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("labels", "ends"),
    [
        (RNG.normal(size=100), (-np.inf, np.inf)),
        (RNG.lognormal(size=100), (0, np.inf)),
        (RNG.beta(2, 1, 100), (0, 1)),
        (RNG.uniform(0, 100, 100), (0, 100)),
        (RNG.normal(50, 5, 100), (0, np.inf)),
        (RNG.integers(1, 6, 100).astype(float), (1, 5)),
    ],
)
def test_the_range_that_a_target_evidently_has(labels, ends):
    decision = Decision.of(Target(labels), None, None)
    assert (decision.lowest, decision.highest) == ends


@pytest.mark.parametrize(
    ("counts", "metric"),
    [
        ([50, 50], "accuracy"),
        ([40, 10], "accuracy"),
        ([95, 5], "f1"),
        ([50, 45, 5], "macro_f1"),
        ([4] * 25 + [1], "accuracy"),
    ],
)
def test_a_class_is_rare_only_beyond_chance(counts, metric):
    target = Target(np.repeat(np.arange(len(counts)), counts).astype(float), np.arange(len(counts)))
    assert Decision.of(target, None, None).metric == metric


@pytest.fixture(scope="module")
def defects():
    X, y = measurements(2000)
    return X, pd.Series(np.where(y + np.random.default_rng(1).normal(0, 3, 2000) > 7, "crack", "sound"), dtype=object)


def test_a_rare_class_is_found_and_its_precision_and_recall_are_true(defects):
    X, y = defects
    result, plain = (filled(X, first_labels(y, 400), "gaussian_em", metric=metric) for metric in (None, "accuracy"))
    flagged, real = result.predictions["prediction"][400:] == "crack", y[400:] == "crack"
    assert (result.summary["metric"], result.summary["positive"]) == ("f1", "crack")
    assert flagged[real].mean() > 0.35 > 0.25 > (plain.predictions["prediction"][400:] == "crack")[real].mean()
    assert result.summary["metrics"]["recall"] == pytest.approx(flagged[real].mean(), abs=0.2)
    assert result.summary["metrics"]["precision"] == pytest.approx(real[flagged].mean(), abs=0.2)
    assert result.predictions["p_crack"][400:].mean() == pytest.approx(real.mean(), abs=0.03)
    estimator = FewLabelClassifier("gaussian_em").fit(X, first_labels(y, 400))
    np.testing.assert_array_equal(estimator.transduction_, result.predictions["prediction"])


def test_a_class_that_is_never_named_is_reported(defects):
    X, y = defects
    summary = filled(X[["noise"]], first_labels(y, 400), "gaussian_em", metric="accuracy").summary
    assert summary["never_predicted"] == ["crack"]


@pytest.mark.parametrize(
    ("settings", "cause"), [({"positive": "crak"}, "Did you mean 'crack'"), ({"metric": "mae"}, "not for classes")]
)
def test_a_wrong_class_or_metric_is_refused(defects, settings, cause):
    with pytest.raises(InputError, match=cause):
        filled(*defects, "gaussian_em", **settings)
