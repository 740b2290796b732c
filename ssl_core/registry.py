"""Every method's name and where it lives, and the user's own by its path. Nothing is imported until it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal, dataclass_transform

lazy from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier, is_regressor

from ssl_core.errors import InputError, unknown_name
from ssl_core.persistence.tags import stored
from ssl_core.persistence.trust import import_estimator

type Task = Literal["regression", "classification"]

METHODS: dict[Task, dict[str, str]] = {
    "regression": {
        "auto": "regression.auto.AutoRegressor",
        "mssra": "regression.mssra.MSSRARegressor",
        "coreg": "regression.coreg.CoRegRegressor",
        "graph": "regression.graph.GraphRegressor",
        "m5": "regression.m5.M5Regressor",
        "svr": "regression.svr.SVRRegressor",
        "forest": "regression.forest.ForestRegressor",
    },
    "classification": {
        "auto": "classification.auto.AutoClassifier",
        "self_training": "classification.self_training.SelfTrainingClassifier",
        "gaussian_em": "classification.gaussian_em.GaussianEMClassifier",
        "entropy": "classification.entropy.EntropyClassifier",
        "s3vm": "classification.s3vm.S3VM",
        "cluster_label": "classification.cluster_label.ClusterLabelClassifier",
        "graph": "classification.graph.GraphClassifier",
        "graph_net": "classification.graph_net.GraphNetClassifier",
        "em_nb": "classification.em_nb.EMNaiveBayes",
        "co_training": "classification.co_training.CoTrainingClassifier",
        "co_em_nb": "classification.co_em_nb.CoEMNaiveBayes",
        "co_em_svm": "classification.co_em_svm.CoEMSVM",
    },
}

FITTED_ATTRIBUTES = """\
transduction_ : ndarray of shape (n_rows,)
    The given label of each training row, or else the final model's answer.
labeled_iter_ : ndarray of shape (n_rows,)
    The iteration that labelled each row: 0 if it was given, and -1 if none did.
n_iter_ : int
    The number of iterations that were run.
stop_reason_ : str
    Why the loop ended.
model_ : Model
    The final model. ``model_.describe(features_)`` explains it.
features_ : Features
    What the model's input columns stand for.
n_features_in_ : int
    The number of columns seen in `fit`.
"""
CLASSIFIER_ATTRIBUTES = """\
classes_ : ndarray of shape (n_classes,)
    Sorted, as the columns of `predict_proba` are.
label_distributions_ : ndarray of shape (n_rows, n_classes)
    The probabilities behind `transduction_`.
"""


@dataclass_transform(eq_default=False)
def method[T: type](tag: str) -> Callable[[T], T]:
    """Declare an estimator whose fields are its parameters, and which is stored under `tag`.

    Its docstring gains the attributes that every fitted method has.
    """

    def declare(cls: T) -> T:
        before, references, after = (cls.__doc__ or "").partition("\nReferences\n")
        heading = "" if "\nAttributes\n" in before else "\nAttributes\n----------\n"
        attributes = FITTED_ATTRIBUTES + CLASSIFIER_ATTRIBUTES * hasattr(cls, "predict_proba")
        cls.__doc__ = before + heading + attributes + references + after
        dataclass(cls, repr=False, eq=False)
        return stored(tag)(cls)

    return declare


def check_method_name(method: Any) -> None:
    """Refuse what can be neither one of our methods, an import path nor an estimator. Nothing is imported."""
    names = dict.fromkeys(name for methods in METHODS.values() for name in methods)
    if not isinstance(method, str):
        if not isinstance(method, BaseEstimator):
            raise InputError(f"{method!r} is no method. Give a name, a path like package.Class, or an estimator.")
    elif method not in names and not is_own(method):
        raise unknown_name("method", method, names)


def is_own(method: Any) -> bool:
    """Whether it is the user's: an import path, or an estimator."""
    return not isinstance(method, str) or "." in method


def method_name(method: Any) -> str:
    """What records and reports call it."""
    return method if isinstance(method, str) else " ".join(repr(method).split())


def method_class(task: Task, method: Any) -> type[Any]:
    if task not in (tasks := tasks_of(method)):
        if tasks:
            raise InputError(f"{method!r} does {tasks[0]}, not {task}. Choose from {', '.join(METHODS[task])}.")
        raise unknown_name(f"{task} method", method, METHODS[task])
    return _own_class(method) if is_own(method) else resolve_name(f"{__package__}.{METHODS[task][method]}")


def tasks_of(method: Any) -> list[Task]:
    """The tasks that it can do. A class such as `Pipeline` may do either."""
    if not is_own(method):
        return [task for task, methods in METHODS.items() if method in methods]
    cls = _own_class(method)
    if isinstance(method, str):
        regresses, classifies = issubclass(cls, RegressorMixin), issubclass(cls, ClassifierMixin)
    else:
        regresses, classifies = is_regressor(method), is_classifier(method)
    return list(METHODS) if regresses == classifies else ["regression" if regresses else "classification"]


def _own_class(method: Any) -> type[Any]:
    check_method_name(method)
    return import_estimator(method) if isinstance(method, str) else type(method)
