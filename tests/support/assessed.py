"""Small tables, and what `fill` makes of them."""

import numpy as np
import pandas as pd

from ssl_core import fill
from ssl_core.evaluation.decisions import Decision
from ssl_core.evaluation.validation import Trial


def measurements(n_rows=300, seed=0):
    """Only `dose` and, less, `heat` matter."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["dose", "heat", "noise"])
    return X, (3 * X["dose"] + X["heat"] + rng.normal(0, 0.5, n_rows)).rename("y")


def species(n_rows=300, seed=0):
    X, y = measurements(n_rows, seed)
    return X, pd.cut(y, [-99, -1.5, 1.5, 99], labels=["wren", "lark", "crow"]).astype(object)


def first_labels(y, n_given):
    return y.where(np.arange(len(y)) < n_given)


def filled(X, y, method="mssra", params=None, **settings):
    return fill(X.assign(y=y), "y", method=method, params=params or {}, **settings)


def assessed(X, y, method="mssra", params=None, **settings):
    """The assessment and the split."""
    result = filled(X, y, method, params, **settings)
    return result.assessments[0], result.inputs.splits[0]


def trial_of(truth, method, twin, units=None, guess=None, training_variance=0.0):
    rows, decision = np.arange(len(truth)), Decision("rmse" if method.ndim == 1 else "accuracy")
    rivals = {
        "labels_only": twin,
        "guess": np.full_like(method, 1e3 if method.ndim == 1 else 1 / 2) if guess is None else guess,
    }
    return Trial(rows, rows if units is None else units, truth, method, rivals, decision, {}, training_variance)
