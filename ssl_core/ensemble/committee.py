"""The fitted committee, and how it explains itself."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
lazy import pandas as pd

from ssl_core.classification.views import Views
from ssl_core.ensemble.learner import Source
from ssl_core.ensemble.links import Rescaling, Softmax
from ssl_core.loop import Description, Model
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import map_rows

NO_GAIN = "no model that also learns from unlabelled rows earned any"


@stored("committee")
@dataclass(frozen=True)
class Committee(Model):
    """The weighted mean of the members' scores, as answers.

    Attributes
    ----------
    weights, sources : of every member that was tried.
    models : of those whose weight is not zero.
    reason : why it stayed with labels only, if it did.
    """

    weights: dict[str, float]
    sources: dict[str, str]
    models: dict[str, Model]
    link: Rescaling | Softmax
    reason: str = NO_GAIN
    views: Views | None = None

    def predict(self, X: Matrix) -> Array:
        weights = np.array([[self.weights[name]] for name in self.models])

        def answer(rows: Matrix) -> Array:
            scores = self.link.bound(np.array([part.predict(rows) for part in self.models.values()]))
            return self.link.answer(self.link.mix(scores, weights), rows)

        return map_rows(answer, X, block=1024)

    @property
    def uses_pseudo_labels(self) -> bool:
        return any(self.sources[name] == Source.PSEUDO_LABELS for name in self.models)

    def members(self) -> Mapping[str, Model]:
        return {name: replace(self, weights={name: 1.0}, models={name: part}) for name, part in self.models.items()}

    def describe(self, features: Features) -> Description:
        rows = [(name, self.sources[name], round(weight, 3)) for name, weight in self.weights.items()]
        table = pd.DataFrame(rows, columns=["member", "learns from", "weight"])
        share = sum(self.weights[name] for name in self.models if self.sources[name] != Source.LABELS)
        used = f"Models that also learn from unlabelled rows have {share:.0%} of the weight."
        return {
            "Use of the unlabelled rows": used if share else f"All the weight is on labels only: {self.reason}.",
            "Members and their weights": table.sort_values("weight", ascending=False, kind="stable", ignore_index=True),
            **({} if self.views is None else {"Views": self.views.describe(features)}),
        }
