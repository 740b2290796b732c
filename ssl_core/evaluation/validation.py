"""Keep a method's answers, and its rivals', for real labels that none of them saw."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ssl_core.base import Problem
from ssl_core.estimators import TableEstimator
from ssl_core.evaluation.baselines import blind_guess, fit_forest, fit_twin
from ssl_core.evaluation.decisions import Decision
from ssl_core.evaluation.folds import Fold, FoldMaker
from ssl_core.evaluation.scores import encode_truth, error, losses, score, squared_errors
from ssl_core.evaluation.screening import plausible_values
from ssl_core.evaluation.splits import Split
from ssl_core.evaluation.uncertainty import Confidence
from ssl_core.loop import Geometry, HeldOut, Model, State, solve
from ssl_core.preprocessing.targets import Target, regression_values
from ssl_core.utils.arrays import Array, Matrix, at_most
from ssl_core.utils.parallel import thread_map

MOST_UNLABELED_ROWS = 50_000
ENOUGH_HELD_OUT_ROWS = 10_000
MOST_PROBE_ROWS = 1000
SLOPE_DOUBT = 0.15
FEW_CLASS_LABELS = 100
"""With fewer, the folds are drawn twice: the luck of one draw would hide a gain."""


@dataclass(frozen=True)
class Trial:
    """Answers are shaped like `Model.predict`'s.

    Attributes
    ----------
    rows : the input rows that were scored.
    units : a code for each, which it shares with its copies and its group.
    truth : their labels. A censored one is drawn from beyond its limit, so that errors have their expected size.
    rivals : ``labels_only`` is the same method without unlabelled rows, ``forest`` a plain random forest, and
        ``guess`` the mean of the training labels, or the classes' shares of them.
    members : from each part of the method's model that also predicts alone.
    training_variance : how much the method's advantage over its twin varies with the labels that they train on. For
        classes it is 0: their folds are drawn several times instead.
    """

    rows: Array
    units: Array
    truth: Array
    method: Array
    rivals: dict[str, Array]
    decision: Decision
    members: dict[str, Array] = field(default_factory=dict)
    training_variance: float = 0.0

    @property
    def has_classes(self) -> bool:
        return self.method.ndim == 2

    @property
    def decisions(self) -> Array:
        """The method's values, or class codes."""
        return self.decision.decide(self.method)

    @cached_property
    def proper_losses(self) -> dict[str, Array]:
        """Each row's, for the ``method`` and each rival. For classes it is the log loss after calibration."""
        return {name: self._proper_losses(of) for name, of in {"method": self.method, **self.rivals}.items()}

    def _proper_losses(self, answers: Array) -> Array:
        if not self.has_classes:
            return (
                np.abs(answers - self.truth) if self.decision.metric == "mae" else squared_errors(self.truth, answers)
            )
        chances = Confidence.fit(self.truth, answers, 1.0, self.decision).probabilities(answers, 1.0)
        own = (chances * (self.truth[:, None] == np.arange(answers.shape[1]))).sum(axis=1)
        return -np.log(own, where=own > 0, out=np.zeros_like(own))  # no model could know a class that had no label

    def metrics(self, prefix: str = "") -> dict[str, float]:
        """A rival decides by the same metric, with the thresholds that suit its own probabilities."""
        metrics = score(self.truth, self.method, prefix, self.decision)
        for name, answers in self.rivals.items():
            decision = self.decision
            if self.has_classes and name == "guess":
                decision = replace(decision, weights=np.ones(1))
            elif self.has_classes and not np.array_equal(answers, self.method):
                decision = decision.tuned(answers, self.rivals["guess"].mean(axis=0))
            metrics |= score(self.truth, answers, f"{prefix}{name}_", decision)
        return metrics

    def member_errors(self) -> pd.Series:
        return pd.Series({name: error(self.truth, answers) for name, answers in self.members.items()}, dtype=float)

    def error_correlations(self) -> pd.DataFrame:
        """Between the members' residuals, or their misclassifications. NaN for a member that never errs."""
        errors = {
            name: losses(self.truth, answers) if self.has_classes else answers - self.truth
            for name, answers in self.members.items()
        }
        return pd.DataFrame(errors).corr()


