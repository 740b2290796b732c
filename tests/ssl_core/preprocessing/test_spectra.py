import numpy as np

from ssl_core import AutoRegressor
from ssl_core.preprocessing.spectra import find_spectrum

RANDOM = np.random.default_rng(0)
CHANNELS = np.linspace(0, 1, 120)
AMOUNTS = RANDOM.uniform(0.5, 1.5, (150, 4))
SPECTRA = AMOUNTS @ np.exp(-(((CHANNELS - np.array([[0.2], [0.45], [0.55], [0.8]])) / 0.15) ** 2))


def test_a_spectrum_is_found_among_other_columns():
    others = RANDOM.normal(size=(150, 5))
    assert find_spectrum(np.hstack([others, SPECTRA, others])).tolist() == list(range(5, 125))


def test_columns_that_are_only_correlated_or_out_of_order_are_no_spectrum():
    assert not len(find_spectrum(RANDOM.normal(AMOUNTS[:, :1], 0.01, (150, 120))))
    assert not len(find_spectrum(RANDOM.permutation(SPECTRA, axis=1)))


def test_auto_sees_through_scatter_and_a_drifting_baseline():
    random = np.random.default_rng(1)
    gain, offset, tilt = random.lognormal(0, 0.4, (3, 150, 1))
    X, truth = (
        random.normal(gain * SPECTRA + offset + 0.05 * tilt * CHANNELS, 1e-3),
        AMOUNTS[:, 1] / AMOUNTS.sum(axis=1),
    )
    model = AutoRegressor().fit(X, np.where(np.arange(150) < 30, truth, np.nan))
    assert np.std(model.transduction_ - truth) < 0.12 * truth.std()
    assert "corrected" in max(model.model_.weights, key=model.model_.weights.get)
