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
from ssl_core.evaluation.progress import IterationScorer
from ssl_core.evaluation.splits import Split, split_by_ratio
from ssl_core.io.sources import open_data
from ssl_core.io.table import Table
from ssl_core.loop import Geometry, Model, State
from ssl_core.persistence.archive import File, check_storable, load_model
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.target_column import TargetColumn, choose_target
from ssl_core.settings import Settings
from ssl_core.utils.parallel import serial_blas, thread_map
from ssl_core.utils.parameters import names_estimators

REHEARSAL_ROWS = 300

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
            settings, open_data(data, settings.read_options, query=settings.query, labels=labels, id=settings.id)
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
        dropped = [*(other.name for other in self.targets), *settings.drop, *filter(None, [settings.weight])]
        X = table.frame.drop(columns=list(map(table.find, dropped)))
        groups, times = self.column(settings.group), self.column(settings.time)
        return split_by_ratio(X, target.values, target.task, settings.ratio, settings.seed, groups, times)

    def new_estimator(self, split: Split) -> TableEstimator:
        settings, table = self.settings, self.table
        types = {table.find(name): kind for name, kind in settings.kinds.items()}
        types = {name: kind for name, kind in types.items() if name in split.X}
        if split.task == "classification":
            # In a file, blank cells are the unlabelled rows, so -1 is a class.
            return FewLabelClassifier(settings.method, settings.params, settings.seed, types, settings.views, None)
        if settings.views:
            raise InputError("Views are for classification, and this target is a measurement. Leave them out.")
        return FewLabelRegressor(settings.method, settings.params, settings.seed, types)

    def rehearse(self) -> None:
        """Try the settings on a few rows, so that a mistake costs a second and leaves no failed run."""
        for split in self.splits:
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
    scorer: IterationScorer

    def step(self, state: State, history: History) -> tuple[State, History]:
        if state.stop_reason is not None:
            return state, history
        return self.scored(history, *self.problem.method.step(self.problem.geometry, state))

    def scored(self, history: History, state: State, model: Model | None = None) -> tuple[State, History]:
        return state, [*history, self.scorer(state, model)]


@dataclass(frozen=True)
class Work:
    """The stages after reading, in order. The targets go through each of them side by side."""

    inputs: Inputs
    learners: tuple[Learner, ...]

    @classmethod
    def prepare(cls, inputs: Inputs) -> Self:
        """Hide labels by the ratio, encode the rows, and do the method's label-free work."""
        learners = []
        geometries: dict[str, Geometry] | None = {} if len(inputs.splits) > 1 else None
        for split in inputs.splits:
            estimator = inputs.new_estimator(split)
            problem = estimator.make_problem(split.X_train, split.y_train, geometries=geometries)
            learners.append(Learner(split, estimator, problem, IterationScorer(estimator, problem, split)))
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

        def judge(learner: Learner, state: State) -> Assessment:
            return assess(learner.estimator, learner.problem, state, learner.split)

        return tuple(thread_map(lambda of: judge(*of), self._each(last.states)))

    def _each(self, *by_target: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
        return zip(self.learners, *by_target, strict=True)


def _checkpoint(steps: list[tuple[State, History]]) -> Checkpoint:
    states, histories = zip(*steps, strict=True)
    return Checkpoint(states, histories)
