"""A method's answers and its rivals', for real labels that none of them saw."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from ssl_core.evaluation.scores import error, losses, score
from ssl_core.utils.arrays import Array


@dataclass(frozen=True)
class Trial:
    """Answers are shaped like `Model.predict`'s.

    Attributes
    ----------
    rows : the input rows that were scored.
    units : a code for each, which it shares with its duplicates and its group.
    twin : from the same method, on labels only.
    guess : the mean of the training labels, or the classes' shares of them.
    members : from each part of the method's model that also predicts alone.
    """

    rows: Array
    units: Array
    truth: Array
    method: Array
    twin: Array
    forest: Array
    guess: Array
    members: dict[str, Array]

    @classmethod
    def join(cls, trials: Sequence[Trial]) -> Trial:
        """Folds, one after the other. A member stays if every fold had it."""
        arrays = {f.name: np.concatenate([getattr(trial, f.name) for trial in trials]) for f in fields(cls)[:-1]}
        names = [name for name in trials[0].members if all(name in trial.members for trial in trials)]
        members = {name: np.concatenate([trial.members[name] for trial in trials]) for name in names}
        return cls(**arrays, members=members)

    @property
    def has_classes(self) -> bool:
        return self.method.ndim == 2

    @property
    def beats_guessing(self) -> bool:
        return error(self.truth, self.method) < error(self.truth, self.guess)

    def metrics(self, prefix: str = "") -> dict[str, float]:
        return {
            **score(self.truth, self.method, prefix),
            **score(self.truth, self.twin, f"{prefix}labels_only_"),
            **score(self.truth, self.forest, f"{prefix}forest_"),
        }

    def member_errors(self) -> pd.Series:
        return pd.Series({name: error(self.truth, answers) for name, answers in self.members.items()}, dtype=float)

    def error_correlations(self) -> pd.DataFrame:
        """Between the members' residuals, or their misclassifications. NaN for a member that never errs."""
        errors = {
            name: losses(self.truth, answers) if self.has_classes else answers - self.truth
            for name, answers in self.members.items()
        }
        return pd.DataFrame(errors).corr()
