"""One cell of a study: a method and its labels-only twin, scored on the same rows."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from ssl_core.errors import unknown_name
from ssl_core.estimators import TableEstimator
from ssl_core.evaluation.baselines import fit_twin
from ssl_core.evaluation.scores import encode_truth, score
from ssl_core.evaluation.splits import Split
from ssl_core.registry import Task, method_class
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import serial_blas

USUAL_METRICS: dict[Task, list[str]] = {
    "regression": ["rmse", "mae", "r2", "pearson"],
    "classification": ["error_rate", "balanced_accuracy", "macro_f1"],
}


class Protocol(StrEnum):
    """Which rows a study labels, leaves unlabelled and scores."""

    RANDOM_SPLIT = "random-split"
    K_FOLD = "k-fold"
    TRANSDUCTIVE = "transductive-k-fold"
    INVERTED = "inverted-k-fold"

    def arrange(self, split: Split) -> Split:
        """`split` has set its test rows aside. Two protocols let the method see them, without their labels."""
        if self in (Protocol.RANDOM_SPLIT, Protocol.K_FOLD):
            return split
        given, test = (split.test, split.train) if self is Protocol.INVERTED else (split.given, split.test)
        train = np.union1d(split.train, split.test)
        y = split.truth.iloc[train].astype(split.y_train.dtype).where(np.isin(train, given))
        hidden = np.setdiff1d(train, given)
        return replace(split, train=train, X_train=split.X.iloc[train], y_train=y, hidden=hidden, test=test)


@dataclass(frozen=True)
class Measurement:
    """`truth` and `answers` are the test rows', from which any other metric can be worked out later."""

    metrics: dict[str, float]
    truth: Array
    answers: Array


@serial_blas()
def measure(estimator: TableEstimator, split: Split) -> Measurement:
    """Fit `estimator`. `seconds` is for that and for predicting; the twin's figures start with ``labels_only_``."""
    method_class(estimator.task, estimator.method)  # its import is no part of its time
    target, X_test = estimator.read_target(split.y_train), split.X.iloc[split.test]
    truth = encode_truth(split.truth.iloc[split.test], target)

    started = perf_counter()
    problem = estimator.make_problem(split.X_train, split.y_train, folds=split.folds)
    state = problem.solve()
    model = estimator.finalize(problem, state).model_
    if np.isin(split.test, split.train).all():
        answers = problem.method.transduce(problem.geometry, state, model, np.searchsorted(split.train, split.test))
    else:
        answers = model.predict(estimator.encode(X_test))
    between = perf_counter()
    twin_answers = answers
    if problem.method.uses_unlabeled:
        X_train = estimator.encoder_.hide(split.X_train)
        twin_answers = fit_twin(estimator, X_train, problem.target, problem.geometry)(X_test)
    if answers.ndim == 1:  # within the target's range, as a user gets them
        answers, twin_answers = map(estimator.decision_.decide, (answers, twin_answers))
    metrics = {
        **score(truth, answers),
        **score(truth, twin_answers, "labels_only_"),
        "seconds": between - started,
        "labels_only_seconds": perf_counter() - between,
        "n_labeled": len(split.given),
        "n_unlabeled": len(split.hidden),
    }
    if answers.ndim == 2:  # a split numbers its classes as they appear, and a scorer such as f1 is of class 1
        order = estimator.class_order_
        codes = np.append(order.argsort(), np.arange(len(order), truth.max() + 1))
        truth, answers = codes[truth.astype(int)], answers[:, order]
    return Measurement(metrics, truth, answers)


def further_scores(truth: Array, answers: Array, metrics: Iterable[str]) -> dict[str, float]:
    """Scikit-learn's scorers of these names, with a loss as a positive number. One that does not apply is left out."""
    if answers.ndim == 2:  # a class that had no label was given no chance
        truth = truth.astype(int)
        answers = np.pad(answers, [(0, 0), (0, max(truth.max() + 1 - answers.shape[1], 0))])
    estimator, scores = (_StoredValues if answers.ndim == 1 else _StoredClasses)(answers), {}
    for metric in metrics:
        with suppress(ValueError, AttributeError), warnings.catch_warnings(action="ignore"):
            value = float(get_scorer("neg_" * is_loss(metric) + metric)(estimator, answers, truth))
            scores[metric] = -value if is_loss(metric) else value
    return scores


def is_loss(metric: str) -> bool:
    return metric in ("rmse", "mae", "error_rate") or f"neg_{metric}" in get_scorer_names()


@cache
def task_of_metric(metric: str) -> Task:
    """Of one of the usual metrics, or of a scorer: those for classes refuse fractions."""
    for task, metrics in USUAL_METRICS.items():
        if metric in metrics:
            return task
    if metric not in (names := [name.removeprefix("neg_") for name in get_scorer_names()]):
        raise unknown_name("metric", metric, [*USUAL_METRICS["regression"], *USUAL_METRICS["classification"], *names])
    values = np.array([0.5, 1.5, 2.5])
    return "regression" if further_scores(values, values, [metric]) else "classification"


class _StoredValues(RegressorMixin, BaseEstimator):
    """A scorer asks an estimator for its answers."""

    def __init__(self, answers: Array) -> None:
        self.answers = answers

    def predict(self, X: Any) -> Array:
        return self.answers


class _StoredClasses(ClassifierMixin, BaseEstimator):
    def __init__(self, answers: Array) -> None:
        self.answers = answers
        self.classes_ = np.arange(answers.shape[1])

    def predict(self, X: Any) -> Array:
        return self.answers.argmax(axis=1)

    def predict_proba(self, X: Any) -> Array:
        return self.answers
