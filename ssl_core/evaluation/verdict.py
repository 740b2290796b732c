"""Did the unlabelled rows help? Compare a method with its labels-only twin on the same real labels."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from ssl_core.evaluation.scores import error, score
from ssl_core.evaluation.validation import Trial
from ssl_core.utils.arrays import Array

type Outcome = Literal["helped", "hurt", "no clear difference"]

NEGLIGIBLE_GAIN = 0.01
CHANCE_GAIN_IN_LOG_LOSS = 1.25
"""Over the root of the number of labels. Two equally good models differ by that much on a lucky sample."""
LUCK = 1.2
"""In standard errors."""


class Gain(NamedTuple):
    """The share of a rival's error that the method removes, and its interval."""

    value: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Verdict:
    """`gain` is over the twin."""

    outcome: Outcome
    gain: Gain


NO_DIFFERENCE = Verdict("no clear difference", Gain(0.0, 0.0, 0.0))


def level_of(trial: Trial) -> float:
    """A class says less than a measurement. At 90%, a few dozen would seldom show even a halved error."""
    return 0.8 if trial.has_classes else 0.9


def judge(trial: Trial) -> Verdict:
    """The verdict is clear if the interval leaves out zero, the gain is not negligible, and the answers agree with it.

    A model that is no better than a blind guess has learnt nothing, even where its twin overfits and does worse.
    """
    gain, metrics = (
        gain_over(trial, "labels_only", trial.training_variance),
        trial.metrics() if trial.has_classes else {},
    )
    negligible = max(NEGLIGIBLE_GAIN, trial.has_classes * CHANCE_GAIN_IN_LOG_LOSS / np.sqrt(len(trial.rows)))
    lead = metrics[trial.decision.metric] - metrics[f"labels_only_{trial.decision.metric}"] if trial.has_classes else 0
    if gain.lower > 0 and gain.value >= negligible and lead >= 0 and beats_guessing(trial):
        return Verdict("helped", gain)
    return Verdict(
        "hurt" if gain.upper < 0 and gain.value <= -negligible and lead <= 0 else "no clear difference", gain
    )


def beats_guessing(trial: Trial) -> bool:
    """By more than luck would. Where a class is rare, the model must also find some of it."""
    differences = trial.proper_losses["guess"] - trial.proper_losses["method"]
    if differences.mean() <= LUCK * np.sqrt(variance_of_mean(differences, trial.units)[0]):
        return False
    if trial.has_classes and trial.decision.metric != "accuracy":
        return score(trial.truth, trial.method, "", trial.decision)["balanced_accuracy"] > 1 / len(
            np.unique(trial.truth)
        )
    return error(trial.truth, trial.method) < error(trial.truth, trial.rivals["guess"])


def gain_over(trial: Trial, rival: str, training_variance: float = 0.0) -> Gain:
    """A paired t interval on the difference in loss, turned into a share of the rival's error.

    `training_variance` is what the luck of training adds to the variance of the mean difference. The scored rows
    cannot show it, and an interval without it is too narrow.
    """
    rival_losses = trial.proper_losses[rival]
    differences = rival_losses - trial.proper_losses["method"]
    mean, n = differences.mean(), len(differences)
    variance, freedom = variance_of_mean(differences, trial.units)
    margin = stdtrit(freedom, (1 + level_of(trial)) / 2) * np.sqrt(variance + training_variance)

    # A faultless rival leaves nothing to take a share of. Count it one mistake, or an error of rounding.
    least = 1 / n if trial.has_classes else 1e-18 * np.mean(trial.truth**2) or 1e-18
    remaining = np.maximum(1 - np.array([mean, mean - margin, mean + margin]) / max(rival_losses.mean(), least), 0)
    return Gain(*(1 - (np.sqrt(remaining) if trial.decision.metric == "rmse" else remaining)).tolist())


def variance_of_mean(values: Array, units: Array) -> tuple[float, int]:
    """For values that are independent only between `units`. Also the degrees of freedom."""
    totals = np.bincount(np.unique(units, return_inverse=True)[1], values - values.mean())
    if len(totals) < 2:
        return float(np.mean(values**2)), 1  # one observation is as uncertain as it is large
    return float((totals**2).sum() / len(values) ** 2 * len(totals) / (len(totals) - 1)), len(totals) - 1
