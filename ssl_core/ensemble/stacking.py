"""Weigh members by their held-out errors on real labels (Breiman 1996)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import nnls

from ssl_core.ensemble.dataset import Dataset
from ssl_core.utils.arrays import Array, at_most

N_DRAWS, MOST_ROWS = 24, 5000
WILD_ERROR = 6.0
"""A measurement that all members miss by this many times the usual error counts half, and none counts without bound."""
LEAST_WEIGHT = 0.03
"""A member with less is dropped: it would cost as much as any other to ask."""


@dataclass(frozen=True)
class Prior:
    """What the weights are until the labels say otherwise.

    Attributes
    ----------
    shrinkage : the pull towards the members' priors, worth about this many rows.
    typical : picks the size of those rows' squared errors, given the members'.
    least_evidence : how much the members that use unlabelled rows must raise the held-out log-likelihood, since some
        rise comes by luck. At 4, that is a tenth off the RMSE with 40 labels, and a hundredth with 400.
    """

    shrinkage: float
    typical: Callable[[Array], float]
    least_evidence: float


@dataclass(frozen=True)
class Stack:
    """The evidence on the members.

    Attributes
    ----------
    rows : (n_rows,) the labelled rows that were held out.
    products : (n_rows, n_members, n_members) of the members' errors on each, averaged over repeated folds.
    counts : (n_rows,) how much each counts.
    draws : (n_draws, n_rows) Bayesian bootstraps of whole groups. The weights are averaged over them.
    """

    rows: Array
    products: Array
    counts: Array
    draws: Array
    prior: Prior

    @classmethod
    def of(cls, held_out: Array, data: Dataset, prior: Prior) -> Self:
        """From (n_members, n_answers, ...) answers, in the order of `data.held_out`."""
        row_of = data.held_out.nonzero()[1]
        rows = at_most(np.unique(row_of), MOST_ROWS)
        kept = np.flatnonzero(np.isin(row_of, rows))
        errors = (held_out[:, kept] - data.y[row_of[kept]]).reshape(len(held_out), len(kept), -1).swapaxes(0, 1)
        products, place = np.zeros((len(rows), len(held_out), len(held_out))), np.searchsorted(rows, row_of[kept])
        np.add.at(products, place, errors @ errors.mT / np.bincount(place)[place, None, None])
        units = data.replicates if data.groups is None else np.unique(data.groups, return_inverse=True)[1]
        draws = np.random.default_rng(data.seed).exponential(size=(N_DRAWS, len(data.y)))[:, units[rows]]
        if data.y.ndim == 1:  # by the first member alone, so that later ones cannot change the labels-only weights
            sizes = products[:, 0, 0]
            products /= (1 + sizes / (WILD_ERROR**2 * 2 * (np.median(sizes) or np.inf)))[:, None, None]
        else:  # a rare class's few rows hold most of the errors, so the labels tell less than their number suggests
            balance = data.y.shape[1] * (1 - np.sum(data.y.mean(axis=0) ** 2)) / (data.y.shape[1] - 1)
            noise = 2 * np.sqrt(data.y.shape[1] - 1) / data.y.shape[1]  # among many classes, a row tells more
            prior = replace(
                prior, shrinkage=prior.shrinkage * noise / balance, least_evidence=prior.least_evidence * balance
            )
        return cls(rows, products, data.weights[rows], draws, prior)

    def weigh(self, priors: Array, labels_only: Array, without: Array | None = None) -> tuple[Array, Array]:
        """The members' weights, and those of the members in the mask `labels_only` on their own.

        The others get weight only if that clearly lowers the error. Labelled rows in the mask `without` have no say.
        """
        counts = self.counts if without is None else self.counts * ~without[self.rows]
        total, drawn = np.tensordot(counts, self.products, 1), np.tensordot(self.draws * counts, self.products, 1)
        own = total.diagonal() / (counts.sum() or 1.0)

        def mix(allowed: Array) -> Array:
            pull = self.prior.shrinkage * self.prior.typical(own[allowed]) + 1e-9 * own[allowed].max() or 1.0
            weights = np.zeros(len(allowed))
            products = drawn[:, allowed][:, :, allowed] + np.diag(pull / priors[allowed])
            weights[allowed] = convex_weights(products).mean(axis=0)
            weights[weights < min(LEAST_WEIGHT, weights.max())] = 0
            return weights / weights.sum()

        alone = mix(labels_only)
        if labels_only.all() or not counts.any():
            return alone, alone
        joint = mix(np.ones_like(labels_only))
        to_beat = alone @ total @ alone * np.exp(-2 * self.prior.least_evidence / counts.sum())
        return joint if joint[~labels_only].any() and joint @ total @ joint < to_beat else alone, alone


def convex_weights(products: Array) -> Array:
    """For each positive definite matrix P of a stack, the w ≥ 0 with a sum of 1 that minimises wᵀ·P·w.

    It points the same way as the x ≥ 0 that minimises xᵀ·P·x − 2·Σx, which is a least-squares problem.
    """
    roots = np.linalg.cholesky(products)
    targets = np.linalg.solve(roots, np.ones(roots.shape[-1]))
    weights = np.array([nnls(root.T, target)[0] for root, target in zip(roots, targets, strict=True)])
    return weights / weights.sum(axis=1, keepdims=True)
