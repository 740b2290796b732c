"""Score answers against real labels.

Answers are shaped like `Model.predict`'s: values (n_rows,), or class probabilities (n_rows, n_classes), for which
the truth is a column number. So the shape tells the task.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import metrics

from ssl_core.evaluation.decisions import Decision
from ssl_core.preprocessing.targets import Target, regression_values
from ssl_core.utils.arrays import Array

LIKELIEST = Decision("accuracy")


def squared_errors(truth: Array, answers: Array) -> Array:
    """Each row's. For classes, that is its Brier score."""
    if answers.ndim == 1:
        return (answers - truth) ** 2
    return ((answers - (truth[:, None] == np.arange(answers.shape[1]))) ** 2).sum(axis=1) + (truth >= answers.shape[1])


def losses(truth: Array, answers: Array, decision: Decision = LIKELIEST) -> Array:
    """Each row's squared error, or 1 where its class is wrong."""
    return squared_errors(truth, answers) if answers.ndim == 1 else (decision.decide(answers) != truth).astype(float)


def error(truth: Array, answers: Array, decision: Decision = LIKELIEST) -> float:
    """The RMSE, or the error rate."""
    mean = losses(truth, answers, decision).mean()
    return float(np.sqrt(mean) if answers.ndim == 1 else mean)


def score(truth: Array, answers: Array, prefix: str = "", decision: Decision = LIKELIEST) -> dict[str, float]:
    """`error`, and the task's usual metrics."""
    usual = _value_metrics(truth, answers) if answers.ndim == 1 else _class_metrics(truth, answers, decision)
    return {prefix + name: float(value) for name, value in {"error": error(truth, answers, decision), **usual}.items()}


def encode_truth(labels: pd.Series, target: Target) -> Array:
    """Labels in the terms of `target.values`. Classes that it lacks take the codes after its own."""
    if target.classes is None:
        return regression_values(labels).values
    codes = pd.factorize(np.concatenate([target.classes.astype(object), labels.to_numpy(dtype=object)]))[0]
    return codes[len(target.classes) :].astype(np.float64)


def _value_metrics(truth: Array, values: Array) -> dict[str, float]:
    return {
        "rmse": error(truth, values),
        "mae": metrics.mean_absolute_error(truth, values),
        "r2": metrics.r2_score(truth, values) if len(truth) > 1 else np.nan,
        "pearson": np.corrcoef(truth, values)[0, 1] if np.ptp(truth) and np.ptp(values) else np.nan,
    }


def _class_metrics(truth: Array, probabilities: Array, decision: Decision) -> dict[str, float]:
    truth, decided = truth.astype(int), decision.decide(probabilities)
    codes = np.arange(max(probabilities.shape[1], truth.max() + 1))
    precision, recall, f1, counts = metrics.precision_recall_fscore_support(
        truth, decided, labels=codes, average=None, zero_division=0
    )
    padded = np.pad(probabilities, [(0, 0), (0, len(codes) - probabilities.shape[1])])
    of_positive = {"precision": precision, "recall": recall, "f1": f1} if decision.positive is not None else {}
    return {
        "accuracy": np.mean(truth == decided),
        "balanced_accuracy": recall[counts > 0].mean(),
        "macro_f1": f1[np.union1d(truth, decided)].mean(),
        "log_loss": metrics.log_loss(truth, (padded / padded.sum(axis=1, keepdims=True)).clip(0, 1), labels=codes),
        "brier": squared_errors(truth, probabilities).mean(),
        **{name: values[decision.positive] for name, values in of_positive.items()},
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
        return float(
            metrics.check_scoring(estimator, self.scoring)(estimator, X[real], np.array(labels[real].tolist()))
        )
