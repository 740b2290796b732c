"""The stages from a table to its assessed models. `fill` calls them in turn, and the flow makes each a task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from ssl_core.base import Problem
from ssl_core.errors import InputError
from ssl_core.estimators import FewLabelClassifier, FewLabelRegressor, TableEstimator
from ssl_core.evaluation.assessment import Assessment, assess
from ssl_core.evaluation.decisions import FOR_MEASUREMENTS
from ssl_core.evaluation.scores import encode_truth, error
from ssl_core.evaluation.splits import Split, split_by_ratio
from ssl_core.io.sources import open_data
from ssl_core.io.table import Table
from ssl_core.loop import Geometry, Model, State
from ssl_core.parameters import names_estimators
from ssl_core.persistence.archive import File, check_storable, load_model
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.categories import level_key
from ssl_core.preprocessing.target_column import TargetColumn, choose_target
from ssl_core.preprocessing.targets import Target, check_weights
from ssl_core.settings import Settings
from ssl_core.utils.arrays import Array, Matrix
from ssl_core.utils.parallel import serial_blas, thread_map

REHEARSAL_ROWS = 300
HELPFUL_SHARE = 0.2

type History = list[dict[str, float]]


@dataclass(frozen=True)
class Inputs:
    """A table and its targets. Whatever is wrong with them or with the settings shows here."""

    settings: Settings
    table: Table
    targets: tuple[TargetColumn, ...]

    @classmethod
    def read(cls, settings: Settings, data: Any, labels: Any = None) -> Self:
        """`data` and `labels` are whatever `open_data` takes."""
        return cls.of(
            settings,
            open_data(
                data,
                settings.read_options,
                query=settings.query,
                labels=labels,
                id=settings.id,
                targets=list(filter(None, settings.targets)),
            ),
        )

    @classmethod
    def of(cls, settings: Settings, table: Table) -> Self:
        chosen = (choose_target(table, name, settings.task, settings.method) for name in settings.targets)
        return cls(settings, table, tuple({target.name: target for target in chosen}.values()))

    @cached_property
    def fingerprint(self) -> str:
        return self.table.fingerprint

    @cached_property
    def splits(self) -> tuple[Split, ...]:
        """One for each target."""
        return tuple(map(self._split, self.targets))

    def column(self, name: str | None) -> pd.Series | None:
        return None if name is None else self.table.frame[self.table.find(name)]

    def _split(self, target: TargetColumn) -> Split:
        settings, table = self.settings, self.table
        useless = [other.name for other in self.targets if other is target or not self._helps(other, target)]
        X = table.frame.drop(columns=[*useless, *map(table.find, [*settings.drop, *filter(None, [settings.weight])])])
        groups, times = self.column(settings.group), self.column(settings.time)
        return split_by_ratio(X, target.values, target.task, settings.ratio, settings.seed, groups, times)

    def _helps(self, other: TargetColumn, target: TargetColumn) -> bool:
        """Whether another target is known on enough blank rows to be a feature. A hidden label never is."""
        return self.settings.ratio is None and other.values[target.values.isna()].notna().mean() >= HELPFUL_SHARE

    def weights(self, split: Split) -> Array | None:
        if (weights := self.column(self.settings.weight)) is None:
            return None
        return pd.to_numeric(weights, errors="coerce").to_numpy(np.float64, na_value=np.nan)[split.train]

    def new_estimator(self, split: Split) -> TableEstimator:
        """With several targets, a setting that suits only some of them is for those."""
        settings, table, tasks = self.settings, self.table, {target.task for target in self.targets}
        types = {table.find(name): kind for name, kind in settings.kinds.items()}
        types = {name: kind for name, kind in types.items() if name in split.X}
        shared = (settings.method, settings.params, settings.seed, types)
        is_for_others = len(tasks) > 1 and (settings.metric in FOR_MEASUREMENTS) != (split.task == "regression")
        metric = None if is_for_others else settings.metric
        if split.task == "classification":
            wanted, classes = level_key(settings.positive), [of for of in self.targets if of.task == split.task]
            having = [of.name for of in classes if wanted in map(level_key, of.values.dropna().unique())]
            positive = settings.positive if split.truth.name in having or not having else None
            # In a file, blank cells are the unlabelled rows, so -1 is a class.
            return FewLabelClassifier(*shared, settings.views, None, settings.encoder, metric, positive)
        for flag, value in {"--view": settings.views, "--positive": settings.positive}.items():
            if value and "classification" not in tasks:
                raise InputError(f"{flag} is for classification, and this target is a measurement. Leave it out.")
        return FewLabelRegressor(*shared, settings.encoder, metric)

    def rehearse(self) -> None:
        """Try the settings on a few rows, so that a mistake costs a second and leaves no failed run."""
        self.column(self.settings.by)
        for split in self.splits:
            if (weights := self.weights(split)) is not None:
                check_weights(weights, Target(np.where(split.y_train.notna(), 0.0, np.nan)))
            estimator, X, y = self.new_estimator(split), split.X_train, split.y_train
            given = np.flatnonzero(y.notna())
            first_of_a_value = given[~y.iloc[given].duplicated().to_numpy()][:REHEARSAL_ROWS]
            rng = np.random.default_rng(0)
            given = np.union1d(first_of_a_value, rng.permutation(given)[:REHEARSAL_ROWS])
            rows = np.union1d(given, rng.permutation(len(y))[:REHEARSAL_ROWS])
            estimator.make_problem(X.iloc[rows], y.iloc[rows])
            if names_estimators(split.task, self.settings.method, self.settings.params):
                try:
                    fitted = clone(estimator).fit(X.iloc[given], y.iloc[given])
                except (TypeError, ValueError) as error:
                    raise InputError(f"An estimator in the method's parameters cannot be fitted: {error}") from error
                check_storable(fitted)


@stored("checkpoint")
@dataclass(frozen=True)
class Checkpoint:
    """For each target, the loop's state and the metrics of each iteration up to it."""

    states: tuple[State, ...]
    histories: tuple[History, ...]

    @property
    def iteration(self) -> int:
        return max(state.iteration for state in self.states)

    @property
    def is_final(self) -> bool:
        return all(state.stop_reason is not None for state in self.states)

    @property
    def active(self) -> list[int]:
        """The targets that took part in the latest iteration."""
        return [number for number, state in enumerate(self.states) if state.iteration == self.iteration]


