"""Score answers against real labels.

Answers are shaped like `Model.predict`'s: values (n_rows,), or class probabilities (n_rows, n_classes), for which
the truth is a column number. So the shape tells the task.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import check_scoring

from ssl_core.preprocessing.targets import Target
from ssl_core.utils.arrays import Array

SMALLEST_PROBABILITY = 1e-15


def decide(answers: Array) -> Array:
    """The values themselves, or the code of each row's most probable class."""
    return answers if answers.ndim == 1 else answers.argmax(axis=1)


def losses(truth: Array, answers: Array) -> Array:
    """Each row's squared error, or 1 where its class is wrong."""
    return (answers - truth) ** 2 if answers.ndim == 1 else (decide(answers) != truth).astype(np.float64)


def error(truth: Array, answers: Array) -> float:
    """The RMSE, or the error rate."""
    mean = losses(truth, answers).mean()
    return float(np.sqrt(mean) if answers.ndim == 1 else mean)


def score(truth: Array, answers: Array, prefix: str = "") -> dict[str, float]:
    """`error`, and the task's usual metrics."""
    metrics = _value_metrics(truth, answers) if answers.ndim == 1 else _class_metrics(truth.astype(int), answers)
    return {prefix + name: float(value) for name, value in {"error": error(truth, answers), **metrics}.items()}


def confusion(truth: Array, probabilities: Array) -> Array:
    """Counts of rows, by true class and then by predicted class."""
    size = max(probabilities.shape[1], int(truth.max()) + 1)
    return np.bincount(truth.astype(int) * size + decide(probabilities), minlength=size * size).reshape(size, size)


def encode_truth(labels: pd.Series, target: Target) -> Array:
    """Labels in the terms of `target.values`. Classes that it lacks take the codes after its own."""
    if target.classes is None:
        return labels.to_numpy(dtype=np.float64)
    codes = pd.factorize(np.concatenate([target.classes.astype(object), labels.to_numpy(dtype=object)]))[0]
    return codes[len(target.classes) :].astype(np.float64)


def _value_metrics(truth: Array, values: Array) -> dict[str, float]:
    squared, variance = losses(truth, values).mean(), truth.var()
    r2 = 1 - squared / variance if variance > 0 else float(squared == 0)
    return {"rmse": np.sqrt(squared), "mae": np.abs(values - truth).mean(), "r2": r2}


def _class_metrics(truth: Array, probabilities: Array) -> dict[str, float]:
    counts = confusion(truth, probabilities)
    right, actual, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    occurs, involved = actual > 0, actual + predicted > 0
    padded = np.pad(probabilities, [(0, 0), (0, len(counts) - probabilities.shape[1])])
    return {
        "accuracy": right.sum() / len(truth),
        "balanced_accuracy": (right[occurs] / actual[occurs]).mean(),
        "macro_f1": (2 * right[involved] / (actual + predicted)[involved]).mean(),
        "log_loss": -np.log(padded[np.arange(len(truth)), truth].clip(SMALLEST_PROBABILITY, 1)).mean(),
    }


def labeled_scorer(scoring: Any = None) -> LabeledScorer:
    """A scikit-learn scorer that skips the rows whose `y` is NaN or None.

    Parameters
    ----------
    scoring : a scorer or its name, such as ``neg_mean_absolute_error``. By default, the estimator's own `score`.
    """
    return LabeledScorer(scoring)


@dataclass(frozen=True)
class LabeledScorer:
    scoring: Any

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        labels = pd.Series(np.asarray(y, dtype=object).ravel())
        real = labels.notna().to_numpy()
        if not isinstance(X, pd.DataFrame):
            X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
        return float(check_scoring(estimator, self.scoring)(estimator, X[real], np.array(labels[real].tolist())))
