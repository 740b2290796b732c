"""Small tables, and what a run makes of them without its stores."""

import numpy as np
import pandas as pd

from ssl_core import FewLabelClassifier, FewLabelRegressor
from ssl_core.evaluation.assessment import assess
from ssl_core.evaluation.splits import split_by_ratio
from ssl_core.evaluation.trial import Trial
from ssl_core.loop import drive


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


def assessed(X, y, method="mssra", params=None, ratio=None, **split_options):
    """The assessment and the split. The task is classification if `y` is not numeric."""
    estimator = (FewLabelRegressor if y.dtype == float else FewLabelClassifier)(method, params)
    split = split_by_ratio(X, y, estimator.task, ratio, 0, **split_options)
    problem = estimator.make_problem(split.X_train, split.y_train)
    state = drive(problem.method, problem.geometry, problem.start())
    return assess(estimator.finalize(problem, state), problem, state, split), split


def trial_of(truth, method, twin, units=None, guess=None):
    rows = np.arange(len(truth))
    guess = np.full_like(method, 1e3) if guess is None else guess
    return Trial(rows, rows if units is None else units, truth, method, twin, twin, guess, {})
