"""How far to trust each member, judged on real labels that it did not see."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from ssl_core.classification.linear import log_sum_exp
from ssl_core.features import Array

PULL_TO_EQUAL = 16.0
SMALLEST_WEIGHT = 0.02
USUAL_SHARPNESS = 5.0
SHARPNESSES = np.geomspace(0.5, 40, 60)
NEEDED_GAIN = 0.0


@dataclass(frozen=True)
class Trust:
    """The members' weights, and the evidence for them.

    Attributes
    ----------
    weights : (n_members,) at least 0, with a sum of 1.
    fold_weights : (n_folds, n_members) the same without each fold's rows.
    sharpness : log-probability per unit of the weighted shares.
    errors : (n_members,) each member's held-out error rate.
    loss, labels_only_loss : the held-out squared error of all the members together, and of the supervised ones.
    """

    weights: Array
    fold_weights: Array
    sharpness: float
    errors: Array
    loss: float
    labels_only_loss: float


def weigh(shares: Array, targets: Array, folds: Array, n_folds: int, supervised: Array) -> Trust:
    """From the (n_members, n_rows, n_classes) held-out `shares` of rows with these one-hot `targets`.

    The members outside the mask `supervised` get no weight unless the committee does better with them. More members
    can always fit the rows that choose their weights, so each fold is judged by weights from the other folds.
    """
    rivals = [_stack(shares, targets, folds, n_folds, allowed) for allowed in (supervised, np.ones_like(supervised))]
    own, joint = (((blend - targets) ** 2).sum(axis=1) for _, blend in rivals)
    gain = own - joint
    weights, blend = rivals[int(gain.sum() > NEEDED_GAIN * np.linalg.norm(gain))]
    n_rows = max(len(targets), 1)
    errors = (shares.argmax(axis=2) != targets.argmax(axis=1)).sum(axis=1) / n_rows
    sharpness = fit_sharpness(blend, targets)
    return Trust(weights[-1], weights[:-1], sharpness, errors, float(joint.sum() / n_rows), float(own.sum() / n_rows))


def fit_sharpness(shares: Array, targets: Array) -> float:
    """The factor that makes the softmax of `shares` likeliest, under a prior that keeps it finite if none is wrong."""
    scores = (SHARPNESSES[:, None, None] * shares).reshape(-1, shares.shape[1])
    likelihoods = SHARPNESSES * np.vdot(shares, targets) - log_sum_exp(scores).reshape(len(SHARPNESSES), -1).sum(axis=1)
    return float(SHARPNESSES[np.argmax(likelihoods - np.log(SHARPNESSES / USUAL_SHARPNESS) ** 2)])


def convex_weights(residuals: Array) -> Array:
    """The mix of these (n_members, n_rows, n_classes) errors with the least squares, pulled towards equal weights."""
    n_members, n_rows, n_classes = residuals.shape
    equal = np.full(n_members, 1 / n_members)
    products = np.tensordot(residuals, residuals, axes=([1, 2], [1, 2]))
    noise = equal @ products @ equal / max(n_rows, 1) * np.sqrt(n_classes - 1) / n_classes
    # Where weights sum to 1, ‖w − equal‖² is ‖w‖² less a constant, and the best w is the best x ≥ 0 below, scaled.
    root = np.linalg.cholesky(products + (PULL_TO_EQUAL * noise + 1e-6) * np.eye(n_members))
    weights = nnls(root.T, np.linalg.solve(root, np.ones(n_members)))[0]
    weights[weights < SMALLEST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()


def _stack(shares: Array, targets: Array, folds: Array, n_folds: int, allowed: Array) -> tuple[Array, Array]:
    """The weights without each fold and, last, with all; and each row's shares under those without its fold."""
    residuals, weights = shares[allowed] - targets, np.zeros((n_folds + 1, len(shares)))
    weights[:, allowed] = [convex_weights(residuals[:, folds != fold]) for fold in range(n_folds + 1)]
    return weights, np.einsum("rm,mrc->rc", weights[folds], shares)
