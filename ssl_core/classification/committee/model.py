"""The fitted committee."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ssl_core.classification.committee.familiarity import Familiarity
from ssl_core.classification.committee.member import Member
from ssl_core.classification.committee.weights import Trust
from ssl_core.classification.views import Views
from ssl_core.loop import Description, Model
from ssl_core.models.linear import softmax
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import map_rows

BLOCK_ROWS = 2048


@dataclass(frozen=True)
class Blend(Model):
    """The softmax of the members' shares times their `factors`. It tends to even odds on unfamiliar rows."""

    parts: tuple[Member, ...]
    factors: tuple[float, ...]
    familiarity: Familiarity

    def predict(self, X: Matrix) -> Array:
        return map_rows(self._predict_block, X, BLOCK_ROWS)

    def _predict_block(self, rows: Matrix) -> Array:
        scores = sum(factor * part.predict(rows) for factor, part in zip(self.factors, self.parts, strict=True))
        return softmax(self.familiarity.of(rows)[:, None] * scores)


@stored("class_committee")
@dataclass(frozen=True)
class Committee(Model):
    """The members that earned a weight, and the record of all that were tried.

    Attributes
    ----------
    names : of every member that was tried, in the order of `trust`.
    seated : the fitted members whose weight is not zero.
    """

    names: tuple[str, ...]
    trust: Trust
    seated: dict[str, Member]
    familiarity: Familiarity
    views: Views | None
    n_unlabeled: int

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self.names, self.trust.weights.tolist(), strict=True))

    @property
    def uses_unlabeled(self) -> bool:
        return bool(self.trust.weights[~self.trust.supervised].any())

    def predict(self, X: Matrix) -> Array:
        factors = tuple(self.trust.sharpness * self.weights[name] for name in self.seated)
        return Blend(tuple(self.seated.values()), factors, self.familiarity).predict(X)

    def members(self) -> Mapping[str, Model]:
        return {name: Blend((part,), (self.trust.sharpness,), self.familiarity) for name, part in self.seated.items()}

    def describe(self, features: Features) -> Description:
        table = pd.DataFrame(
            {
                "member": self.names,
                "learns from": np.where(self.trust.supervised, "labels only", "labelled and unlabelled rows"),
                "weight": self.trust.weights.round(3),
                "held-out error": self.trust.errors.round(3) if self.trust.n_held_out else np.nan,
            }
        )
        description: Description = {
            "Use of the unlabelled rows": self._finding(),
            "Members and their weights": table.sort_values("weight", ascending=False, kind="stable", ignore_index=True),
        }
        if self.views is not None:
            description["Views"] = self.views.describe(features)
        return description

    def _finding(self) -> str:
        if not self.n_unlabeled:
            return "There were no unlabelled rows, so the committee learned from labels only."
        if self.trust.supervised.all():
            return "The committee stayed with labels only: most unlabelled rows lie far from the labelled ones."
        if not self.trust.n_held_out:
            return "The committee stayed with labels only: no label could be held out to judge the unlabelled rows by."
        evidence = (
            f"On {self.trust.n_held_out} held-out labels, its squared error was {self.trust.loss:.3f} "
            f"with the unlabelled rows and {self.trust.labels_only_loss:.3f} without."
        )
        if not self.uses_unlabeled:
            return f"The committee stayed with labels only. {evidence}"
        share = self.trust.weights[~self.trust.supervised].sum()
        return f"The committee gave {share:.0%} of its weight to members that learn from unlabelled rows. {evidence}"
