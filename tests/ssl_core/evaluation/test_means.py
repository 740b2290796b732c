import numpy as np
import pandas as pd
import pytest
from assessed import filled, first_labels, measurements, species

from ssl_core.evaluation.means import Sample


@pytest.mark.parametrize(("noise", "bias", "width"), [(0.3, 0, 0.35), (0.3, 2, 0.35), (100, 0, 1.0)])
def test_the_interval_covers_whatever_the_model_and_is_never_wider_than_from_labels_alone(noise, bias, width):
    rng, rows, covered, widths = np.random.default_rng(0), np.arange(200), [], []
    for _ in range(300):
        truth = rng.normal(size=(200, 1))
        answers = truth + bias + rng.normal(0, noise, (200, 1))
        found = Sample(rows[:60], rows[60:], truth[:60], answers[:60], answers[60:], rows[:60]).means(0.9).iloc[0]
        covered.append(found["lower"] <= truth.mean() <= found["upper"])
        widths.append((found["upper"] - found["lower"]) / (found["labels_only_upper"] - found["labels_only_lower"]))
    assert np.mean(covered) == pytest.approx(0.9, abs=0.04)
    assert np.median(widths) <= width
    assert max(widths) <= 1 + 1e-9


def test_means_by_group_and_shares_of_classes():
    X, y = measurements(400)
    X["site"] = np.where(X["heat"] > 0, "hill", "dale")
    result = filled(X, first_labels(y, 80), "svr", by="site", level=0.99)
    found, true = result.mean(by="site"), y.groupby(X["site"]).mean()
    assert true.between(found["lower"], found["upper"]).all()
    assert [record["group"] for record in result.summary["mean_by_group"]] == ["dale", "hill"]

    X, y = species(400)
    shares = filled(X, first_labels(y, 80), "gaussian_em", level=0.99).mean()
    assert y.value_counts(normalize=True)[shares.index].between(shares["lower"], shares["upper"]).all()
    assert shares["mean"].sum() == pytest.approx(1)


def test_an_unfair_sample_is_weighted_or_else_gets_no_interval():
    X, y = measurements(1500)
    y += X["dose"] ** 2
    favoured = np.random.default_rng(1).random(1500) < 0.03 + 0.25 * (X["dose"] > 0)
    result = filled(X, y.where(favoured), "svr", level=0.95)
    found = result.mean().iloc[0]
    assert found["lower"] < y.mean() < found["upper"] < y[favoured].mean()
    assert "'dose'" in result.summary["mean_note"]

    with pytest.warns(UserWarning, match="No valid interval"):
        found = filled(X, y.where((X["dose"] > 0) & (y.index < 300)), "svr").mean().iloc[0]
    assert pd.isna(found["lower"])
