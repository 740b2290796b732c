"""Everything that a run says about its model: scores, the verdict, and an answer for each row with its uncertainty."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ssl_core.base import Problem
from ssl_core.estimators import TableEstimator
from ssl_core.evaluation import means
from ssl_core.evaluation.explanation import explain, map_of_rows, try_columns
from ssl_core.evaluation.label_next import rank_rows
from ssl_core.evaluation.predictor import Predictor, trust_in
from ssl_core.evaluation.scores import squared_errors
from ssl_core.evaluation.splits import Split
from ssl_core.evaluation.uncertainty import Circumstances, Confidence, Intervals, Novelty, nearest_distances
from ssl_core.evaluation.validation import (
    SLOPE_DOUBT,
    CrossValidation,
    Trial,
    cross_validate,
    run_experiment,
    transduced_answers,
)
from ssl_core.evaluation.verdict import NO_DIFFERENCE, Verdict, gain_over, judge
from ssl_core.loop import NEVER, Description, State
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import Scaling, fit_scaling
from ssl_core.utils.arrays import Array, at_most, evenly_spaced
from ssl_core.utils.parallel import serial_blas

SCALING_ROWS, MOST_LANDMARKS, MOST_LEADING_FEATURES = 5000, 1000, 6
USUAL_QUANTILE = 0.9
EVEN_SHARE = 0.25
NEEDED_COST, USUALLY_FILLED = 1.0, 0.5
"""A column is needed if the squared error doubles without it, unless the training rows often lacked it too."""
SUSPECT_ERROR, SUSPECT_ODDS = 2.6, 0.2
"""A label looks wrong this many times beyond the 90th percentile of errors, or this unlikely beside the best class."""
SOUND_SHARE, FALSE_MARKS = 0.9, 0.015
"""Classes are calibrated as if this share of the labels were sound, and of those this many may be marked."""
FEW_SCORED_ROWS, NOTABLE_CHANGE, NAMED_COLUMNS = 30, 0.1, 3


@dataclass(frozen=True)
class Assessment:
    """A finished run, judged on real labels.

    Attributes
    ----------
    metrics : on the test rows of an experiment, or else by cross-validation. The rivals' names start with
        ``labels_only_``, ``forest_`` and ``guess_``, and those on an experiment's hidden labels with ``hidden_``.
        Each `error` is the one to expect on the blank rows.
    notes : sentences to show beside the verdict.
    answers : for every input row, `prediction`, `source`, `iteration`, `lower` and `upper` or `confidence` and
        `p_CLASS`, `check_label`, and `label_next`, which is 1 for the row most worth measuring.
    out_of_fold : the `label` and its held-out `prediction`, by input row. Rows that no fold held out are absent.
    trial : the answers behind `metrics` and the verdict.
    classes : what the columns of `trial`'s probabilities stand for.
    importance : how much the squared error rises when a column of the table is shuffled, the largest first.
    description : titled texts and tables that explain the model.
    plane : for classes, `x` and `y` of some input rows on a map.
    sample : gives the target's mean.
    """

    problem: Problem
    validation: CrossValidation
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
    sample: means.Sample


@serial_blas()
def assess(
    estimator: TableEstimator,
    problem: Problem,
    state: State,
    split: Split,
    level: float = 0.9,
    optional: Collection[str] = (),
) -> Assessment:
    """Judge `estimator`, which has made `problem` from `split` and finalized it at `state`.

    `level` is the intervals' coverage, and `optional` names the columns that new rows need not have.
    """
    X, features, classes = problem.geometry.X, problem.geometry.features, problem.target.classes
    given, blank = np.flatnonzero(state.given), np.flatnonzero(np.isnan(problem.labels.values))
    validation = cross_validate(estimator, problem, state, split)
    held_out = validation.trial
    trial, hidden = (held_out, None) if split.ratio is None else run_experiment(estimator, problem, split)
    trial = replace(trial, training_variance=held_out.training_variance)
    verdict = judge(trial) if len(blank) else NO_DIFFERENCE

    importance, costs = try_columns(estimator, problem, split.X_train)
    scaling = fit_scaling(X[evenly_spaced(X.shape[0], SCALING_ROWS)], features)
    predictor, distances = _new_predictor(
        estimator, problem, validation, _emphasize(scaling, features, importance), importance, costs, optional
    )
    answers, rows = _answer_every_row(predictor, problem, split)
    when_held_out = replace(rows.take(held_out.rows), distances=distances)
    predictor = replace(predictor, calibration=_calibrate(held_out, when_held_out, level))
    table = predictor.tabulate(answers, rows)

    sample = _sample(predictor, problem, split, validation, answers)
    metrics = trial.metrics() | (hidden.metrics("hidden_") if hidden else {})
    metrics |= dict(zip(("gain", "gain_lower", "gain_upper"), verdict.gain, strict=True))
    measured = metrics["error"]
    if split.ratio is None and len(blank) and not (problem.geometry.folds.is_random and sample.differing is None):
        carried = _on_blank_rows(metrics, predictor, held_out, when_held_out, answers[blank], rows.take(blank))
        if carried["error"] > measured or (split.groups is None and split.times is None):  # the user's folds stand
            metrics |= carried

    decided = held_out.decisions if classes is None else classes[held_out.decisions]
    labels = held_out.truth if classes is None else classes[held_out.truth.astype(int)]
    suspects = np.union1d(split.train[problem.withheld], _contradicted(predictor, held_out, when_held_out))
    ranking = rank_rows(predictor, problem, split, answers, table)
    return Assessment(
        problem=problem,
        validation=validation,
        metrics=metrics,
        verdict=verdict,
        notes=[*_notes(trial, validation, sample, len(blank), metrics["error"] / (measured or 1.0))],
        answers=_for_the_input(table, predictor, problem, state, split, suspects, ranking),
        out_of_fold=pd.DataFrame({"label": labels, "prediction": decided}, held_out.rows),
        predictor=predictor,
        trial=trial,
        classes=classes,
        importance=importance,
        description=explain(estimator.model_, problem, importance),
        plane=None if classes is None else map_of_rows(X, scaling, given, blank, names=split.train),
        sample=sample,
    )


def _new_predictor(
    estimator: TableEstimator,
    problem: Problem,
    validation: CrossValidation,
    scaling: Scaling,
    importance: pd.Series,
    costs: pd.Series,
    optional: Collection[str],
) -> tuple[Predictor, Array]:
    """One that is not calibrated yet, and each held-out row's distance from the labels that its folds trained on."""
    features, held_out, folds = problem.geometry.features, validation.trial, validation.folds
    points = scaling.apply(problem.geometry.X[np.flatnonzero(~np.isnan(problem.target.values))])
    by_fold = [nearest_distances(points[fold.held_out], points[at_most(fold.train, MOST_LANDMARKS)]) for fold in folds]
    distances = pd.Series(np.concatenate(by_fold)).groupby(np.concatenate([fold.held_out for fold in folds])).mean()
    usual = float(distances.quantile(USUAL_QUANTILE)) or 1.0
    novelty = Novelty(scaling, points[evenly_spaced(points.shape[0], MOST_LANDMARKS)], usual)

    relevance = importance.reindex(features.sources).to_numpy() * features.of_kind("number", "indicator")
    leading = np.argsort(-relevance, kind="stable")[: min(np.count_nonzero(relevance), MOST_LEADING_FEATURES)]
    filled = [column.name for column in estimator.encoder_.columns if column.blank_share < 1 - USUALLY_FILLED]
    needed = costs.index[costs > NEEDED_COST * squared_errors(held_out.truth, held_out.method).mean()].intersection(
        filled
    )
    if held_out.has_classes:
        costs = costs / max(held_out.method.var(axis=0).sum(), costs.sum(), 1e-300)
    optional = tuple(name for name in optional if name in costs)
    needed = tuple(needed.difference(optional))
    predictor = Predictor(
        estimator, novelty, Intervals(0.0), tuple(leading.tolist()), costs.to_dict(), needed, optional
    )
    return predictor, distances.to_numpy() / usual


