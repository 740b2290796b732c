"""Every method's name, and where it lives. Nothing is imported until it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, dataclass_transform

from ssl_core.errors import InputError, unknown_name
from ssl_core.persistence.tags import stored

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


@dataclass_transform(eq_default=False)
def method[T: type](tag: str) -> Callable[[T], T]:
    """Declare an estimator whose fields are its parameters, and which is stored under `tag`."""
    return lambda cls: stored(tag)(dataclass(cls, repr=False, eq=False))


def method_class(task: Task, name: str) -> type[Any]:
    if name not in METHODS[task]:
        if others := tasks_of(name):
            raise InputError(f"{name!r} does {others[0]}, not {task}. Choose from {', '.join(METHODS[task])}.")
        raise unknown_name(f"{task} method", name, METHODS[task])
    return load(METHODS[task][name])


def tasks_of(name: str) -> list[Task]:
    """The tasks that have a method of this name."""
    return [task for task, methods in METHODS.items() if name in methods]


def load(path: str) -> Any:
    """The object at a dotted path below this package."""
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"{__package__}.{module}"), name)
