"""A linear model in the user's units, and how to write one down."""

from dataclasses import dataclass

import numpy as np

from ssl_core.loop import Description, Model
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.utils.arrays import Array


@stored("equation")
@dataclass(frozen=True)
class Equation(Model):
    coefficients: Array
    intercept: float

    def predict(self, X: Array) -> Array:
        return np.einsum("ij,j->i", X, self.coefficients) + self.intercept  # BLAS would round by the batch

    def describe(self, features: Features) -> Description:
        return {"Linear equation": self.text(features)}

    def text(self, features: Features) -> str:
        """Such as ``46.2 - 0.0076 * weight + 1.9 * [origin=Japan]``. A bracket is 1 where it holds, else 0."""
        text = f"{self.intercept:.6g}"
        for index in np.flatnonzero(self.coefficients):
            name, coefficient = features.names[index], self.coefficients[index]
            term = f"[{name}]" if features.kinds[index] == "indicator" else name
            text += f" {'-' if coefficient < 0 else '+'} {abs(coefficient):.6g} * {term}"
        return text
