"""Expectation maximisation for any mixture whose components each belong to one class."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from ssl_core.base import ClassificationMethod
from ssl_core.classification.balance import balancing_offsets, class_priors
from ssl_core.loop import (
    Description,
    Geometry,
    Model,
    State,
    reason_to_stop,
)
from ssl_core.models.linear import log_sum_exp, one_hot, softmax
from ssl_core.models.mixture import Mixture
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.utils.arrays import Array, Matrix


@stored("class_posterior")
@dataclass(frozen=True)
class ClassPosterior(Model):
    """A mixture's probability of each class, after adding that class's offset to its log-density.

    Each class has the same number of components, in the order of the classes.
    """

    mixture: Mixture
    offsets: Array
    uses_pseudo_labels: bool = True

    def predict(self, X: Matrix) -> Array:
        return softmax(_by_class(self.mixture.log_joint(X), len(self.offsets)) + self.offsets)

    def describe(self, features: Features) -> Description:
        return self.mixture.describe(features)


class EMMethod[GeometryT: Geometry](ClassificationMethod[GeometryT]):
    """Each iteration is an M step and then an E step. The first M step sees L alone.

    A subclass writes `maximize`, and has the parameters below.
    """

    max_iter: int
    tol: float
    balance: bool

    @abstractmethod
    def maximize(self, geometry: GeometryT, state: State, memberships: Array) -> Mixture:
        """The M step. `memberships` is (n_rows, n_components), and already holds the weight of an unlabelled row."""

    @abstractmethod
    def weight_of_unlabeled(self, geometry: GeometryT, state: State) -> float:
        """λ, what an unlabelled row counts for. It must be the same in every iteration."""

    def rows(self, geometry: GeometryT) -> Matrix:
        """The rows as the mixture sees them."""
        return geometry.X

    def for_new_rows(self, geometry: GeometryT, model: Model) -> Model:
        """`model`, behind whatever makes `rows`."""
        return model

    def first_memberships(self, geometry: GeometryT, state: State) -> Array:
        """(n_rows, n_components), with zeros for U. By default a class is one component."""
        return one_hot(state.labels, state.n_classes)

    def start(self, geometry: GeometryT, y: Array) -> State:
        state = State.initial(y)
        return replace(state, arrays={"memberships": self.first_memberships(geometry, state)})

    def step(self, geometry: GeometryT, state: State) -> tuple[State, Model]:
        given, n_classes = state.given, state.n_classes
        model, log_joint = self._fit(geometry, state)
        component_class = np.arange(log_joint.shape[1]) * n_classes // log_joint.shape[1]
        log_joint[given] = np.where(state.labels[given, None] == component_class, log_joint[given], -np.inf)
        likelihood = self._row_weights(geometry, state) @ log_sum_exp(log_joint) + model.mixture.log_penalty()

        memberships = softmax(log_joint + model.offsets[component_class])
        moved = np.abs(memberships - state.arrays["memberships"])[~given].sum() / max(2 * (~given).sum(), 1)
        posterior = memberships[~given] @ one_hot(component_class, n_classes)
        stop = reason_to_stop(state, self.max_iter, exhausted=given.all(), converged=moved <= self.tol)
        arrays = {**state.arrays, "memberships": memberships}
        metrics = {"log_likelihood": float(likelihood), "moved": float(moved)}
        state = state.soft_classify(posterior, arrays=arrays, metrics=metrics, stop_reason=stop)
        return state, self.for_new_rows(geometry, model)

    def finish(self, geometry: GeometryT, state: State) -> Model:
        return self.for_new_rows(geometry, self._fit(geometry, state)[0])

    def _row_weights(self, geometry: GeometryT, state: State) -> Array:
        return np.where(state.given, geometry.weights(state), self.weight_of_unlabeled(geometry, state))

    def _fit(self, geometry: GeometryT, state: State) -> tuple[ClassPosterior, Array]:
        memberships = state.arrays["memberships"] * self._row_weights(geometry, state)[:, None]
        mixture = self.maximize(geometry, state, memberships)
        log_joint, offsets = mixture.log_joint(self.rows(geometry)), np.zeros(state.n_classes)
        if self.balance:
            priors = class_priors(geometry, state)
            offsets = balancing_offsets(_by_class(log_joint[~state.given], state.n_classes), priors)
        return ClassPosterior(mixture, offsets, self.weight_of_unlabeled(geometry, state) > 0), log_joint


def _by_class(log_joint: Array, n_classes: int) -> Array:
    """Sum each class's components."""
    per_class = log_joint.shape[1] // n_classes
    return log_joint if per_class == 1 else log_sum_exp(log_joint.reshape(-1, per_class)).reshape(-1, n_classes)