@dataclass(frozen=True)
class CrossValidation:
    """`folds` and `positions`, which are those of the trial's rows, count the labels that the method learns from.

    Attributes
    ----------
    n_unlabeled : how many unlabelled rows the folds learnt from.
    """

    trial: Trial
    folds: list[Fold]
    positions: Array
    n_unlabeled: int


def cross_validate(estimator: TableEstimator, problem: Problem, state: State, split: Split) -> CrossValidation:
    """A label that was held out several times gets the mean of those answers."""
    geometry, target, given = problem.geometry, problem.target, np.flatnonzero(state.given)
    held_out = problem.method.held_out(geometry, state) if split.ratio is None or target.classes is not None else None
    n_unlabeled, advantages = int((~state.given).sum()), None
    if held_out is None:
        held_out, advantages, n_unlabeled = _refit_folds(estimator, problem, split)
    folds = held_out.folds
    positions, repeats = np.unique(np.concatenate([fold.held_out for fold in folds]), return_inverse=True)

    def by_label(answers: Array) -> Array:
        return pd.DataFrame(answers).groupby(repeats).mean().to_numpy().reshape(len(positions), *answers.shape[1:])

    rows = given[positions]
    trial = _trial(
        estimator,
        split,
        split.train[rows],
        geometry.folds.units(geometry.X, given)[positions],
        method=by_label(held_out.answers if n_unlabeled else held_out.labels_only),
        rivals={"labels_only": by_label(held_out.labels_only), **_plain_rivals(problem, folds, positions, split.seed)},
        members={name: by_label(answers) for name, answers in held_out.members.items()},
        target=target,
    )
    if not trial.has_classes and len(folds) > 1:
        share = 1.0  # on the same rows, only training differs
        if advantages is None:
            differences = trial.proper_losses["labels_only"] - trial.proper_losses["method"]
            advantages = [differences[np.searchsorted(positions, fold.held_out)].mean() for fold in folds]
            # Of the variance between folds, this much is due to their training (Nadeau and Bengio 2003).
            share = sum(len(fold.held_out) for fold in folds) / sum(len(fold.train) for fold in folds)
        trial = replace(trial, training_variance=share * float(np.var(advantages, ddof=1)))
    return CrossValidation(trial, folds, positions, n_unlabeled)


def run_experiment(estimator: TableEstimator, problem: Problem, split: Split) -> tuple[Trial, Trial | None]:
    """The final model on the test rows, and on the training rows whose label is hidden, if there are any."""
    twin = None
    if problem.method.uses_unlabeled:
        twin = fit_twin(estimator, estimator.encoder_.hide(split.X_train), problem.target, problem.geometry)
    forest = fit_forest(problem.geometry.X, problem.target, split.seed)

    def trial(rows: Array, X: Matrix, answers: Array, members: Mapping[str, Model]) -> Trial:
        rivals = {
            "labels_only": twin(split.X.iloc[rows]) if twin else answers,
            "forest": forest(X),
            "guess": blind_guess(problem.target, len(rows)),
        }
        units = FoldMaker(split.groups).take(rows).units(X, np.arange(len(rows)))
        alone = {name: member.predict(X) for name, member in members.items()}
        return _trial(estimator, split, rows, units, answers, rivals, alone, problem.target)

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


def _trial(
    estimator: TableEstimator,
    split: Split,
    rows: Array,
    units: Array,
    method: Array,
    rivals: dict[str, Array],
    members: dict[str, Array],
    target: Target,
) -> Trial:
    labels, decision = split.truth.iloc[rows], estimator.decision_
    truth = encode_truth(labels, target)
    if target.classes is None:
        method, rivals = decision.decide(method), {name: decision.decide(of) for name, of in rivals.items()}
        if (censoring := regression_values(labels).censoring) is not None:
            draws = plausible_values(truth, censoring, (method + rivals["labels_only"]) / 2, SLOPE_DOUBT)
            truth = draws[np.random.default_rng(0).permutation(len(rows)) % len(draws), np.arange(len(rows))]
    return Trial(rows, units, truth, method, rivals, decision, members)


