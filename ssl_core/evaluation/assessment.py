"""Everything that a run says about its model: scores, the verdict, and an answer for each row with its uncertainty."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ssl_core.base import Problem
from ssl_core.estimators import TableEstimator
from ssl_core.evaluation import notes
from ssl_core.evaluation.answers import tabulate_answers
from ssl_core.evaluation.explanation import explain
from ssl_core.evaluation.label_next import rank_rows
from ssl_core.evaluation.predictor import Predictor
from ssl_core.evaluation.projection import map_of_rows
from ssl_core.evaluation.scores import decide
from ssl_core.evaluation.shift import detect_shift
from ssl_core.evaluation.splits import Split
from ssl_core.evaluation.trial import Trial
from ssl_core.evaluation.uncertainty import calibrate, emphasize
from ssl_core.evaluation.validation import cross_validate, run_experiment, transduced_answers
from ssl_core.evaluation.verdict import NO_UNLABELED_ROWS, Verdict, judge
from ssl_core.loop import Description, State
from ssl_core.preprocessing.scaling import fit_scaling
from ssl_core.utils.arrays import Array, evenly_spaced
from ssl_core.utils.parallel import serial_blas

SCALING_ROWS = 5000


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
    description : titled texts and tables that explain the model.
    plane : for classes, `x` and `y` of some input rows on a map.
    """

    metrics: dict[str, float]
    verdict: Verdict
    notes: list[str]
    answers: pd.DataFrame
    out_of_fold: pd.DataFrame
    predictor: Predictor
    trial: Trial
    classes: Array | None
    importance: pd.Series
    description: Description
    plane: pd.DataFrame | None


@serial_blas()
def assess(estimator: TableEstimator, problem: Problem, state: State, split: Split) -> Assessment:
    """Judge `estimator`, which has made `problem` from `split` and finalized it at `state`."""
    X, features, classes = problem.geometry.X, problem.geometry.features, problem.target.classes
    given, blank = np.flatnonzero(state.given), np.flatnonzero(~state.given)

    validation = cross_validate(estimator, problem, split)
    trial, hidden = (validation.trial, None) if split.ratio is None else run_experiment(estimator, problem, split)
    verdict = judge(trial, validation.training_variance) if len(blank) else NO_UNLABELED_ROWS
    metrics = trial.metrics() | (hidden.metrics("hidden_") if hidden else {})
    metrics |= {"gain": verdict.gain, "gain_lower": verdict.lower, "gain_upper": verdict.upper}

    scaling = fit_scaling(X[evenly_spaced(X.shape[0], SCALING_ROWS)], features)
    predictor = calibrate(estimator, X[given], emphasize(scaling, features, validation.importance), validation)
    answers, stretch = _answer_every_row(predictor, problem, split)
    ranking = rank_rows(predictor, problem, split, answers, stretch)
    shift = detect_shift(X, features, scaling, given, blank)

    held_out = validation.trial
    predictions = held_out.method if classes is None else classes[decide(held_out.method)]
    return Assessment(
        metrics=metrics,
        verdict=verdict,
        notes=[
            *notes.on_shift(shift, stretch[split.train[blank]], has_classes=classes is not None),
            *notes.on_skill(trial),
            *notes.on_evidence(trial, validation.n_unlabeled, len(blank)),
        ],
        answers=tabulate_answers(predictor, answers, stretch, ranking, state, split),
        out_of_fold=pd.DataFrame(
            {"label": split.truth.iloc[held_out.rows].to_numpy(), "prediction": predictions}, held_out.rows
        ).sort_index(),
        predictor=predictor,
        trial=trial,
        classes=classes,
        importance=validation.importance.sort_values(ascending=False, kind="stable"),
        description=explain(estimator.model_, problem, validation.importance),
        plane=None if classes is None else map_of_rows(X, scaling, given, blank, names=split.train),
    )


def _answer_every_row(predictor: Predictor, problem: Problem, split: Split) -> tuple[Array, Array]:
    """Answers that are shaped like `Model.predict`'s, and each row's stretch."""
    estimator, transduced = predictor.estimator, transduced_answers(predictor.estimator)
    answers, stretch = np.empty((len(split.X), *transduced.shape[1:])), np.empty(len(split.X))
    answers[split.train], stretch[split.train] = transduced, predictor.novelty.stretch(problem.geometry.X)
    if len(unseen := split.unseen):
        X = estimator.encode(split.X.iloc[unseen])
        answers[unseen], stretch[unseen] = estimator.model_.predict(X), predictor.novelty.stretch(X)
    return answers, stretch
