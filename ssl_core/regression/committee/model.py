"""The fitted committee, and how it explains itself."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ssl_core.features import Array, Features
from ssl_core.loop import Description, Model
from ssl_core.parallel import map_rows

BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Seat:
    """A member's standing: its weight, and its held-out RMSE in the target's units."""

    name: str
    learnt_from: str
    weight: float
    error: float


@dataclass(frozen=True)
class Committee(Model):
    """The weighted mean of `models`, which are those of the `seats` with any weight, in order."""

    seats: tuple[Seat, ...]
    models: tuple[Model, ...]
    use_of_unlabeled_rows: str

    def predict(self, X: Array) -> Array:
        weights = [seat.weight for seat in self.seats if seat.weight]

        def answer(rows: Array) -> Array:
            return np.sum([weight * model.predict(rows) for weight, model in zip(weights, self.models, strict=True)], 0)

        return map_rows(answer, X, BLOCK_ROWS)

    def members(self) -> Mapping[str, Model]:
        names = [f"{seat.name} ({seat.learnt_from})" for seat in self.seats if seat.weight]
        return dict(zip(names, self.models, strict=True))

    def describe(self, features: Features) -> Description:
        table = pd.DataFrame(
            [(seat.name, seat.learnt_from, round(seat.weight, 3), seat.error) for seat in self.seats],
            columns=["member", "learnt from", "weight", "held-out RMSE"],
        )
        return {
            "Members and their weights": table.sort_values("weight", ascending=False, kind="stable", ignore_index=True),
            "Use of the unlabelled rows": self.use_of_unlabeled_rows,
        }