def _emphasize(scaling: Scaling, features: Features, importance: pd.Series) -> Scaling:
    """Stretch the columns that the model relies on, so that rows are near when they are alike where it matters."""
    relevance = importance.reindex(features.sources).to_numpy()
    if not relevance.any():
        return scaling
    return Scaling(
        scaling.offset, scaling.scale / np.sqrt(EVEN_SHARE + (1 - EVEN_SHARE) * relevance / relevance.mean())
    )


def _answer_every_row(predictor: Predictor, problem: Problem, split: Split) -> tuple[Array, Circumstances]:
    """The answers are shaped like `Model.predict`'s."""
    estimator, encoder = predictor.estimator, predictor.estimator.encoder_
    answers = transduced_answers(estimator)
    rows = predictor.circumstances(problem.geometry.X, encoder.audit(encoder.hide(split.X_train)))
    if not len(unseen := split.unseen):
        return answers, rows
    X, order = estimator.encode(split.X.iloc[unseen]), np.argsort(np.concatenate([split.train, unseen]))
    others = predictor.circumstances(X, encoder.audit(split.X.iloc[unseen]))
    together = Circumstances(*map(np.concatenate, zip(vars(rows).values(), vars(others).values(), strict=True)))
    return np.concatenate([answers, estimator.model_.predict(X)])[order], together.take(order)


