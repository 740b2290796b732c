"""Did the unlabelled rows help? Compare a method with its labels-only twin on the same real labels."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from ssl_core.evaluation.scores import error, losses
from ssl_core.evaluation.trial import Trial
from ssl_core.utils.arrays import Array

type Outcome = Literal["helped", "hurt", "no clear difference"]

LEVEL = 0.9
NEGLIGIBLE_GAIN = 0.01


class Gain(NamedTuple):
    """The share of a rival's error that the method removes, and its 90% interval."""

    value: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Verdict:
    """`gain`, `lower` and `upper` are the `Gain` over the twin."""

    outcome: Outcome
    gain: float
    lower: float
    upper: float
    sentence: str


NO_UNLABELED_ROWS = Verdict(
    "no clear difference", 0.0, 0.0, 0.0, "There were no unlabelled rows to learn from, so no clear difference."
)


def judge(trial: Trial, training_variance: float) -> Verdict:
    """The verdict is clear if the interval leaves out zero and the gain is not negligible.

    A model that is no better than a blind guess has learnt nothing, even where its twin overfits and does worse.
    """
    gain = gain_over(trial, trial.twin, training_variance)
    outcome: Outcome = "no clear difference"
    if gain.lower > 0 and gain.value >= NEGLIGIBLE_GAIN and trial.beats_guessing:
        outcome = "helped"
    elif gain.upper < 0 and gain.value <= -NEGLIGIBLE_GAIN:
        outcome = "hurt"
    name, style = ("error rate", ".1%") if trial.has_classes else ("error (RMSE)", ",.4g")
    with_them, without = (error(trial.truth, answers) for answers in (trial.method, trial.twin))
    if not trial.has_classes and with_them >= 1000:
        style = ",.0f"
    sentence = (
        f"The unlabelled rows {'made ' * (outcome == 'no clear difference')}{outcome}: "
        f"the {name} is {with_them:{style}} with them and {without:{style}} without, "
        f"a gain of {gain.value:+z.1%} ({LEVEL:.0%} interval {gain.lower:+z.1%} to {gain.upper:+z.1%})."
    )
    return Verdict(outcome, *gain, sentence)


def gain_over(trial: Trial, rival: Array, training_variance: float = 0.0) -> Gain:
    """A paired t interval on the difference in loss, turned into a share of the rival's error.

    `training_variance` is what the luck of training adds to the variance of the mean difference. The scored rows
    cannot show it, and an interval without it is too narrow.
    """
    rival_losses = losses(trial.truth, rival)
    differences = rival_losses - losses(trial.truth, trial.method)
    mean, n = differences.mean(), len(differences)
    variance, freedom = _variance_of_mean(differences, trial.units)
    if trial.has_classes:
        variance += 1 / n**2  # half a disagreement each way, so that a few rows that agree do not prove a tie
    margin = stdtrit(freedom, (1 + LEVEL) / 2) * np.sqrt(variance + training_variance)

    # A faultless rival leaves nothing to take a share of. Count it one mistake, or an error of rounding.
    least = 1 / n if trial.has_classes else 1e-18 * np.mean(trial.truth**2) or 1e-18
    remaining = np.maximum(1 - np.array([mean, mean - margin, mean + margin]) / max(rival_losses.mean(), least), 0)
    return Gain(*(1 - (remaining if trial.has_classes else np.sqrt(remaining))).tolist())


def _variance_of_mean(values: Array, units: Array) -> tuple[float, int]:
    """For values that are independent only between `units`. Also the degrees of freedom."""
    totals = np.bincount(np.unique(units, return_inverse=True)[1], values - values.mean())
    if len(totals) < 2:
        return float(np.mean(values**2)), 1  # one observation is as uncertain as it is large
    return float((totals**2).sum() / len(values) ** 2 * len(totals) / (len(totals) - 1)), len(totals) - 1
