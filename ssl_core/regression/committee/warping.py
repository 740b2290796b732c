"""Teach a member a less skewed target, and turn its answers back."""

from dataclasses import dataclass, replace

import numpy as np

from ssl_core.regression.committee.lesson import Fit, Lesson, LinkedModel, Member
from ssl_core.utils.arrays import Array

POWERS = np.linspace(-0.45, 2.45, 30)
"""They miss 0 and 2, where the transform's formula has only a limit."""
REACH = 0.25
"""How far beyond the labels an answer may lie, as a share of their range. The inverse grows fast out there."""


@dataclass(frozen=True)
class Warped:
    """A member that learns the labels under the power transform that makes them most normal (Yeo and Johnson 2000).

    The inverse of a mean is no mean, so an answer is averaged over the held-out errors as it is turned back
    (Duan 1983).
    """

    member: Member

    def fit(self, lesson: Lesson, tuned: Array | None = None) -> Fit:
        y = lesson.y
        stretch = np.mean(np.sign(y) * np.log1p(np.abs(y)))
        power = min(POWERS, key=lambda power: np.log(_transform(y, power).std()) - power * stretch)
        values = np.linspace(y.min() - REACH * np.ptp(y), y.max() + REACH * np.ptp(y), 400)
        warped, inner = _transform(y, power), _transform(values, power)
        warped, inner = ((part - warped.mean()) / warped.std() for part in (warped, inner))
        fit = self.member.fit(replace(lesson, y=warped), tuned)
        errors = np.quantile(warped - fit.held_out, np.linspace(0.025, 0.975, 20))
        model = LinkedModel(fit.model, inner, np.interp(inner[:, None] + errors, inner, values).mean(axis=1))
        return Fit(model, model.link(fit.held_out), lambda X: model.link(fit.by_fold(X)), fit.tuned)


def _transform(y: Array, power: float) -> Array:
    powers = np.where(y >= 0, power, 2 - power)
    return np.sign(y) * np.expm1(powers * np.log1p(np.abs(y))) / powers
