"""Keep the classes of U in given proportions, so that no class swallows the others."""

import numpy as np

from ssl_core.loop import Geometry, State
from ssl_core.models.linear import softmax
from ssl_core.utils.arrays import Array, at_most

MAX_SWEEPS = 100
SHARE_TOLERANCE = 1e-3
PRICE_SWEEPS = 8
ENOUGH_ROWS = 10_000


def class_totals(geometry: Geometry, state: State) -> Array:
    """The weight of each class's given labels."""
    return np.bincount(state.labels[state.given].astype(np.intp), geometry.weights(state)[state.given])


def class_priors(geometry: Geometry, state: State) -> Array:
    """Each class's share of that weight."""
    totals = class_totals(geometry, state)
    return totals / totals.sum()


def shrunk_priors(counts: Array) -> Array:
    """Shares from each class's count of labels, evened out as far as chance explains their differences.

    This is James and Stein's estimator, which changes nothing for three classes or fewer.
    """
    chi_squared = ((counts - counts.mean()) ** 2).sum() / counts.mean()
    chance = np.clip((len(counts) - 3) / max(chi_squared, 1e-9), 0, 1)
    return (1 - chance) * counts / counts.sum() + chance / len(counts)


def quotas(priors: Array, n_rows: int) -> Array:
    """Whole numbers in the priors' proportions that sum to `n_rows`. The largest remainders round up."""
    exact = priors / priors.sum() * n_rows
    counts = np.floor(exact).astype(np.intp)
    counts[np.argsort(counts - exact, kind="stable")[: n_rows - counts.sum()]] += 1
    return counts


def assign_balanced(scores: Array, priors: Array) -> Array:
    """A class for each row, with exactly `quotas` rows in each class and a high total score.

    The total is the highest possible for two classes, and close to it for more.
    """
    n_rows, n_classes = scores.shape
    room = quotas(priors, n_rows)
    offers = scores - _prices(scores, room) if n_classes > 2 and n_rows > 1 else scores
    labels = np.empty(n_rows, np.intp)
    waiting = np.arange(n_rows)
    while len(waiting):  # a class with too many applicants keeps those that have the most to lose, and closes
        open_offers = np.where(room > 0, offers[waiting], -np.inf)
        choice, regret = open_offers.argmax(axis=1), top_two_gap(open_offers)
        placed = np.zeros(len(waiting), bool)
        for code in np.unique(choice):
            applicants = np.flatnonzero(choice == code)
            kept = applicants[np.argsort(-regret[applicants], kind="stable")[: room[code]]]
            placed[kept], labels[waiting[kept]] = True, code
            room[code] -= len(kept)
        waiting = waiting[~placed]
    return labels


def balancing_offsets(log_scores: Array, priors: Array) -> Array:
    """One number a class, such that the mean of `softmax(log_scores + offsets)` is `priors`.

    Sinkhorn's scaling barely moves rows that are nearly certain, so it starts from the prices of a hard assignment.
    """
    n_rows, n_classes = log_scores.shape
    if n_rows == 0:
        return np.zeros(n_classes)
    offsets = -_prices(log_scores, quotas(priors, n_rows)) if n_rows > 1 else np.zeros(n_classes)
    probabilities = softmax(log_scores + offsets) + 1e-100
    factors = np.ones(n_classes)
    for _ in range(MAX_SWEEPS):
        shares = factors * (1 / (probabilities @ factors) @ probabilities) / n_rows
        if np.abs(shares / priors - 1).max() < SHARE_TOLERANCE:
            break
        factors *= priors / shares
    offsets += np.log(factors)
    return offsets - offsets.mean()


def limited_offsets(log_scores: Array, priors: Array, limit: float) -> Array:
    """`balancing_offsets`, cut to ±`limit`. They move doubtful rows, but cannot split a class that stands apart.

    That matters when L's proportions are not U's, as when someone labels five rows of each class.
    """
    offsets = balancing_offsets(at_most(log_scores, ENOUGH_ROWS), priors)
    return np.clip(offsets - np.median(offsets), -limit, limit)


def plausible_shares(scores: Array, priors: Array, limit: float) -> Array:
    """The proportions to hold these rows to: as near the `priors` as moving each class's scores by ±`limit` gets."""
    scores = at_most(scores, ENOUGH_ROWS)
    if len(scores) > 1:
        prices = _prices(scores, quotas(priors, len(scores)))
        scores = scores - np.clip(prices - np.median(prices), -limit, limit)
    return np.bincount(scores.argmax(axis=1), minlength=len(priors)) / len(scores)


def top_two_gap(scores: Array) -> Array:
    """How far each row's best score is ahead of its second."""
    ranked = np.partition(scores, -2, axis=1)
    return ranked[:, -1] - ranked[:, -2]


def _prices(scores: Array, counts: Array) -> Array:
    """Charge for each class in turn what leaves it the first choice of its count of rows."""
    n_rows, n_classes = scores.shape
    by_class = np.ascontiguousarray(scores.T)
    offers, prices = by_class.copy(), np.zeros(n_classes)
    cuts = np.clip(n_rows - counts, 1, n_rows - 1)
    for _ in range(1 if n_classes == 2 else PRICE_SWEEPS):
        for code, cut in enumerate(cuts):
            offers[code] = -np.inf
            lead = np.partition(by_class[code] - offers.max(axis=0), cut)
            prices[code] = (lead[:cut].max() + lead[cut]) / 2
            offers[code] = by_class[code] - prices[code]
    return prices
