"""How far to trust each member, judged on real labels that it did not see."""

from dataclasses import dataclass

import numpy as np

from ssl_core.classification.balance import top_two_gap
from ssl_core.ensemble.stacking import convex_weights
from ssl_core.models.linear import log_sum_exp
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array

PULL_TO_EQUAL = 25.0
SMALLEST_WEIGHT = 0.02
SURE_LEAD, USUALLY_UNSURE, ENOUGH_LABELS = 0.4, 0.25, 50
USUAL_SHARPNESS = 5.0
SHARPNESSES = np.geomspace(0.5, 40, 60)


@stored("trust")
@dataclass(frozen=True)
class Trust:
    """The members' weights, and the evidence for them.

    Attributes
    ----------
    weights : (n_members,) at least 0, with a sum of 1.
    fold_weights : (n_folds, n_members) the same without each fold's rows.
    sharpness : log-probability per unit of the weighted shares.
    supervised : (n_members,) a mask of those that see no unlabelled row.
    n_held_out : how many real labels judged them.
    errors : (n_members,) each member's held-out error rate.
    loss, labels_only_loss : the held-out squared error of all the members together, and of the supervised ones.
    """

    weights: Array
    fold_weights: Array
    sharpness: float
    supervised: Array
    n_held_out: int
    errors: Array
    loss: float
    labels_only_loss: float


def weigh(shares: Array, targets: Array, folds: Array, supervised: Array, doubts: Array) -> Trust:
    """From the (n_members, n_rows, n_classes) held-out `shares` of rows with these one-hot `targets`.

    The members outside the mask `supervised` get no weight unless the committee does better with them. More members
    can always fit the rows that choose their weights, so each fold is judged by weights from the other folds.
    Where the labels cannot tell members apart, their weights are inverse to their `doubts`.
    """
    rivals = [_stack(shares, targets, folds, allowed, doubts) for allowed in (supervised, np.ones_like(supervised))]
    own, joint = (((blend - targets) ** 2).sum(axis=1) for _, blend in rivals)
    weights, blend = rivals[int(joint.sum() < own.sum())]
    n_rows = max(len(targets), 1)
    errors = (shares.argmax(axis=2) != targets.argmax(axis=1)).sum(axis=1) / n_rows
    sharpness = fit_sharpness(blend, targets)
    losses = float(joint.sum() / n_rows), float(own.sum() / n_rows)
    return Trust(weights[-1], weights[:-1], sharpness, supervised, len(targets), errors, *losses)


def doubt_of_graph(shares: Array, n_labels: int) -> float:
    """1 as a rule, and far less if a graph's (n_rows, n_classes) shares part U into classes with little between.

    A dozen labels cannot show that such a graph is right, but the gaps in U do. More labels speak for themselves.
    """
    favoured, n_classes = shares.argmax(axis=1), shares.shape[1]
    sure = np.bincount(favoured, top_two_gap(shares) > SURE_LEAD, n_classes)
    unsure = 1 - np.mean(sure / np.maximum(np.bincount(favoured, minlength=n_classes), 1))
    return float(min(max((unsure / USUALLY_UNSURE) ** 2, (n_labels / ENOUGH_LABELS) ** 3), 1))


def fit_sharpness(shares: Array, targets: Array) -> float:
    """The factor that makes the softmax of `shares` likeliest, under a prior that keeps it finite if none is wrong."""
    scores = (SHARPNESSES[:, None, None] * shares).reshape(-1, shares.shape[1])
    likelihoods = SHARPNESSES * np.vdot(shares, targets) - log_sum_exp(scores).reshape(len(SHARPNESSES), -1).sum(axis=1)
    return float(SHARPNESSES[np.argmax(likelihoods - np.log(SHARPNESSES / USUAL_SHARPNESS) ** 2)])


def _mix(residuals: Array, doubts: Array) -> Array:
    """The mix of these (n_members, n_rows, n_classes) errors with the least squares, pulled towards equal weights."""
    _, n_rows, n_classes = residuals.shape
    products = np.tensordot(residuals, residuals, axes=([1, 2], [1, 2]))
    noise = products.mean() / max(n_rows, 1) * np.sqrt(n_classes - 1) / n_classes
    weights = convex_weights(products + (PULL_TO_EQUAL * noise + 1e-6) * np.diag(doubts))
    weights[weights < SMALLEST_WEIGHT] = 0
    return weights / weights.sum()


def _stack(shares: Array, targets: Array, folds: Array, allowed: Array, doubts: Array) -> tuple[Array, Array]:
    """The weights without each fold and, last, with all; and each row's shares under those without its fold."""
    n_folds = folds.max(initial=0) + 1
    residuals, weights = shares[allowed] - targets, np.zeros((n_folds + 1, len(shares)))
    weights[:, allowed] = [_mix(residuals[:, folds != fold], doubts[allowed]) for fold in range(n_folds + 1)]
    return weights, np.einsum("rm,mrc->rc", weights[folds], shares)
