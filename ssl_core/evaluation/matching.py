"""Choose folds in which a held-out label lies as far from the training labels as a blank row does.

This is nearest-neighbour distance matching (Milà et al. 2022; Linnenbrink et al. 2024). Labels that were taken at
random need nothing else than random folds. Those that come in clumps (scans of one sample, visits of one patient,
houses of one district) are held out clump by clump, and those that the blank rows follow are held out forward.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
from scipy.special import bdtr, ndtr
lazy from scipy.cluster.hierarchy import linkage
lazy from scipy.spatial.distance import squareform

from ssl_core.evaluation.folds import N_FOLDS, FoldMaker, as_numbers, components, copy_codes
from ssl_core.models.kernels import squared_distances
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import Scaling, fit_scaling
from ssl_core.utils.arrays import Array, Matrix, at_most, dense, evenly_spaced
from ssl_core.utils.parallel import map_rows

MOST_LABELS, MOST_QUERIES, MOST_BLANK_ROWS, MOST_FEATURES, SEARCHED_COLUMNS = 2000, 300, 2000, 1000, 8
FEWEST_LABELS = 10
FALSE_ALARM_RATE = 5e-5
SMALLEST_SEPARATION, SMALLEST_IMPROVEMENT = 0.6, 0.02
"""The chance that a blank row lies farther from the labels than a held-out one, and how much a column must add."""
SHARE_AHEAD = 0.4
N_ROUNDS, N_CUTS = 2, 30
COST_OF_OPTIMISM = 3.0
NEAR_BY_CHANCE = 1 / 3
"""Up to this share of the blank rows may resemble a clump without belonging to it, as two patients of one age do."""
QUANTILES = np.linspace(0.005, 0.995, 100)


def match_folds(
    asked: FoldMaker, X: Matrix, features: Features, y: Array, stratify: bool, names: Mapping[str, Array] | None
) -> FoldMaker:
    """`asked` holds the user's groups and times.

    `names` has the level of each row in each column of words. Without it, the search for clumps is skipped.
    """
    labeled, blank = np.flatnonzero(~np.isnan(y)), at_most(np.flatnonzero(np.isnan(y)), MOST_BLANK_ROWS)
    if asked.times is not None:
        return _looking_ahead(asked, labeled, blank, "Later labels were predicted from earlier ones, as you asked.")
    if asked.groups is not None:
        asked = replace(asked, reason="Whole groups were held out, as you asked.")
    if len(labeled) < FEWEST_LABELS or not len(blank):
        return asked

    def is_usable(maker: FoldMaker) -> bool:
        return maker.is_random or sum(len(fold.held_out) for fold in maker.split(X, y, stratify=stratify)) >= N_FOLDS

    numbers = at_most(np.flatnonzero(features.of_kind("number")), MOST_FEATURES)
    if ahead := _feature_ahead(dense(X[labeled][:, numbers]), dense(X[blank][:, numbers])):
        feature, sign = numbers[ahead[0]], ahead[1]
        reason = (
            f"The blank rows lie {'after' if sign > 0 else 'before'} the labelled ones in "
            f"{features.sources[feature]!r}, so labels were held out in that direction, as far ahead as they reach."
        )
        forward = _looking_ahead(replace(asked, times=sign * dense(X[:, [feature]]).ravel()), labeled, blank, reason)
        if is_usable(forward):
            return forward
    if asked.groups is not None or names is None:
        return asked
    rows = _Rows(X, features, at_most(labeled, MOST_LABELS), at_most(blank, MOST_QUERIES), numbers, names)
    if (clumped := _by_clumps(rows, labeled)) is None:
        return _at_random(rows, labeled, blank)
    return clumped if is_usable(clumped) else asked


def _feature_ahead(labeled: Array, blank: Array) -> tuple[int, int] | None:
    """The feature, and the direction, in which most blank rows lie beyond every label."""
    shares = np.array([(blank > labeled.max(axis=0)).mean(axis=0), (blank < labeled.min(axis=0)).mean(axis=0)])
    shares *= (np.diff(np.sort(labeled, axis=0), axis=0) > 0).sum(axis=0) >= 2
    if not shares.size or (share := shares.max()) < SHARE_AHEAD:
        return None
    chance = (1 - share * len(blank) / (len(blank) + len(labeled))) ** len(labeled) * shares.size
    direction, feature = np.unravel_index(shares.argmax(), shares.shape)
    return (int(feature), 1 - 2 * int(direction)) if chance < 100 * FALSE_ALARM_RATE else None


def _looking_ahead(maker: FoldMaker, labeled: Array, blank: Array, reason: str) -> FoldMaker:
    times = as_numbers(maker.times)
    ahead = times[blank] - times[labeled].max()
    ahead = np.maximum(ahead[~np.isnan(ahead)], 0)
    return replace(
        maker, horizons=tuple(np.quantile(ahead, QUANTILES)) if len(ahead) else maker.horizons, reason=reason
    )


@dataclass(frozen=True)
class _Rows:
    """A sample of the `labels` and of the `blank` rows. A space is some columns, or all of them if it names none."""

    X: Matrix
    features: Features
    labels: Array
    blank: Array
    numbers: Array
    names: Mapping[str, Array]

    @cached_property
    def queries(self) -> Array:
        """Positions among `labels`."""
        return evenly_spaced(len(self.labels), MOST_QUERIES)

    @cached_property
    def scaling(self) -> Scaling:
        return fit_scaling(self.X[np.concatenate([self.labels, self.blank])], self.features)

    def squares(self, space: tuple[int | str, ...], rows: Array) -> Array:
        """The squared distances from `rows` to the labels. A column is a feature's position, or one of `names`."""
        if not space:
            return np.abs(squared_distances(*(self.scaling.apply(self.X[of]) for of in (rows, self.labels)))).round(9)
        return reduce(np.add, (self._squares_along(column, rows) for column in space))

    def _squares_along(self, column: int | str, rows: Array) -> Array:
        if isinstance(column, str):
            return (self.names[column][rows, None] != self.names[column][self.labels]).astype(np.float64)
        own, theirs = (dense(self.X[of][:, [column]]) / self.scaling.scale[column] for of in (rows, self.labels))
        return (own - theirs.T) ** 2

    def to_labels(self, space: tuple[int | str, ...]) -> Array:
        """`squares` for the queries and then for the blank rows."""
        return self.squares(space, np.concatenate([self.labels[self.queries], self.blank]))

    def nearest(self, squares: Array, units: Array) -> tuple[Array, Array]:
        """The distance from each query to the nearest label outside its unit, and from each blank row to any."""
        held_out, blank = np.split(squares, [len(self.queries)])
        apart = np.where(units[self.queries, None] == units, np.inf, held_out)
        return np.sqrt(apart.min(axis=1)), np.sqrt(blank.min(axis=1))

    @cached_property
    def promising_columns(self) -> list[int | str]:
        """Those in which labels lie nearest to one another, as compared with blank rows. Sorting finds that quickly.

        Some whose values repeat come too: a patient's sex tells nothing alone, but it does beside their age.
        """
        columns: list[int | str] = [*self.names, *self.numbers.tolist()]
        labels, blank = (
            np.column_stack([*(levels[rows] for levels in self.names.values()), dense(self.X[rows][:, self.numbers])])
            for rows in (self.labels, self.blank)
        )
        separations = []
        for column, own, theirs in zip(columns, np.sort(labels, axis=0).T, blank.T, strict=True):
            gaps, padded = np.diff(own, prepend=-np.inf, append=np.inf), np.concatenate([[-np.inf], own, [np.inf]])
            places = np.searchsorted(own, theirs)
            apart = np.minimum(gaps[:-1], gaps[1:]), np.minimum(theirs - padded[places], padded[places + 1] - theirs)
            separations.append(_separation(*(gap > 0 if isinstance(column, str) else gap for gap in apart)))
        order = np.argsort(np.negative(separations), kind="stable")
        repeating = (np.diff(np.sort(labels, axis=0), axis=0) == 0).mean(axis=0) > 0.5
        rest = order[SEARCHED_COLUMNS:]
        return [columns[i] for i in (*order[:SEARCHED_COLUMNS], *rest[repeating[rest]][:SEARCHED_COLUMNS])]

    def describe(self, space: tuple[int | str, ...]) -> list[str]:
        return list(dict.fromkeys(of if isinstance(of, str) else self.features.sources[of] for of in space))


