"""A cell is one method on one split of one table. Workers import this module, so it leaves the stores alone."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from inspect import signature
from typing import Any

import pandas as pd
from sklearn.base import clone

from flows.study.settings import Variant
from ssl_core.estimators import TableEstimator
from ssl_core.evaluation.measurement import Measurement, Protocol, measure
from ssl_core.evaluation.splits import split_by_ratio
from ssl_core.registry import Task, method_class
from ssl_core.utils.arrays import Array

VERSION = version("fewlabel")


@dataclass(frozen=True)
class Dataset:
    """A table that has been read, and an estimator for it. `fingerprint` covers its content and its settings."""

    name: str
    fingerprint: str
    task: Task
    X: pd.DataFrame
    y: pd.Series
    groups: Array | None
    times: Array | None
    estimator: TableEstimator


@dataclass(frozen=True)
class Cell:
    """The split depends on the table, `ratio`, `seed` and `fold` alone, so every method sees the same one."""

    dataset: Dataset
    variant: Variant
    ratio: float
    seed: int
    fold: tuple[int, int] | None
    protocol: Protocol

    @property
    def place(self) -> dict[str, Any]:
        """Where the cell stands in the study."""
        return {
            "dataset": self.dataset.name,
            "method": self.variant.name,
            "ratio": self.ratio,
            "seed": self.seed,
            "fold": self.fold and self.fold[0],
            "task": self.dataset.task,
        }

    @property
    def title(self) -> str:
        fold = f" · fold {self.fold[0]}" if self.fold else ""
        return f"{self.dataset.name} · {self.variant.name} · R {self.ratio:g} · seed {self.seed}{fold}"

    @cached_property
    def key(self) -> str:
        """Equal for cells that must give the same result."""
        identity = (VERSION, self.dataset.fingerprint, self.variant, self.place, self.fold, self.protocol.value)
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:32]

    def new_estimator(self) -> TableEstimator:
        method, estimator = self.variant.method, clone(self.dataset.estimator)
        takes_views = "views" in signature(method_class(estimator.task, method)).parameters
        if estimator.task == "classification" and not takes_views:
            estimator.set_params(views=None)
        return estimator.set_params(method=method, params=self.variant.params, random_state=self.seed)


def run_cell(cell: Cell) -> Measurement:
    data, ratio = cell.dataset, 1 if cell.protocol is Protocol.INVERTED else cell.ratio
    split = split_by_ratio(data.X, data.y, data.task, ratio, cell.seed, data.groups, data.times, cell.fold)
    return measure(cell.new_estimator(), cell.protocol.arrange(split))
