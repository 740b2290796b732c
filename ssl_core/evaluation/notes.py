"""What a reader should know beside the verdict."""

from collections.abc import Iterator

import numpy as np

from ssl_core.evaluation.shift import Shift
from ssl_core.evaluation.trial import Trial
from ssl_core.evaluation.verdict import gain_over
from ssl_core.utils.arrays import Array

NAMED_COLUMNS = 3
FEW_SCORED_ROWS = 30


def on_shift(shift: Shift | None, stretch: Array, has_classes: bool) -> Iterator[str]:
    if shift is None:
        return
    where = f", most of all in {', '.join(map(repr, shift.columns[:NAMED_COLUMNS]))}" if shift.columns else ""
    remedy = "lower confidence" if has_classes else "wider intervals"
    yield (
        f"The labelled rows differ from the blank ones{where}. The error on the blank rows may be larger than this. "
        f"The {np.mean(stretch > 1):.0%} of them that are unlike any labelled row have {remedy}."
    )


def on_skill(trial: Trial) -> Iterator[str]:
    if not trial.beats_guessing:
        guess = "the commonest class" if trial.has_classes else "the average label"
        yield f"The model does no better than always guessing {guess}. It needs more labels, or other features."
    if gain_over(trial, trial.forest).upper < 0:
        yield "A plain random forest on the labels alone does clearly better than this method. Try another method."


def on_evidence(trial: Trial, n_validated: int, n_unlabeled: int) -> Iterator[str]:
    if len(trial.rows) < FEW_SCORED_ROWS:
        yield f"Only {len(trial.rows)} labels could be scored, so these figures are rough."
    if n_validated < n_unlabeled:
        yield f"Cross-validation used {n_validated:,} of the {n_unlabeled:,} unlabelled rows. The model used them all."
