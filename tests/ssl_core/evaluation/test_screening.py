import numpy as np
import pandas as pd
import pytest
from assessed import filled, first_labels, measurements, species

from ssl_core import FewLabelRegressor


def rmse(result, truth):
    blank = result.predictions["source"] != "given"
    return np.sqrt(np.mean((result.predictions["prediction"] - truth)[blank] ** 2))


def test_a_slip_is_named_and_kept_but_does_not_wreck_the_fit_and_a_code_is_blank():
    X, y = measurements(300)
    y += 20
    typed = first_labels(y.mask(y.index == 7, 1000 * y).mask(y.index.isin(range(20, 50)), -999), 110)
    result = filled(X, typed, "m5")
    rows = result.predictions
    assert rmse(result, y) < 0.6
    assert result.summary["metrics"]["error"] == pytest.approx(0.5, abs=0.12)
    assert np.flatnonzero(rows["check_label"]).tolist() == [7]
    assert (rows["prediction"][7], rows["source"][7], rows["source"][20]) == (typed[7], "given", "predicted")
    assert result.summary["suspect_labels"] == [{"row": "7", "label": typed[7], "expected": pytest.approx(y[7], abs=2)}]
    assert "-999" in result.summary["label_notes"][0]
    np.testing.assert_array_equal(FewLabelRegressor("m5").fit(X, typed).transduction_, rows["prediction"])


@pytest.mark.parametrize("shape", [np.exp, lambda y: np.where(y > 5.5, 500 + y, y)])
def test_large_values_that_are_real_are_learnt_from(shape):
    X, y = measurements(400)
    y = pd.Series(shape(y / 2 if shape is np.exp else 3 * X["dose"] + 0.1 * X["noise"]))
    assert not len(FewLabelRegressor("svr").make_problem(X, first_labels(y, 300)).withheld)


def test_swapped_labels_are_marked():
    X, y = species(300)
    swapped = [X["dose"][:100].idxmin(), X["dose"][:100].idxmax()]
    y[swapped] = y[swapped[::-1]].to_numpy()
    marked = np.flatnonzero(filled(X, first_labels(y, 100), "gaussian_em").predictions["check_label"])
    assert set(swapped) <= set(marked)
    assert len(marked) <= 5


@pytest.mark.parametrize("sign", ["<", ">"])
def test_limits_are_learnt_from_without_bias(sign):
    X, y = measurements(500)
    beyond = y < -1 if sign == "<" else y > 1
    limit = -1 if sign == "<" else 1
    result = filled(X, first_labels(y.astype(object).mask(beyond, f"{sign}{limit}"), 150), "svr")
    rows = result.predictions
    assert rmse(result, y) < 0.75 < 1.2 < rmse(filled(X, first_labels(y.mask(beyond, limit), 150), "svr"), y)
    assert 0.7 < result.summary["metrics"]["error"] / rmse(result, y) < 1.3
    censored = rows[:150][beyond[:150]]
    assert (censored["upper" if sign == "<" else "lower"] == limit).all()
    assert censored["prediction"].between(censored["lower"], censored["upper"]).all()
    mean = result.mean().iloc[0]
    assert y.mean() - 0.5 < mean["lower"] < y.mean() < mean["upper"] < y.mean() + 0.5
