"""Tell a column in other units from one whose trend simply goes on."""

import numpy as np

from ssl_core.utils.arrays import Array

FEWEST_ROWS = 3
FEWEST_ROWS_TO_COMPARE = 8
FAR_OUTSIDE = 8.0
"""In widths of the training range."""

# Pounds, inches, feet, miles, gallons, kilocalories, psi, mg/dL of glucose, ounces, and the units of time and angle.
_FACTORS = [2.2046, 2.54, 3.2808, 1.6093, 3.7854, 4.184, 6.8948, 14.504, 18.016, 25.4, 28.35, 12, 24, 57.296, 60, 3600]
_FORWARD = [*((factor, 0.0) for factor in [*_FACTORS, 10, 1e2, 1e3, 1e4, 1e6, 1e9]), (1.8, 32.0), (1.0, 273.15)]
CONVERSIONS = [*_FORWARD, *((1 / factor, -offset / factor) for factor, offset in _FORWARD)]


def in_other_units(new: Array, trained: Array, lowest: Array, highest: Array) -> Array:
    """For each column, from its first, fifth and ninth deciles (3, n_columns) in new rows and in training.

    It is so if the new values have left the training range, or shrunk a hundredfold within it, and a known
    conversion brings them back onto the training values.
    """
    left = (new[0] > highest) | (new[2] < lowest)
    spread = trained[2] - trained[0]
    stretch = np.maximum(new[2] - new[0], 1e-12 * spread) / spread
    converted = np.zeros(len(lowest), dtype=bool)
    for factor, offset in CONVERSIONS:
        misfit = np.abs((new - offset) / factor - trained) / spread
        misstretch = np.abs(np.log(stretch / factor))
        if 0.02 < factor < 50:  # a trend or a subgroup could look alike, so the fit must be close
            converted |= left & (misfit.max(axis=0) < 0.25) & (misstretch < 0.25)
        else:
            converted |= (misfit.mean(axis=0) < 0.4) & (misstretch < 1)
    return converted


def far_outside(new: Array, lowest: Array, highest: Array) -> Array:
    """Whether nearly all new values lie much farther out than a trend could be trusted to go."""
    return np.maximum(new[0] - highest, lowest - new[2]) > FAR_OUTSIDE * (highest - lowest)