def _calibrate(held_out: Trial, rows: Circumstances, level: float) -> Intervals | Confidence:
    if held_out.has_classes:
        return Confidence.fit(held_out.truth, held_out.method, trust_in(rows), held_out.decision)
    # The errors within a group are neither one and the same nor independent.
    n_independent = round(np.sqrt(len(held_out.units) * len(np.unique(held_out.units))))
    return Intervals.fit(held_out.truth, held_out.method, rows, n_independent, level)


def _on_blank_rows(
    metrics: dict[str, float],
    predictor: Predictor,
    held_out: Trial,
    when_held_out: Circumstances,
    answers: Array,
    rows: Circumstances,
) -> dict[str, float]:
    """The errors, carried from the held-out labels to the blank rows by how much more or less uncertain those are."""
    names = ["error", "labels_only_error", "forest_error"]
    if isinstance(calibration := predictor.calibration, Intervals):
        before, after = calibration.scales(held_out.method, when_held_out), calibration.scales(answers, rows)
        before, after = (np.mean(np.minimum(scales, np.quantile(scales, 0.95)) ** 2) for scales in (before, after))
        return {name: metrics[name] * float(np.sqrt(after / before)) for name in names}
    before, after = (
        predictor.tabulate(*of)["confidence"].mean() for of in [(held_out.method, when_held_out), (answers, rows)]
    )
    return {name: float(np.clip(metrics[name] + before - after, 0, 1)) for name in names}


def _contradicted(predictor: Predictor, held_out: Trial, rows: Circumstances) -> Array:
    """The input rows whose label the held-out answer makes very unlikely."""
    if isinstance(calibration := predictor.calibration, Confidence):
        clean = Confidence.fit(held_out.truth, held_out.method, 1.0, held_out.decision, np.array([SOUND_SHARE]))
        chances = clean.sharpened(held_out.method)
        own, ordered = chances[np.arange(len(chances)), held_out.truth.astype(int)], np.sort(chances, axis=None)
        rarely_reached = ordered[np.searchsorted(ordered.cumsum(), FALSE_MARKS * len(own))]
        is_outdone = (own < SUSPECT_ODDS * chances.max(axis=1)) & (held_out.decisions != held_out.truth)
        return held_out.rows[is_outdone & (own < rarely_reached)]
    errors = np.abs(held_out.truth - held_out.method) / calibration.scales(held_out.method, rows)
    return held_out.rows[errors > SUSPECT_ERROR * max(np.quantile(errors, 0.8) * 1.28, 1e-9 * np.ptp(held_out.truth))]


