"""Run a method's whole loop, its twin and a forest, and keep their answers for real labels that they did not see."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ssl_core.base import Problem
from ssl_core.estimators import TableEstimator
from ssl_core.evaluation.baselines import blind_guess, fit_forest, fit_twin
from ssl_core.evaluation.folds import Fold, inseparable_units, make_folds
from ssl_core.evaluation.importance import candidate_columns, shuffling_losses
from ssl_core.evaluation.scores import encode_truth, losses
from ssl_core.evaluation.splits import Split
from ssl_core.evaluation.trial import Trial
from ssl_core.loop import Geometry, Model, solve
from ssl_core.preprocessing.targets import Target
from ssl_core.utils.arrays import Array, Matrix, at_most
from ssl_core.utils.parallel import thread_map

MOST_UNLABELED_ROWS = 50_000
ENOUGH_HELD_OUT_ROWS = 10_000
MOST_PROBE_ROWS = 1000


@dataclass(frozen=True)
class CrossValidation:
    """The folds' results together.

    Attributes
    ----------
    trial : the held-out rows, fold by fold.
    folds : positions in `split.given`.
    training_variance : how much the method's advantage over its twin varies with the labels that they train on.
    importance : for the table's columns, how much the loss rises when each is shuffled.
    n_unlabeled : how many unlabelled rows the folds learnt from.
    """

    trial: Trial
    folds: list[Fold]
    training_variance: float
    importance: pd.Series
    n_unlabeled: int


def cross_validate(estimator: TableEstimator, problem: Problem, split: Split) -> CrossValidation:
    """Each fold is a mask on the labels over one geometry, so the label-free work is done once."""
    seen, geometry = _affordable_geometry(problem)
    target, X = Target(problem.target.values[seen], problem.target.classes), split.X_train.iloc[seen]
    given, rows = np.flatnonzero(~np.isnan(target.values)), split.given
    truth, X_given = target.values[given], geometry.X[given]
    classes = None if target.classes is None else truth.astype(int)
    folds = _enough_folds(make_folds(X_given, classes, split.groups_of(rows), split.times_of(rows), split.seed))
    units = inseparable_units(X_given, split.groups_of(rows))
    columns = candidate_columns(X_given, truth, classes is not None, geometry.features)
    probe = at_most(split.test, MOST_PROBE_ROWS)

    def run(fold: Fold) -> tuple[Trial, float, Array]:
        visible, held_out = target.hide(np.delete(given, fold.train)), given[fold.held_out]
        align, X_held_out = partial(_align, visible, target), X_given[fold.held_out]
        state, model = solve(problem.method, geometry, visible.values)
        twin = fit_twin(estimator, X, visible)
        twin_answers = twin(X.iloc[held_out])
        # With no unlabelled rows the run's model is its own twin, whereas this one has learnt from the held-out rows.
        answers = problem.method.transduce(geometry, state, model, held_out) if len(given) < len(seen) else twin_answers
        trial = Trial(
            rows=rows[fold.held_out],
            units=units[fold.held_out],
            truth=truth[fold.held_out],
            method=align(answers),
            twin=align(twin_answers),
            forest=align(fit_forest(geometry.X, visible, split.seed)(X_held_out)),
            guess=align(blind_guess(visible, len(held_out))),
            members={name: align(member.predict(X_held_out)) for name, member in model.members().items()},
        )
        if len(probe):
            X_probe, probe_truth = split.X.iloc[probe], encode_truth(split.truth.iloc[probe], visible)
            advantage = _advantage(probe_truth, model.predict(estimator.encode(X_probe)), twin(X_probe))
        else:
            advantage = _advantage(trial.truth, trial.method, trial.twin)
        rises = shuffling_losses(lambda X: align(model.predict(X)), X_held_out, trial.truth, X_given, columns)
        return trial, advantage, rises

    trials, advantages, rises = zip(*thread_map(run, folds), strict=True)
    share = (
        1.0 if len(probe) else _training_share(folds, classes is not None)
    )  # on the same rows, only training differs
    training_variance = share * float(np.var(advantages, ddof=1)) if len(folds) > 1 else 0.0
    importance = pd.Series(np.mean(rises, axis=0), index=list(columns))
    return CrossValidation(Trial.join(trials), folds, training_variance, importance, len(seen) - len(given))


def run_experiment(estimator: TableEstimator, problem: Problem, split: Split) -> tuple[Trial, Trial | None]:
    """The final model on the test rows, and on the training rows whose label is hidden, if there are any."""
    twin = fit_twin(estimator, split.X_train, problem.target)
    forest = fit_forest(problem.geometry.X, problem.target, split.seed)

    def trial(rows: Array, X: Matrix, answers: Array, members: Mapping[str, Model]) -> Trial:
        return Trial(
            rows=rows,
            units=inseparable_units(X, split.groups_of(rows)),
            truth=encode_truth(split.truth.iloc[rows], problem.target),
            method=answers,
            twin=twin(split.X.iloc[rows]),
            forest=forest(X),
            guess=blind_guess(problem.target, len(rows)),
            members={name: member.predict(X) for name, member in members.items()},
        )

    X_test, hidden = estimator.encode(split.X.iloc[split.test]), np.searchsorted(split.train, split.hidden)
    test = trial(split.test, X_test, estimator.model_.predict(X_test), estimator.model_.members())
    if not len(hidden):
        return test, None
    return test, trial(split.hidden, problem.geometry.X[hidden], transduced_answers(estimator)[hidden], {})


def transduced_answers(estimator: Any) -> Array:
    """A fitted estimator's answers for its training rows, shaped like `Model.predict`'s."""
    if estimator.task == "regression":
        return estimator.transduction_
    return estimator.label_distributions_[:, estimator.class_order_.argsort()]


def _advantage(truth: Array, answers: Array, twin_answers: Array) -> float:
    return float(np.mean(losses(truth, twin_answers) - losses(truth, answers)))


def _training_share(folds: list[Fold], has_classes: bool) -> float:
    """How much of the variance between folds to put down to their training, and not to their held-out rows.

    Nadeau and Bengio (2003) take held-out rows over training rows. For counts of mistakes that is too cautious:
    half of it keeps false verdicts under 5% in simulation.
    """
    share = sum(len(fold.held_out) for fold in folds) / sum(len(fold.train) for fold in folds)
    return share / 2 if has_classes else share


def _affordable_geometry(problem: Problem) -> tuple[Array, Geometry]:
    """The problem's rows and geometry, or those of a sample where five more fits on all rows would take too long."""
    blank = np.isnan(problem.target.values)
    if blank.sum() <= MOST_UNLABELED_ROWS:
        return np.arange(len(blank)), problem.geometry
    seen = np.union1d(np.flatnonzero(~blank), at_most(np.flatnonzero(blank), MOST_UNLABELED_ROWS))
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
