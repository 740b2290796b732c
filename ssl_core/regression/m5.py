"""M5: a tree with a linear equation in each leaf."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat
from sklearn.utils.validation import check_is_fitted

from ssl_core.loop import Description, Model
from ssl_core.models.equations import Equation
from ssl_core.models.trees.growing import Columns, grow_trees
from ssl_core.models.trees.pruning import prune
from ssl_core.models.trees.splitting import DEVIATION
from ssl_core.models.trees.structure import Trees
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.registry import method
from ssl_core.regression.supervised import SupervisedRegressor
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import map_rows

MIN_LEAF = 2
"""So a node of under 4 rows is not split."""
MIN_SPREAD = 0.05


@stored("model_tree")
@dataclass(frozen=True)
class ModelTree(Model):
    """One tree and, for each of its nodes, the smoothed equation and the number of training rows."""

    tree: Trees
    coefficients: Array
    intercepts: Array
    counts: Array

    def predict(self, X: Array) -> Array:
        return map_rows(self._predict_block, X)

    def _predict_block(self, X: Array) -> Array:
        leaves = self.tree.leaves(X)
        return np.einsum("ij,ij->i", X, self.coefficients.take(leaves, axis=0)) + self.intercepts.take(leaves)

    def describe(self, features: Features) -> Description:
        return {"M5 model tree": self.text(features)}

    def text(self, features: Features) -> str:
        """The tests as an indented tree, and then the equation of each leaf."""
        lines: list[str] = []
        equations: list[str] = []
        pending = [(0, -1, "all rows")]
        while pending:
            node, depth, test = pending.pop()
            line, left = "|   " * depth + test, int(self.tree.child[node])
            if left:
                under, over = self._tests(node, features)
                pending += [(left + 1, depth + 1, over), (left, depth + 1, under)]
                lines += [line] if node else []
            else:
                name, count = f"LM{len(equations) + 1}", self.counts[node]
                lines.append(f"{line}: {name} ({count} row{'s' * int(count != 1)})")
                leaf = Equation(self.coefficients[node], self.intercepts[node])
                equations.append(f"{name} = {leaf.text(features)}")
        return "\n".join([*lines, "", *equations])

    def _tests(self, node: int, features: Features) -> tuple[str, str]:
        index, threshold = self.tree.feature[node], self.tree.threshold[node]
        name = features.names[index]
        if features.kinds[index] == "indicator":
            return f"not {name}", name
        return f"{name} <= {threshold:.10g}", f"{name} > {threshold:.10g}"


@method("regression.m5")
class M5Regressor(SupervisedRegressor):
    """A pruned and smoothed model tree (Quinlan 1992; Wang and Witten 1997), on labels only.

    Printing a fitted one shows its tree and its leaf equations, in the names and units of the columns.

    Parameters
    ----------
    smoothing : float, default=15.0
        k in p ← (n·p + k·q) / (n + k), which blends the answer p of a node of n rows with its parent's q.

    References
    ----------
    .. [1] J. R. Quinlan, "Learning with continuous classes", AI 1992.
    .. [2] Y. Wang and I. Witten, "Inducing model trees for continuous classes", ECML 1997.

    Examples
    --------
    >>> import numpy as np
    >>> from ssl_core import M5Regressor
    >>> dose = np.arange(20.0)[:, None]
    >>> print(M5Regressor().fit(dose, 3 + 2 * dose[:, 0]))
    all rows: LM1 (20 rows)
    <BLANKLINE>
    LM1 = 3 + 2 * x0
    """

    smoothing: NonNegativeFloat = 15.0

    def learn(self, X: Array, y: Array, weights: Array | None = None) -> ModelTree:
        weights = np.ones(len(y)) if weights is None else np.array(weights, np.float64)
        grown = grow_trees(
            Columns.of(X), y[:, None], weights[None], rule=DEVIATION, min_leaf=MIN_LEAF, min_spread=MIN_SPREAD
        )
        data = np.ascontiguousarray(np.column_stack([X, y]))
        centre, scale = data.mean(axis=0), data.std(axis=0)
        scale[scale == 0] = 1
        child = grown.child.copy()
        equations, counts = prune((data - centre) / scale, weights, grown.leaves(X), grown.feature, child)
        kept, smoothed = _smooth(child, equations, counts, self.smoothing)

        coefficients = smoothed[:, :-1] * (scale[-1] / scale[:-1])
        intercepts = centre[-1] + scale[-1] * smoothed[:, -1] - coefficients @ centre[:-1]
        renumbered = np.searchsorted(kept, child[kept]).astype(np.uint32)
        tree = Trees(grown.roots, grown.feature[kept], grown.threshold[kept], renumbered, grown.mean[kept])
        return ModelTree(tree, coefficients, intercepts, counts[kept])

    def export_text(self) -> str:
        """The tree and its leaf equations."""
        check_is_fitted(self)
        assert isinstance(self.model_, ModelTree)
        return self.model_.text(self.features_)

    def __str__(self) -> str:
        return self.export_text() if self.__sklearn_is_fitted__() else repr(self)


def _smooth(child: Array, equations: Array, counts: Array, smoothing: float) -> tuple[Array, Array]:
    """The nodes that pruning left, in order, and for each the one equation that its path to the root folds into."""
    kept, folded = [0], [equations[0]]
    shares = [1.0]  # of each node's own equation in its folded one
    for position, node in enumerate(kept):
        for below in (child[node], child[node] + 1) if child[node] else ():
            share = shares[position] * counts[below] / (counts[below] + smoothing)
            kept.append(below)
            shares.append(share)
            folded.append(folded[position] + share * (equations[below] - equations[node]))
    return np.array(kept), np.array(folded)