def _by_clumps(rows: _Rows, labeled: Array) -> FoldMaker | None:
    """Clumps may nest, as scans do in samples and samples in districts, so a second round looks beyond the first's."""
    units, spaces = np.arange(len(rows.labels)), list[tuple[int | str, ...]]()
    everything, along = rows.to_labels(()), {column: rows.to_labels((column,)) for column in rows.promising_columns}
    while len(spaces) < N_ROUNDS and (space := _telling_space(rows, everything, along, units)) is not None:
        clusters = _matching_clusters(rows, space, sum(map(along.get, space)) if space else everything)  # type: ignore[arg-type]
        merged = components(units, len(units) + clusters, 2 * len(units))[units]
        if not min(N_FOLDS, clusters.max() + 1) <= len(np.unique(merged)) < len(np.unique(units)):
            break
        units, spaces = np.unique(merged, return_inverse=True)[1], [*spaces, space]
    if not spaces:
        return None
    groups = np.full(rows.X.shape[0], np.nan)
    groups[rows.labels] = units
    if len(others := np.setdiff1d(labeled, rows.labels)):
        groups[others] = units[map_rows(lambda block: rows.squares(spaces[0], block).argmin(axis=1), others, 1024)]
    columns = rows.describe(sum(spaces, ()))
    alike = f"alike in {' and '.join(map(repr, columns))}" if columns else "that are alike"
    return FoldMaker(
        groups,
        reason=f"Labelled rows {alike} were held out together, in {units.max() + 1:,} groups, "
        "because the blank rows lie farther from the labelled ones than those do from one another.",
    )


