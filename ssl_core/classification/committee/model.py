"""The fitted committee."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ssl_core.classification.committee.member import Member
from ssl_core.classification.committee.weights import Trust
from ssl_core.classification.linear import softmax
from ssl_core.classification.views import Views
from ssl_core.features import Array, Features, Matrix
from ssl_core.loop import Description, Model
from ssl_core.parallel import map_rows

BLOCK_ROWS = 2048


@dataclass(frozen=True)
class Blend(Model):
    """The softmax of the members' weighted shares."""

    parts: tuple[Member, ...]
    factors: Array

    def predict(self, X: Matrix) -> Array:
        def answer(rows: Matrix) -> Array:
            return softmax(
                sum(factor * part.predict(rows) for factor, part in zip(self.factors, self.parts, strict=True))
            )

        return map_rows(answer, X, BLOCK_ROWS)


@dataclass(frozen=True)
class Committee(Model):
    """The members that earned a weight, and the record of all that were tried.

    Attributes
    ----------
    names, supervised : of every member that was tried, in the order of `trust`.
    seated : the fitted members whose weight is not zero.
    n_held_out : how many real labels judged them.
    """

    names: tuple[str, ...]
    supervised: Array
    trust: Trust
    seated: dict[str, Member]
    n_held_out: int
    views: Views | None

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self.names, self.trust.weights.tolist(), strict=True))

    @property
    def uses_unlabeled(self) -> bool:
        return bool(self.trust.weights[~self.supervised].any())

    def predict(self, X: Matrix) -> Array:
        factors = self.trust.sharpness * np.array([self.weights[name] for name in self.seated])
        return Blend(tuple(self.seated.values()), factors).predict(X)

    def members(self) -> Mapping[str, Model]:
        return {name: Blend((member,), np.array([self.trust.sharpness])) for name, member in self.seated.items()}

    def describe(self, features: Features) -> Description:
        table = pd.DataFrame(
            {
                "member": self.names,
                "learns from": np.where(self.supervised, "labels only", "labelled and unlabelled rows"),
                "weight": self.trust.weights.round(3),
                "held-out error": self.trust.errors.round(3) if self.n_held_out else np.nan,
            }
        )
        description: Description = {
            "What the committee took from the unlabelled rows": self._finding(),
            "Members and their weights": table.sort_values("weight", ascending=False, kind="stable", ignore_index=True),
        }
        if self.views is not None:
            description["Views"] = self.views.describe(features)
        return description

    def _finding(self) -> str:
        if self.supervised.all():
            return "There were no unlabelled rows, so the committee learned from labels only."
        if not self.n_held_out:
            return "The committee stayed with labels only: no label could be held out to judge the unlabelled rows by."
        evidence = (
            f"On {self.n_held_out} held-out labels, its squared error was {self.trust.loss:.3f} with the unlabelled "
            f"rows and {self.trust.labels_only_loss:.3f} without."
        )
        if not self.uses_unlabeled:
            return f"The committee stayed with labels only. {evidence}"
        share = self.trust.weights[~self.supervised].sum()
        return f"The committee gave {share:.0%} of its weight to members that learn from unlabelled rows. {evidence}"
