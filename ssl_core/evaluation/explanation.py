"""Explain a model in the user's terms: the columns that it relies on, equations, and a map of the rows."""

import warnings

import numpy as np
import pandas as pd
lazy from sklearn.feature_selection import f_classif

from ssl_core.base import Problem
from ssl_core.estimators import TableEstimator
from ssl_core.loop import Description, Model
from ssl_core.preprocessing.audit import Cause
from ssl_core.preprocessing.decomposition import principal_axes
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.numbers import with_blanks
from ssl_core.preprocessing.scaling import Scaling
from ssl_core.utils.arrays import Array, Matrix, at_most, dense, stack_rows
lazy from ssl_core.regression.m5 import M5Regressor

MOST_TESTED_COLUMNS, TESTED_CELLS, SCREENING_ROWS = 24, 1200, 2000
MOST_SKETCH_ROWS, MOST_SKETCH_COLUMNS, MOST_SKETCH_FEATURES = 1000, 8, 40
SKETCH = "A readable sketch: an M5 model tree of the given labels"
MOST_GIVEN_DOTS, MOST_BLANK_DOTS = 300, 1500


def try_columns(estimator: TableEstimator, problem: Problem, frame: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """For each used column, the mean squared change in the answers when it is shuffled, and when it is blank.

    That is what it adds to the squared error. Of a wide table, the columns that are least related to the labels are
    tried together, and share their result.
    """
    encoder, names = estimator.encoder_, _by_relevance(problem)
    tests = np.minimum(np.arange(len(names)), MOST_TESTED_COLUMNS)
    n_each, labeled = TESTED_CELLS // max(tests[-1] + 1, 6) // 2, ~np.isnan(problem.target.values)
    sample = frame.iloc[np.concatenate([at_most(np.flatnonzero(rows), n_each) for rows in (labeled, ~labeled)])]
    X, sources = estimator.encode(sample), pd.Series(tests, names)[list(encoder.features.sources)].to_numpy()
    answers = estimator.model_.predict(X).reshape(len(sample), -1)

    def changes(variants: Matrix) -> pd.Series:
        changed = estimator.model_.predict(variants).reshape(-1, *answers.shape)
        return pd.Series((((changed - answers) ** 2).sum(axis=(1, 2)) / np.bincount(tests))[tests], names)

    donors = X[np.random.default_rng(0).permutation(len(sample))]
    shuffled = [X * (sources != test) + donors * (sources == test) for test in range(tests[-1] + 1)]
    importance = changes(stack_rows(*shuffled))

    places = pd.Index([column.name for column in encoder.columns]).get_indexer(names)
    variants, rows = np.divmod(np.arange((tests[-1] + 1) * len(sample)), len(sample))
    costs = changes(
        estimator.encode(with_blanks(sample.iloc[rows].reset_index(drop=True), places, variants[:, None] == tests))
    )
    blanks = {of.column: of.rows.sum() for of in encoder.audit(sample) if of.cause is Cause.BLANK}
    n_filled = [max(len(sample) - blanks.get(name, 0), 1) for name in names]
    return (importance / len(sample)).sort_values(ascending=False, kind="stable"), costs / n_filled


def _by_relevance(problem: Problem) -> list[str]:
    sources, target = pd.Series(problem.geometry.features.sources), problem.target
    if sources.nunique() <= MOST_TESTED_COLUMNS:
        return sources.unique().tolist()
    rows = at_most(np.flatnonzero(~np.isnan(target.values)), SCREENING_ROWS)
    labels = pd.Series(target.values[rows])
    with warnings.catch_warnings(action="ignore"):  # about features that are constant among these rows
        relevance = f_classif(
            problem.geometry.X[rows], np.ceil(4 * labels.rank(pct=True)) if target.classes is None else labels
        )[0]
    return pd.Series(relevance).groupby(sources).max().sort_values(ascending=False, kind="stable").index.tolist()


def explain(model: Model, problem: Problem, importance: pd.Series) -> Description:
    """The model's own description. A regressor with no equations in it gets M5's, on the columns that matter most."""
    features, target = problem.geometry.features, problem.target
    description = model.describe(features)
    if target.classes is not None or any(title.startswith("M5") for title in description):
        return description
    matters = np.isin(features.sources, importance[importance > 0].nlargest(MOST_SKETCH_COLUMNS).index)
    used = np.flatnonzero(matters & features.of_kind("number", "indicator"))[:MOST_SKETCH_FEATURES]
    if not len(used):
        return description
    rows = at_most(np.flatnonzero(~np.isnan(target.values)), MOST_SKETCH_ROWS)
    tree = M5Regressor().learn(np.ascontiguousarray(dense(problem.geometry.X[rows][:, used])), target.values[rows])
    kept = Features(*(tuple(values[i] for i in used) for values in (features.names, features.sources, features.kinds)))
    return description | {SKETCH: f"The predictions do not come from this tree.\n\n{tree.text(kept)}"}


def map_of_rows(X: Matrix, scaling: Scaling, given: Array, blank: Array, names: Array) -> pd.DataFrame:
    """The first two principal components, for as many rows as a reader can tell apart, by their `names`."""
    rows = np.concatenate([at_most(given, MOST_GIVEN_DOTS), at_most(blank, MOST_BLANK_DOTS)])
    points = scaling.apply(X[rows])
    plane = points @ principal_axes(points, 2)[1]
    return pd.DataFrame(np.pad(plane, [(0, 0), (0, 2 - plane.shape[1])]), index=names[rows], columns=["x", "y"])
