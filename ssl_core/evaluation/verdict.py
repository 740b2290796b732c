"""Did the unlabelled rows help? Compare a method with its labels-only twin on the same real labels."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import stdtrit

from ssl_core.evaluation.scores import error, losses
from ssl_core.features import Array

Outcome: TypeAlias = Literal["helped", "hurt", "no clear difference"]

LEVEL = 0.95
NEGLIGIBLE_GAIN = 0.01


@dataclass(frozen=True)
class Verdict:
    """`gain` is the share of the twin's error that the method removes; `lower` and `upper` are its 95% interval."""

    outcome: Outcome
    gain: float
    lower: float
    upper: float
    sentence: str


NO_UNLABELED_ROWS = Verdict(
    "no clear difference", 0.0, 0.0, 0.0, "Every row has a label, so there were no unlabelled rows to learn from."
)


def judge(truth: Array, answers: Array, twin_answers: Array, units: Array, training_variance: float) -> Verdict:
    """A paired t interval on the difference in loss, turned into a share of the twin's error.

    The rows of one of `units` count as one observation. `training_variance` is what the luck of training adds
    to the variance of the mean difference; the scored rows alone cannot show it.
    """
    has_classes = answers.ndim == 2
    twin_losses = losses(truth, twin_answers)
    differences = twin_losses - losses(truth, answers)
    mean, n = differences.mean(), len(differences)
    variance, freedom = variance_of_mean(differences, units)
    if has_classes:
        variance += 1 / n**2  # half a disagreement each way, so that a few rows that agree do not prove a tie
    margin = stdtrit(freedom, (1 + LEVEL) / 2) * np.sqrt(variance + training_variance)

    # A faultless twin leaves nothing to take a share of. Count it one mistake, or an error of rounding.
    baseline = max(twin_losses.mean(), 1 / n if has_classes else 1e-18 * np.mean(truth**2), np.finfo(float).tiny)
    remaining = np.maximum(1 - np.array([mean, mean - margin, mean + margin]) / baseline, 0)
    gain, lower, upper = (1 - (remaining if has_classes else np.sqrt(remaining))).tolist()

    outcome: Outcome = "no clear difference"
    if lower > 0 and gain >= NEGLIGIBLE_GAIN:
        outcome = "helped"
    elif upper < 0 and gain <= -NEGLIGIBLE_GAIN:
        outcome = "hurt"
    name, style = ("error rate", ".1%") if has_classes else ("error (RMSE)", ".4g")
    opening = "made no clear difference" if outcome == "no clear difference" else outcome
    sentence = (
        f"The unlabelled rows {opening}: the {name} is {error(truth, answers):{style}} with them and "
        f"{error(truth, twin_answers):{style}} without, a gain of {gain:+z.1%} "
        f"({LEVEL:.0%} interval {lower:+z.1%} to {upper:+z.1%})."
    )
    return Verdict(outcome, gain, lower, upper, sentence)


def variance_of_mean(values: Array, units: Array) -> tuple[float, int]:
    """The variance of the mean of `values`, which are independent only between `units`, and its degrees of freedom."""
    codes = np.unique(units, return_inverse=True)[1]
    totals = np.bincount(codes, values - values.mean())
    if len(totals) < 2:
        return float(np.mean(values**2)), 1  # one observation is as uncertain as it is large
    return float((totals**2).sum() / len(values) ** 2 * len(totals) / (len(totals) - 1)), len(totals) - 1
