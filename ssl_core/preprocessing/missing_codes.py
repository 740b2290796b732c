"""Find the numbers, such as -999 and 9999, that people type where a value is missing."""

import numpy as np

from ssl_core.utils.arrays import Array

_NINES = [10.0**digits - 1 for digits in range(2, 11)]
_USUAL = [*_NINES, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 999.25, 997, 998, 9997, 9998, 888, 8888, 7777]
_LIMITS_OF_INTEGERS = [2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1]
SPELLINGS = np.array([*_USUAL, *_LIMITS_OF_INTEGERS])
HUGE = 1e30
"""Instruments mark a gap with a value near the largest that they can store."""
FAR = 2.0
"""A code lies this many times as far from the rest as the rest is wide."""


def missing_codes(values: Array) -> Array:
    """The distinct values that stand for "missing". They look like a code, and lie far from the rest.

    Examples
    --------
    >>> missing_codes(np.array([4.1, -999, 5.3, 9999, 4.8, -999, 70_000]))
    array([-999., 9999.])
    """
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    suspect = looks_like_code(distinct)
    if len(distinct) > 10:  # any negative whole number will do, if it recurs below all else
        suspect[0] |= could_be_code(distinct[0]) and counts[0] >= 3
    rest = distinct[~suspect]
    if len(rest) < 2 or _are_prices(rest):
        return distinct[:0]
    found = [
        code for code in distinct[suspect] if _is_apart(code, rest) or _is_far(code, rest) or _is_far(-code, -rest)
    ]
    return np.array(found, dtype=np.float64)


def looks_like_code(values: Array) -> Array:
    return np.isin(np.abs(values), SPELLINGS) | (np.abs(values) >= HUGE) | (values == -9)


def could_be_code(values: Array) -> Array:
    """A wider net. -1 is left alone, since it is so often a real value."""
    return looks_like_code(values) | ((values <= -9) & (values == np.round(values)))


def is_new_code(values: Array, lowest: Array, highest: Array) -> Array:
    """For cells of new rows, given their columns' ranges. With no other row as a witness, it asks for a wider gap."""
    gap = np.maximum(values - highest, lowest - values)
    far = gap > np.where(np.abs(values) < 100, 10, 3) * (highest - lowest)
    return looks_like_code(values) & (far | ((values <= -99) & (lowest >= 0) & (gap > 0.5 * (highest - lowest))))


def _is_far(code: float, rest: Array) -> bool:
    """Far above the rest. A slipped value or two, on either side, does not hide that."""
    below, n_slips = np.sort(rest[rest < code]), 1 + len(rest) // 100
    if len(below) < max(2, len(rest) - n_slips):
        return False
    return bool(code - below[-1] > FAR * (below[-1] - below[len(below) // 20]))


def _is_apart(code: float, rest: Array) -> bool:
    """Below zero in a column that never is, and not just the last of its lower tail."""
    return bool(code < 0 <= rest[0] and (code <= -99 or rest[0] - code > np.median(rest) - rest[0]))


def _are_prices(rest: Array) -> bool:
    """Among 9.99 and 19.99, or 29 and 49, nines are nothing special."""
    return bool(np.mean([f"{value:.10g}".endswith("9") for value in rest[:50]]) > 0.75)
