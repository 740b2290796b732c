"""From settings to a table, a split and an estimator. Whatever is wrong with the input shows here."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from flows.settings import RunSettings
from ssl_core.errors import InputError
from ssl_core.estimators import FewLabelClassifier, FewLabelRegressor, TableEstimator
from ssl_core.evaluation.splits import Split, split_by_ratio
from ssl_core.io.reading import Table, open_table
from ssl_core.persistence.archive import check_storable
from ssl_core.preprocessing.target_column import TargetColumn, choose_target
from ssl_core.utils.parameters import names_estimators

REHEARSAL_ROWS = 300


@dataclass(frozen=True)
class Inputs:
    """A table as it was read at one moment. `stamp` tells whether its file has changed since."""

    settings: RunSettings
    path: Path
    stamp: tuple[Any, ...]
    table: Table
    target: TargetColumn

    @cached_property
    def fingerprint(self) -> str:
        """Of the content, so that saving a workbook again does not count as new data."""
        digest = hashlib.sha256(repr(self.table.frame.columns.tolist()).encode())
        digest.update(pd.util.hash_pandas_object(self.table.frame, index=False).to_numpy().tobytes())
        return digest.hexdigest()

    @cached_property
    def split(self) -> Split:
        settings, table = self.settings, self.table
        groups, times = (name and table.frame[table.find(name)] for name in (settings.group, settings.time))
        dropped = [self.target.name, *map(table.find, settings.drop)]
        X = table.frame.drop(columns=dropped)
        return split_by_ratio(X, self.target.values, self.target.task, settings.ratio, settings.seed, groups, times)

    def new_estimator(self) -> TableEstimator:
        settings, table = self.settings, self.table
        types = {table.find(name): kind for name, kind in settings.kinds.items()}
        types = {name: kind for name, kind in types.items() if name in self.split.X}
        if self.target.task == "classification":
            # In a file, blank cells are the unlabelled rows, so -1 is a class.
            return FewLabelClassifier(settings.method, settings.params, settings.seed, types, settings.views, None)
        if settings.views:
            raise InputError("Views are for classification, and this target is a measurement. Leave them out.")
        return FewLabelRegressor(settings.method, settings.params, settings.seed, types)

    def rehearse(self) -> None:
        """Try the settings on a few rows, so that a mistake costs a second and leaves no failed run."""
        estimator, X, y = self.new_estimator(), self.split.X_train, self.split.y_train
        given = np.flatnonzero(y.notna())
        first_of_a_value = given[~y.iloc[given].duplicated().to_numpy()][:REHEARSAL_ROWS]
        rng = np.random.default_rng(0)
        given = np.union1d(first_of_a_value, rng.permutation(given)[:REHEARSAL_ROWS])
        rows = np.union1d(given, rng.permutation(len(y))[:REHEARSAL_ROWS])
        estimator.make_problem(X.iloc[rows], y.iloc[rows])
        if names_estimators(self.target.task, self.settings.method, self.settings.params):
            try:
                fitted = clone(estimator).fit(X.iloc[given], y.iloc[given])
            except (TypeError, ValueError) as error:
                raise InputError(f"An estimator in the method's parameters cannot be fitted: {error}") from error
            check_storable(fitted)


def read_inputs(settings: RunSettings, path: Path | None = None) -> Inputs:
    """Read `settings.data`, or a copy of it. The command and then its flow both ask, and share one reading."""
    path = path or Path(settings.data)
    return _read_inputs(settings.model_dump_json(), path, file_stamp(path))


@lru_cache(maxsize=1)
def _read_inputs(settings_json: str, path: Path, stamp: tuple[Any, ...]) -> Inputs:
    settings = RunSettings.model_validate_json(settings_json)
    table = open_table(path, settings.read_options)
    return Inputs(settings, path, stamp, table, choose_target(table, settings.target, settings.task, settings.method))


def file_stamp(path: Path) -> tuple[Any, ...]:
    files = sorted(path.rglob("*")) if path.is_dir() else [path] if path.exists() else []
    return tuple((file, (status := file.stat()).st_size, status.st_mtime_ns) for file in files)