def _telling_space(
    rows: _Rows, everything: Array, along: Mapping[int | str, Array], units: Array
) -> tuple[int | str, ...] | None:
    """Where the blank rows lie most clearly farther out than held-out labels, if anywhere. Columns join one by one."""
    spaces: dict[tuple[int | str, ...], tuple[Array, Array]] = {(): rows.nearest(everything, units)}
    space: tuple[int | str, ...] = ()
    squares, best = np.zeros_like(everything), 0.0
    while tries := {column: rows.nearest(squares + along[column], units) for column in along if column not in space}:
        column = max(tries, key=lambda column: _separation(*tries[column]))
        if _separation(*tries[column]) < best + SMALLEST_IMPROVEMENT or not _is_clear(*tries[column], units):
            break
        space, squares, best = (*space, column), squares + along[column], _separation(*tries[column])
        spaces = {space: tries[column], (): spaces[()]}
    clear = [space for space, distances in spaces.items() if _is_clear(*distances, units)]
    return max(
        clear,
        key=lambda space: _separation(*spaces[space]) + SMALLEST_IMPROVEMENT * (2 - len(space)) * bool(space),
        default=None,
    )


def _separation(held_out: Array, blank: Array) -> float:
    """The chance that a blank row's distance is the larger one, with a tie as a half."""
    ordered = np.sort(held_out)
    return float(np.mean([np.searchsorted(ordered, blank, side) for side in ("left", "right")]) / len(ordered))


