"""Everything that a run says about its model: scores, the verdict, and an answer for each row with its uncertainty."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ssl_core.base import Problem
from ssl_core.evaluation.calibration import Confidence, Intervals
from ssl_core.evaluation.folds import inseparable_units
from ssl_core.evaluation.label_next import rank_rows
from ssl_core.evaluation.novelty import MOST_LANDMARKS, USUAL_QUANTILE, Novelty, Space
from ssl_core.evaluation.predictor import Predictor
from ssl_core.evaluation.sampling import at_most
from ssl_core.evaluation.scores import decide
from ssl_core.evaluation.shift import detect_shift
from ssl_core.evaluation.splits import Split
from ssl_core.evaluation.validation import CrossValidation, Trial, cross_validate, run_experiment
from ssl_core.evaluation.verdict import NO_UNLABELED_ROWS, Verdict, judge
from ssl_core.features import Array, Matrix
from ssl_core.front_doors import FrontDoor
from ssl_core.loop import NEVER, State
from ssl_core.parallel import serial_blas

NAMED_COLUMNS = 3
FEW_SCORED_ROWS = 30


@dataclass(frozen=True)
class Assessment:
    """A finished run, judged on real labels.

    Attributes
    ----------
    metrics : on the test rows of an experiment, or else by cross-validation. The twin's names start with
        ``labels_only_``, the forest's with ``forest_``, and those on an experiment's hidden labels with ``hidden_``.
    notes : sentences to show beside the verdict.
    answers : for every input row, `prediction`, `source`, `iteration`, `lower` and `upper` or `confidence`,
        and `label_next`, which is 1 for the row most worth measuring.
    out_of_fold : held-out predictions of the given labels, by input row. Rows that no fold held out are absent.
    trial : the answers behind `metrics` and the verdict.
    classes : what the columns of `trial`'s probabilities stand for.
    importance : how much the held-out loss rises when a column of the table is shuffled, the largest first.
    """

    metrics: dict[str, float]
    verdict: Verdict
    notes: list[str]
    answers: pd.DataFrame
    out_of_fold: pd.Series
    predictor: Predictor
    trial: Trial
    classes: Array | None
    importance: pd.Series


def assess(door: FrontDoor, problem: Problem, state: State, split: Split) -> Assessment:
    """Judge `door`, which has posed `problem` from `split` and concluded it at `state`."""
    with serial_blas():
        classes, X = problem.target.classes, problem.geometry.X
        transduced = (
            door.transduction_ if classes is None else door.label_distributions_[:, door.class_order_.argsort()]
        )
        validation = cross_validate(door, problem, split)
        trial, verdict, metrics = _compare(door, problem, split, validation, transduced)

        space = Space.standardizing(X, problem.geometry.features)
        novelty, held_out_distances = _fit_novelty(space, X[np.flatnonzero(state.given)], validation)
        held_out = validation.trial
        calibration = (Intervals if classes is None else Confidence).fit(
            held_out.truth, held_out.method, novelty.stretch(held_out_distances)
        )
        predictor = Predictor(door, novelty, calibration)
        answers, stretch = _answer_every_row(predictor, X, transduced, state, split)
        notes = _notes(problem, state, split, space, stretch, validation, trial, metrics)
    predictions = decide(held_out.method) if classes is None else classes[decide(held_out.method)]
    out_of_fold = pd.Series(predictions, index=held_out.rows).sort_index()
    importance = validation.importance.sort_values(ascending=False, kind="stable")
    return Assessment(metrics, verdict, notes, answers, out_of_fold, predictor, trial, classes, importance)


def _compare(
    door: FrontDoor, problem: Problem, split: Split, validation: CrossValidation, transduced: Array
) -> tuple[Trial, Verdict, dict[str, float]]:
    hidden = None
    if split.ratio is None:
        trial, units = validation.trial, validation.units
        training_variance = 0.0
    else:
        trial, hidden = run_experiment(door, problem, split, transduced)
        units = inseparable_units(split.X.iloc[split.test], split.groups_of(split.test))
        training_variance = float(validation.test_advantages.var())
    if validation.n_unlabeled:
        verdict = judge(trial.truth, trial.method, trial.twin, units, training_variance)
    else:  # the model is its own twin, whereas a fold would have learnt from its held-out rows
        trial, verdict = replace(trial, method=trial.twin), NO_UNLABELED_ROWS
    metrics = trial.metrics() | (hidden.metrics("hidden_") if hidden else {})
    return trial, verdict, metrics | {"gain": verdict.gain, "gain_lower": verdict.lower, "gain_upper": verdict.upper}


def _fit_novelty(space: Space, X_given: Matrix, validation: CrossValidation) -> tuple[Novelty, Array]:
    """Also the held-out rows' distances from the labels that their own fold trained on."""
    chosen = at_most(np.arange(X_given.shape[0]), MOST_LANDMARKS)
    distances = np.concatenate(
        [
            Novelty(space, space.place(X_given[at_most(fold.train, MOST_LANDMARKS)]), 1).distances(
                X_given[fold.held_out]
            )
            for fold in validation.folds
        ]
    )
    usual = float(np.quantile(distances, USUAL_QUANTILE))
    return Novelty(space, space.place(X_given[chosen]), usual if usual > 1e-3 else 1.0), distances


def _answer_every_row(
    predictor: Predictor, X: Matrix, transduced: Array, state: State, split: Split
) -> tuple[pd.DataFrame, Array]:
    n_rows, novelty = len(split.X), predictor.novelty
    answers, distances = np.empty((n_rows, *transduced.shape[1:])), np.empty(n_rows)
    answers[split.train], distances[split.train] = transduced, novelty.distances(X)
    if len(unseen := split.unseen):
        X_unseen = predictor.door.encode(split.X.iloc[unseen])
        answers[unseen], distances[unseen] = predictor.door.model_.predict(X_unseen), novelty.distances(X_unseen)
    stretch = novelty.stretch(distances)
    table = predictor.tabulate(answers, stretch)

    joined = np.full(n_rows, NEVER)
    joined[split.train] = state.joined
    given = joined == 0
    for column in table.columns[1:]:
        table.loc[given, column] = 1.0 if column == "confidence" else table["prediction"][given]
    source = np.sign(joined) + 1
    source[split.test] = 3
    table.insert(1, "source", pd.Index(["predicted", "given", "pseudo", "test"]).take(source))
    table.insert(2, "iteration", pd.arrays.IntegerArray(joined, mask=joined == NEVER))
    candidates = np.setdiff1d(np.flatnonzero(~given), split.test, assume_unique=True)
    rank = np.zeros(n_rows, dtype=np.int64)
    rank[candidates[rank_rows(distances[candidates])]] = np.arange(1, len(candidates) + 1)
    table["label_next"] = pd.arrays.IntegerArray(rank, mask=rank == 0)
    return table, stretch[candidates]


def _notes(
    problem: Problem,
    state: State,
    split: Split,
    space: Space,
    stretch: Array,
    validation: CrossValidation,
    trial: Trial,
    metrics: dict[str, float],
) -> list[str]:
    notes = []
    geometry, blank = problem.geometry, np.flatnonzero(~state.given)
    if shift := detect_shift(geometry.X, geometry.features, space, np.flatnonzero(state.given), blank):
        where = f", most of all in {', '.join(shift.columns[:NAMED_COLUMNS])}" if shift.columns else ""
        notes.append(f"The labelled rows differ from the blank ones{where}, so the error on the blanks may be larger.")
    return notes
