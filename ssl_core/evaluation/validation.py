"""Run a method's whole loop, its twin and a forest, and keep their answers for real labels that they did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from ssl_core.base import Problem
from ssl_core.evaluation.baselines import fit_forest, fit_twin
from ssl_core.evaluation.folds import Fold, inseparable_units, make_folds
from ssl_core.evaluation.importance import candidate_columns, shuffling_losses
from ssl_core.evaluation.sampling import at_most
from ssl_core.evaluation.scores import encode_truth, losses, score
from ssl_core.evaluation.splits import Split
from ssl_core.features import Array, Matrix
from ssl_core.front_doors import FrontDoor
from ssl_core.loop import Geometry, solve
from ssl_core.parallel import thread_map
from ssl_core.targets import Target

MOST_UNLABELED_ROWS = 50_000
ENOUGH_HELD_OUT_ROWS = 10_000
MOST_PROBE_ROWS = 1000


@dataclass(frozen=True)
class Trial:
    """Answers, shaped like `Model.predict`'s, for these input `rows`: the method's, its members' and its rivals'."""

    rows: Array
    truth: Array
    method: Array
    twin: Array
    forest: Array
    members: dict[str, Array] = field(default_factory=dict)

    def metrics(self, prefix: str = "") -> dict[str, float]:
        return {
            **score(self.truth, self.method, prefix),
            **score(self.truth, self.twin, f"{prefix}labels_only_"),
            **score(self.truth, self.forest, f"{prefix}forest_"),
        }

    def advantage(self) -> Array:
        """For each row, how much lower the method's loss is than the twin's."""
        return losses(self.truth, self.twin) - losses(self.truth, self.method)


@dataclass(frozen=True)
class CrossValidation:
    """The folds' results together.

    Attributes
    ----------
    trial : the held-out rows, fold by fold.
    folds : positions in `split.given`.
    units : for each held-out row, a code that it shares with its duplicates and its group.
    test_advantages : in an experiment, each fold's mean advantage on the same test rows.
    importance : for the table's columns, how much the loss rises when each is shuffled.
    n_unlabeled : how many unlabelled rows the folds learnt from.
    """

    trial: Trial
    folds: list[Fold]
    units: Array
    test_advantages: Array
    importance: pd.Series
    n_unlabeled: int


def cross_validate(door: FrontDoor, problem: Problem, split: Split) -> CrossValidation:
    """Each fold is a mask on the labels over one geometry, so the label-free work is done once."""
    seen, geometry = _affordable_geometry(problem, split.seed)
    target, X = Target(problem.target.values[seen], problem.target.classes), split.X_train.iloc[seen]
    given = np.flatnonzero(~np.isnan(target.values))
    truth, X_given, rows = target.values[given], geometry.X[given], split.given
    classes = None if target.classes is None else truth.astype(int)
    folds = _enough_folds(make_folds(X_given, classes, split.groups_of(rows), split.times_of(rows), split.seed))
    columns = candidate_columns(X_given, truth, classes is not None, geometry.features)
    probe = at_most(split.test, MOST_PROBE_ROWS)
    X_probe = door.encode(split.X.iloc[probe]) if len(probe) else None

    def run(fold: Fold) -> tuple[Trial, float, Array]:
        visible, held_out = target.hide(np.delete(given, fold.train)), given[fold.held_out]
        align = partial(_align, visible, target)
        twin, forest = fit_twin(door, X, visible), fit_forest(geometry.X, visible, split.seed)
        state, model = solve(problem.method, geometry, visible.values)
        X_held_out = X_given[fold.held_out]
        trial = Trial(
            rows[fold.held_out],
            truth[fold.held_out],
            align(problem.method.transduce(geometry, state, model, held_out)),
            align(twin(X.iloc[held_out])),
            align(forest(X_held_out)),
            {name: align(member.predict(X_held_out)) for name, member in model.members().items()},
        )
        test_advantage = 0.0
        if X_probe is not None:
            probe_truth = encode_truth(split.truth.iloc[probe], visible)
            twin_loss = losses(probe_truth, twin(split.X.iloc[probe])).mean()
            test_advantage = twin_loss - losses(probe_truth, model.predict(X_probe)).mean()
        rises = shuffling_losses(lambda X: align(model.predict(X)), X_held_out, trial.truth, X_given, columns)
        return trial, test_advantage, rises

    trials, test_advantages, rises = zip(*thread_map(run, folds), strict=True)
    units = inseparable_units(X_given, split.groups_of(rows))[np.concatenate([fold.held_out for fold in folds])]
    importance = pd.Series(np.mean(rises, axis=0), index=list(columns))
    return CrossValidation(_join(trials), folds, units, np.array(test_advantages), importance, len(seen) - len(given))


def run_experiment(door: FrontDoor, problem: Problem, split: Split, transduced: Array) -> tuple[Trial, Trial | None]:
    """The final model on the test rows, and its `transduced` answers for the training rows whose label is hidden."""
    twin = fit_twin(door, split.X_train, problem.target)
    forest = fit_forest(problem.geometry.X, problem.target, split.seed)

    def trial(rows: Array, X: Matrix, answers: Array, members: dict[str, Array]) -> Trial:
        truth = encode_truth(split.truth.iloc[rows], problem.target)
        return Trial(rows, truth, answers, twin(split.X.iloc[rows]), forest(X), members)

    X_test = door.encode(split.X.iloc[split.test])
    members = {name: member.predict(X_test) for name, member in door.model_.members().items()}
    test = trial(split.test, X_test, door.model_.predict(X_test), members)
    if not len(split.hidden):
        return test, None
    hidden = np.searchsorted(split.train, split.hidden)
    return test, trial(split.hidden, problem.geometry.X[hidden], transduced[hidden], {})


def _affordable_geometry(problem: Problem, seed: int) -> tuple[Array, Geometry]:
    """The problem's rows and geometry, or those of a sample where five more fits on all rows would take too long."""
    blank = np.isnan(problem.target.values)
    if blank.sum() <= MOST_UNLABELED_ROWS:
        return np.arange(len(blank)), problem.geometry
    seen = np.union1d(np.flatnonzero(~blank), at_most(np.flatnonzero(blank), MOST_UNLABELED_ROWS, seed))
    return seen, problem.method.prepare(problem.geometry.X[seen], problem.geometry.features)


def _enough_folds(folds: list[Fold]) -> list[Fold]:
    """With very many labels, the last folds alone give a precise score."""
    held_out_later = np.cumsum([0] + [len(fold.held_out) for fold in folds[:0:-1]])[::-1]
    return [fold for fold, later in zip(folds, held_out_later, strict=True) if later < ENOUGH_HELD_OUT_ROWS]


def _align(visible: Target, target: Target, answers: Array) -> Array:
    """A fold numbers the classes that it sees in its own order. Put its probabilities in the whole problem's."""
    if target.classes is None:
        return answers
    aligned = np.zeros((len(answers), len(target.classes)))
    aligned[:, pd.Index(target.classes).get_indexer(visible.classes)] = answers
    return aligned


def _join(trials: Sequence[Trial]) -> Trial:
    def stacked(name: str) -> Array:
        return np.concatenate([getattr(trial, name) for trial in trials])

    everywhere = [name for name in trials[0].members if all(name in trial.members for trial in trials)]
    members = {name: np.concatenate([trial.members[name] for trial in trials]) for name in everywhere}
    return Trial(stacked("rows"), stacked("truth"), stacked("method"), stacked("twin"), stacked("forest"), members)
