"""The fitted committee, and how it explains itself."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ssl_core.loop import Description, Model
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.regression.committee.roster import ALL_ROWS, LABELS_ONLY, PSEUDO_LABELS
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import map_rows


@stored("seat")
@dataclass(frozen=True)
class Seat:
    """A member's standing: what it learnt from, its weight, and its held-out RMSE in the target's units."""

    name: str
    source: str
    weight: float
    error: float


@stored("regression_committee")
@dataclass(frozen=True)
class Committee(Model):
    """The weighted mean of `models`, which are those of the `seats` with any weight, in order."""

    seats: tuple[Seat, ...]
    models: tuple[Model, ...]

    def predict(self, X: Array) -> Array:
        weights = [seat.weight for seat in self.seats if seat.weight]

        def answer(rows: Array) -> Array:
            return np.sum([weight * model.predict(rows) for weight, model in zip(weights, self.models, strict=True)], 0)

        return map_rows(answer, X)

    def members(self) -> Mapping[str, Model]:
        names = [f"{seat.name} ({seat.source})" for seat in self.seats if seat.weight]
        return dict(zip(names, self.models, strict=True))

    def describe(self, features: Features) -> Description:
        table = pd.DataFrame(
            [(seat.name, seat.source, round(seat.weight, 3), seat.error) for seat in self.seats],
            columns=["member", "learnt from", "weight", "held-out RMSE"],
        )
        return {
            "Members and their weights": table.sort_values("weight", ascending=False, kind="stable", ignore_index=True),
            "Use of the unlabelled rows": self._account(),
        }

    def _account(self) -> str:
        if all(seat.source == LABELS_ONLY for seat in self.seats):
            return "It stayed with labels only: there were no unlabelled rows, or so many labels that they add nothing."
        views, student = (sum(s.weight for s in self.seats if s.source == each) for each in (ALL_ROWS, PSEUDO_LABELS))
        if not views + student:
            return "It stayed with labels only: nothing from the unlabelled rows clearly lowered the held-out error."
        return (
            f"Held-out real labels supported giving {views:.0%} of the weight to members that learnt the shape "
            f"of all the rows, and {student:.0%} to a student of the pseudo-labels."
        )