def _is_clear(held_out: Array, blank: Array, units: Array) -> bool:
    """By Mann and Whitney's test, or because hardly a label lies as far out as the farthest tenth of the blank rows."""
    n = min(len(held_out), units.max() + 1) / 2  # labels are one another's neighbours, so their distances come in pairs
    separation = _separation(held_out, blank)
    chance = ndtr((0.5 - separation) / np.sqrt((1 / n + 1 / len(blank)) / 12))
    far = np.mean(held_out >= np.quantile(blank, 0.9, method="lower"))
    tail = bdtr(np.ceil(far * (pooled := round(1 / (1 / n + 1 / len(blank))))), pooled, 0.1)
    return bool((chance < FALSE_ALARM_RATE and separation > SMALLEST_SEPARATION) or tail < FALSE_ALARM_RATE)


def _matching_clusters(rows: _Rows, space: tuple[int | str, ...], squares: Array) -> Array:
    """The cut through Ward's tree of the labels whose held-out distances are most like the blank rows' distances."""
    n = len(rows.labels)
    tree = linkage(squareform(np.sqrt(rows.squares(space, rows.labels)), checks=False), "ward")
    neighbors, blank = rows.nearest(squares, np.arange(n))
    near = blank <= np.quantile(neighbors, 0.9)
    wanted = np.quantile(blank[~near] if near.mean() < NEAR_BY_CHANCE else blank, QUANTILES)

    def cut(n_clusters: int) -> Array:
        merges = tree[: n - n_clusters, :2].astype(int)
        return components(merges.ravel(), n + np.arange(merges.size) // 2, 2 * n - n_clusters)[:n]

    def mismatch(clusters: Array) -> float:
        excess = np.quantile(rows.nearest(squares, clusters)[0], QUANTILES) - wanted
        return float(np.maximum(excess, -COST_OF_OPTIMISM * excess).mean())

    # Where the merges leap in height, the clumps are whole. A grid alone could miss that cut.
    heights = tree[:, 2] + 1e-9 * tree[-1, 2]
    leaps = (heights[1:] / heights[:-1])[n // 4 : n - N_FOLDS]
    sizes = {n - 1 - n // 4 - int(leaps.argmax()), max(2, 1 + int(np.count_nonzero(tree[:, 2])))}
    sizes |= set(np.geomspace(N_FOLDS, n, N_CUTS).round().astype(int).tolist())
    return min((cut(int(size)) for size in sorted(sizes)[::-1]), key=mismatch)


def _at_random(rows: _Rows, labeled: Array, blank: Array) -> FoldMaker:
    """Where blank rows are close to labelled ones, held-out labels must keep their own close neighbours."""
    copies = copy_codes(rows.X[np.concatenate([labeled, blank])])
    counts = np.bincount(copies[: len(labeled)], minlength=len(copies))
    labels_copied, blanks_copied = (
        np.mean(counts[copies[: len(labeled)]] > 1),
        np.mean(counts[copies[len(labeled) :]] > 0),
    )
    maker = FoldMaker(
        copies_together=bool(blanks_copied < max(0.1, labels_copied / 2)),
        reason="Labels were held out at random, because the blank rows lie as near to them as they do to one another.",
    )
    if len(labeled) > len(rows.labels):
        return maker
    squares = rows.squares((), labeled)
    np.fill_diagonal(squares, np.inf)
    nearest = np.sort(np.partition(squares, 4, axis=1)[:, :5], axis=1)
    chance_of_being_first_left = (1 - 1 / N_FOLDS) / N_FOLDS ** np.arange(5)
    if np.median(nearest @ chance_of_being_first_left) <= 2 * np.median(nearest[:, 0]):
        return maker
    neighborhoods = np.full(rows.X.shape[0], np.nan)
    neighborhoods[labeled] = components(np.arange(len(labeled)), squares.argmin(axis=1), len(labeled))
    reason = "Labelled rows that are alike went to different folds, because the blank rows have such neighbours too."
    return replace(maker, neighborhoods=neighborhoods, reason=reason)
