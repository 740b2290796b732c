"""From a model's raw answers to a user's: values that the target can have, and the class that matters."""

from dataclasses import dataclass, field, replace
from typing import Self, get_args

import numpy as np
from scipy.optimize import brentq
from scipy.special import bdtr, expit, logit, ndtr

from ssl_core.errors import InputError, unknown_name
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.categories import level_key
from ssl_core.preprocessing.targets import Target
from ssl_core.settings import Metric
from ssl_core.utils.arrays import Array

FOR_MEASUREMENTS = ("rmse", "mae")
RARE_SHARE, RARE_BY_CHANCE = 0.3, 0.01
"""A class is rare below this much of an even share, unless chance explains that: of two classes, below 15%."""
PILE_SHARE, FEWEST_IN_A_PILE = 0.05, 4
FEWEST_LABELS = 10
WHOLES = (1.0, 100.0)


@stored("decision")
@dataclass(frozen=True)
class Decision:
    """What answers are judged by, and so how they are chosen.

    Attributes
    ----------
    lowest, highest : the range that a measurement evidently has.
    positive : the code of the class that matters, if one does.
    weights : by class code. The answer is the class with the largest probability times its weight.
    """

    metric: Metric
    lowest: float = -np.inf
    highest: float = np.inf
    positive: int | None = None
    weights: Array = field(default_factory=lambda: np.ones(1))

    @classmethod
    def of(cls, target: Target, metric: Metric | None, positive: object, extrapolates: bool = False) -> Self:
        """If the blank rows lie beyond the labelled ones, labels that stop short of 1 or 100 do not prove a share."""
        values = target.values[~np.isnan(target.values)]
        if metric not in (None, *get_args(Metric.__value__)):
            raise unknown_name("metric", metric, get_args(Metric.__value__))
        if metric is not None and (metric in FOR_MEASUREMENTS) != (target.classes is None):
            raise InputError(
                f"The metric {metric} is not for {'classes' if metric in FOR_MEASUREMENTS else 'a measurement'}."
            )
        if target.classes is None:
            if positive is not None:
                raise InputError("--positive names a class, and this target is a measurement. Leave it out.")
            return cls(metric or "rmse", *_evident_range(target, () if extrapolates else WHOLES))
        counts = np.bincount(values.astype(int))
        rare = _rare_classes(counts)
        code = None if positive is None else _code_of(positive, target.classes)
        if code is None and (len(rare) == 1 or metric == "f1"):
            code = int(counts.argmin())
        if metric is None:
            one_matters = positive is not None or len(counts) == 2
            metric = "accuracy" if code is None and not len(rare) else "f1" if one_matters else "macro_f1"
        return cls(metric, positive=code)

    def tuned(self, probabilities: Array | None, shares: Array) -> Self:
        """With the weights that serve the metric best on rows with these probabilities, given the labels' `shares`."""
        if self.metric == "accuracy":
            return self
        weights = 1 / shares if self.metric == "balanced_accuracy" else np.ones(len(shares))
        if self.metric != "balanced_accuracy":
            for code in [self.positive] if self.metric == "f1" else np.flatnonzero(shares < 1 / len(shares)):
                share = float(shares[code])
                usual = np.sqrt(1 / share - 1)  # halfway between the likeliest class and even recall
                weights[code] = usual if probabilities is None else _best_odds_for_f1(probabilities[:, code], share)
        return replace(self, weights=weights)

    def decide(self, answers: Array) -> Array:
        """Values within the range, or class codes. A tie goes to the class that was seen first."""
        if answers.ndim == 1:
            return np.clip(answers, self.lowest, self.highest)
        return (answers * self.weights).argmax(axis=1)


def _evident_range(target: Target, wholes: tuple[float, ...]) -> tuple[float, float]:
    """An amount is never negative, a share ends at 1 or 100, and labels pile up at the ends of a scale."""
    known = ~np.isnan(target.values)
    values, censoring = (
        target.values[known],
        np.zeros(known.sum()) if target.censoring is None else target.censoring[known],
    )
    if len(values) < FEWEST_LABELS:
        return -np.inf, np.inf
    lowest, highest = (
        end
        if np.sum(values == end) >= max(FEWEST_IN_A_PILE, PILE_SHARE * len(values)) and side not in censoring
        else side * np.inf
        for end, side in ((values.min(), -1), (values.max(), 1))
    )
    if values.min() >= 0 and not (values[censoring < 0] <= 0).any():
        lowest = max(lowest, 0.0)
        for whole in wholes:
            expected_beyond = len(values) * ndtr((values.mean() - whole) / (values.std() or 1.0))
            if values.max() <= whole and expected_beyond > 0.5 and 1 not in censoring:
                highest = min(highest, whole)
    return float(lowest), float(highest)


def _rare_classes(counts: Array) -> Array:
    chance = bdtr(counts, counts.sum(), 1 / len(counts)) * len(counts)
    return np.flatnonzero((counts < RARE_SHARE * counts.mean()) & (chance < RARE_BY_CHANCE))


def _code_of(name: object, classes: Array) -> int:
    for spelled in (str, level_key):
        if spelled(name) in (names := list(map(spelled, classes.tolist()))):
            return names.index(spelled(name))
    raise unknown_name("class", name, classes.tolist())


def _best_odds_for_f1(probabilities: Array, share: float) -> float:
    """What to multiply a class's odds by, so that the rows that are given it have the largest expected F1.

    The probabilities are first shifted to average the class's share of the labels, since few methods are calibrated.
    """
    logits = np.sort(logit(np.clip(probabilities, 1e-9, 1 - 1e-9)))[::-1]
    chances = expit(logits + brentq(lambda shift: expit(logits + shift).mean() - share, -50, 50))
    last = np.argmax(np.cumsum(chances) / (np.arange(1, len(chances) + 1) + chances.sum()))
    below = logits[logits < logits[last]]
    return float(np.exp(-(logits[last] + below[0]) / 2)) if len(below) else 1.0