def _sample(
    predictor: Predictor, problem: Problem, split: Split, validation: CrossValidation, answers: Array
) -> means.Sample:
    """A label that no fold held out has the blind guess for its answer. One that was withheld counts as blank."""
    geometry, target, trial = problem.geometry, problem.target, validation.trial
    given, blank = np.flatnonzero(~np.isnan(target.values)), np.flatnonzero(np.isnan(target.values))
    truth = target.values[given]
    doubts = SLOPE_DOUBT * np.abs(truth - problem.labels.values[given])
    truth[validation.positions] = trial.truth
    truth = truth[:, None] if target.classes is None else np.eye(len(target.classes))[truth.astype(int)]
    held_out = np.tile(truth.mean(axis=0), (len(given), 1))
    held_out[validation.positions] = trial.method.reshape(len(trial.rows), -1)
    of_blank = answers[split.train[blank]].reshape(len(blank), truth.shape[1])
    if len(withheld := problem.withheld):
        of_blank[np.searchsorted(blank, withheld), 0] = predictor.estimator.model_.predict(geometry.X[withheld])
    sample = means.Sample(
        split.train[given],
        split.train[blank],
        truth,
        held_out,
        of_blank,
        geometry.folds.units(geometry.X, given),
        doubts,
    )
    times = (
        geometry.folds.times is not None and max(geometry.folds.horizons[len(geometry.folds.horizons) * 9 // 10 :]) > 0
    )
    return sample.checked(geometry.X[given], geometry.X[at_most(blank, means.MOST_ROWS)], geometry.features, times)


def _for_the_input(
    table: pd.DataFrame,
    predictor: Predictor,
    problem: Problem,
    state: State,
    split: Split,
    suspects: Array,
    ranking: Array,
) -> pd.DataFrame:
    """Add what only the run's own rows have. A given label is certain, unless it is a limit."""
    labels = problem.labels
    known = np.flatnonzero(~np.isnan(labels.values))
    values, rows = labels.values[known], split.train[known]
    if labels.classes is not None:
        certain = predictor.tabulate_classes(values.astype(int), np.eye(len(labels.classes))[values.astype(int)])
        table.iloc[rows] = certain.set_axis(rows)
    else:
        sides = np.zeros(len(known)) if labels.censoring is None else labels.censoring[known]
        table.loc[rows, "prediction"] = predictor.estimator.transduction_[known]
        table.loc[rows, "lower"] = np.where(sides < 0, np.minimum(table["lower"][rows], values), values)
        table.loc[rows, "upper"] = np.where(sides > 0, np.maximum(table["upper"][rows], values), values)

    joined = np.full(len(table), NEVER, dtype=np.int64)
    if predictor.estimator.model_.uses_pseudo_labels:
        joined[split.train] = np.where(state.soft & (state.scores == 0), NEVER, state.joined)
    joined[rows] = 0
    sources = np.sign(joined) + 1
    sources[split.test] = 3
    table.insert(1, "source", pd.Index(["predicted", "given", "pseudo", "test"]).take(sources))
    table.insert(2, "iteration", pd.arrays.IntegerArray(joined, mask=joined == NEVER))
    rank = np.zeros(len(table), dtype=np.int64)
    rank[ranking] = np.arange(1, len(ranking) + 1)
    return table.assign(check_label=table.index.isin(suspects), label_next=pd.arrays.IntegerArray(rank, mask=rank == 0))


def _notes(
    trial: Trial, validation: CrossValidation, sample: means.Sample, n_blank: int, change: float
) -> Iterator[str]:
    if change > 1 + NOTABLE_CHANGE:
        where = f", most of all in {', '.join(map(repr, sample.differing[:NAMED_COLUMNS]))}" if sample.differing else ""
        yield (
            f"The labelled rows differ from the blank ones{where}, by more than holding labels out can imitate. "
            f"The error on held-out labels was raised by {change - 1:.0%} to allow for that."
        )
    if gain_over(trial, "forest").upper < 0:
        yield "A plain random forest on the labels alone does clearly better than this method. Try another method."
    if len(trial.rows) < FEW_SCORED_ROWS:
        yield f"Only {len(trial.rows)} labels could be scored, so these figures are rough."
    if validation.n_unlabeled < n_blank:
        used = f"{validation.n_unlabeled:,} of the {n_blank:,}"
        yield f"Cross-validation used {used} unlabelled rows. The model used them all."
