"""Explain a model in the user's terms."""

import numpy as np
import pandas as pd
from scipy import sparse

from ssl_core.base import Problem
from ssl_core.loop import Description, Model
from ssl_core.preprocessing.features import Features
from ssl_core.regression.m5 import M5Regressor
from ssl_core.utils.arrays import at_most

MOST_ROWS, MOST_COLUMNS, MOST_FEATURES = 1000, 8, 40
SKETCH = "A readable sketch: an M5 model tree of the given labels"


def explain(model: Model, problem: Problem, importance: pd.Series) -> Description:
    """The model's own description. A regressor with no equations in it gets M5's, on the columns that matter most."""
    features, target = problem.geometry.features, problem.target
    description = model.describe(features)
    if target.classes is not None or any(title.startswith("M5") for title in description):
        return description
    matters = np.isin(features.sources, importance[importance > 0].nlargest(MOST_COLUMNS).index)
    used = np.flatnonzero(matters & features.of_kind("number", "indicator"))[:MOST_FEATURES]
    if not len(used):
        return description
    rows = at_most(np.flatnonzero(~np.isnan(target.values)), MOST_ROWS)
    X = problem.geometry.X[rows][:, used]
    tree = M5Regressor().learn(X.toarray() if sparse.issparse(X) else np.ascontiguousarray(X), target.values[rows])
    kept = Features(*(tuple(values[i] for i in used) for values in (features.names, features.sources, features.kinds)))
    return description | {SKETCH: f"The predictions do not come from this tree.\n\n{tree.text(kept)}"}