def _refit_folds(estimator: TableEstimator, problem: Problem, split: Split) -> tuple[HeldOut, list[float] | None, int]:
    """Run the whole loop and the twin in each fold. A fold is a mask on the labels, so label-free work is done once.

    In an experiment, each fold's advantage over its twin on the test rows comes too. Last is the size of U.
    """
    seen, geometry = _affordable_geometry(problem)
    target = Target(problem.target.values[seen], problem.target.classes)
    X, given = estimator.encoder_.hide(split.X_train).iloc[seen], np.flatnonzero(~np.isnan(target.values))
    stratify, probe = target.classes is not None, at_most(split.test, MOST_PROBE_ROWS)
    seeds = range(split.seed, split.seed + 1 + (stratify and len(given) < FEW_CLASS_LABELS and not len(probe)))
    draws = (geometry.folds.require_split(geometry.X, target.values, stratify=stratify, seed=seed) for seed in seeds)
    folds = _enough_folds([fold for draw in draws for fold in draw])

    def run(fold: Fold) -> tuple[Array, Array, dict[str, Array], float]:
        visible, held_out = target.hide(np.delete(given, fold.train)), given[fold.held_out]
        align = partial(_align, visible, target)
        state, model = solve(problem.method, geometry, visible.values)
        answers = problem.method.transduce(geometry, state, model, held_out)
        members = {name: align(member.predict(geometry.X[held_out])) for name, member in model.members().items()}
        if not problem.method.uses_unlabeled:  # another encoding would only add noise to the tie
            return align(answers), align(answers), members, 0.0
        twin, advantage = fit_twin(estimator, X, visible, geometry), 0.0
        if len(probe) and not stratify:
            X_probe, truth = split.X.iloc[probe], encode_truth(split.truth.iloc[probe], visible)
            with_them, without = model.predict(estimator.encode(X_probe)), twin(X_probe)
            advantage = float(np.mean(losses(truth, without) - losses(truth, with_them)))
        return align(answers), align(twin(X.iloc[held_out])), members, advantage

    answers, labels_only, members, advantages = zip(*thread_map(run, folds), strict=True)
    shared = {name: np.concatenate([of[name] for of in members]) for name in _in_all(members)}
    held_out = HeldOut(folds, np.concatenate(answers), np.concatenate(labels_only), shared)
    by_probe = len(probe) and estimator.decision_.metric != "mae"
    return held_out, list(advantages) if by_probe else None, len(seen) - len(given)


def _in_all(mappings: Iterable[Mapping[str, Any]]) -> list[str]:
    first, *others = mappings
    return [name for name in first if all(name in other for other in others)]


def _plain_rivals(problem: Problem, folds: list[Fold], positions: Array, seed: int) -> dict[str, Array]:
    """From the first fold that holds each label out."""
    X, target, given = problem.geometry.X, problem.target, np.flatnonzero(~np.isnan(problem.target.values))
    first = np.full(len(given), -1)
    for number, fold in reversed(list(enumerate(folds))):
        first[fold.held_out] = number
    X, target = X[given], Target(target.values[given], target.classes)
    forest, guess = np.empty((2, *blind_guess(target, len(given)).shape))

    def run(number: int) -> None:
        visible, rows = target.hide(np.delete(np.arange(len(given)), folds[number].train)), first == number
        forest[rows] = _align(visible, target, fit_forest(X, visible, seed)(X[np.flatnonzero(rows)]))
        guess[rows] = _align(visible, target, blind_guess(visible, rows.sum()))

    thread_map(run, np.unique(first[positions]))
    return {"forest": forest[positions], "guess": guess[positions]}


def _affordable_geometry(problem: Problem) -> tuple[Array, Geometry]:
    """The problem's rows and geometry, or those of a sample where five more fits on all rows would take too long."""
    blank, whole = np.isnan(problem.target.values), problem.geometry
    if blank.sum() <= MOST_UNLABELED_ROWS:
        return np.arange(len(blank)), whole
    seen = np.union1d(np.flatnonzero(~blank), at_most(np.flatnonzero(blank), MOST_UNLABELED_ROWS))
    weights = None if whole.sample_weight is None else whole.sample_weight[seen]
    geometry = problem.method.prepare(whole.X[seen], whole.features)
    return seen, replace(geometry, folds=whole.folds.take(seen), sample_weight=weights)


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