def load_checkpoint(file: File) -> Checkpoint | None:
    """None for one of format 1 that holds a method's working arrays: the loop is then replayed from its start."""
    match load_model(file):
        case {"state": State() as state, "history": history}:
            return None if state.arrays else Checkpoint((state,), (history,))
        case checkpoint:
            return checkpoint


@dataclass(frozen=True)
class Learner:
    """One target's encoded problem, and the estimator that has made it."""

    split: Split
    estimator: TableEstimator
    problem: Problem

    @cached_property
    def _test(self) -> tuple[Matrix, Array]:
        split = self.split
        return self.estimator.encode(split.X.iloc[split.test]), encode_truth(
            split.truth.iloc[split.test], self.problem.target
        )

    def step(self, state: State, history: History) -> tuple[State, History]:
        if state.stop_reason is not None:
            return state, history
        return self.scored(history, *self.problem.method.step(self.problem.geometry, state))

    def scored(self, history: History, state: State, model: Model | None = None) -> tuple[State, History]:
        """An experiment also scores each iteration against the truth that the method never sees."""
        split, target = self.split, self.problem.target
        metrics = {"n_labeled": float(state.labeled.sum())} | {name: float(of) for name, of in state.metrics.items()}
        hidden = np.searchsorted(split.train, split.hidden)
        if len(accepted := hidden[state.labeled[hidden]]):
            truth, labels = encode_truth(split.truth.iloc[split.train[accepted]], target), state.labels[accepted]
            metrics["pseudo_label_error"] = (
                error(truth, labels) if target.classes is None else float(np.mean(labels != truth))
            )
        if model is not None and len(split.test):
            metrics["test_error"] = error(self._test[1], model.predict(self._test[0]))
        return state, [*history, metrics]


@dataclass(frozen=True)
class Work:
    """The stages after reading, in order. The targets go through each of them side by side."""

    inputs: Inputs
    learners: tuple[Learner, ...]

    @classmethod
    def prepare(cls, inputs: Inputs) -> Self:
        """Hide labels by the ratio, encode the rows, and do the method's label-free work."""
        learners = []
        inputs.column(inputs.settings.by)  # a misspelt name is refused before the work
        geometries: dict[str, Geometry] | None = {} if len(inputs.splits) > 1 else None
        for split in inputs.splits:
            estimator = inputs.new_estimator(split)
            problem = estimator.make_problem(
                split.X_train,
                split.y_train,
                inputs.weights(split),
                split.folds,
                will_validate=True,
                geometries=geometries,
            )
            learners.append(Learner(split, estimator, problem))
        return cls(inputs, tuple(learners))

    def start(self) -> Checkpoint:
        """Iteration 0."""
        return _checkpoint(thread_map(lambda learner: learner.scored([], learner.problem.start()), self.learners))

    @serial_blas()
    def step(self, before: Checkpoint) -> Checkpoint:
        """One more iteration of each loop that has not stopped."""
        return _checkpoint(thread_map(lambda of: of[0].step(*of[1:]), self._each(before.states, before.histories)))

    def share_done(self, checkpoint: Checkpoint) -> float:
        """Of the loop, as far as that can be foreseen."""
        most = max(getattr(learner.problem.method, "max_iter", None) or 1 for learner in self.learners)
        return min(1.0, checkpoint.iteration / most)

    def finalize(self, last: Checkpoint) -> None:
        """Fit each estimator's final model."""
        thread_map(lambda of: of[0].estimator.finalize(of[0].problem, of[1]), self._each(last.states))

    def assess(self, last: Checkpoint) -> tuple[Assessment, ...]:
        """Judge the final models on real labels."""

        level, names = self.inputs.settings.level, [target.name for target in self.inputs.targets]

        def judge(learner: Learner, state: State) -> Assessment:
            return assess(learner.estimator, learner.problem, state, learner.split, level, names)

        return tuple(thread_map(lambda of: judge(*of), self._each(last.states)))

    def _each(self, *by_target: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
        return zip(self.learners, *by_target, strict=True)


def _checkpoint(steps: list[tuple[State, History]]) -> Checkpoint:
    states, histories = zip(*steps, strict=True)
    return Checkpoint(states, histories)
