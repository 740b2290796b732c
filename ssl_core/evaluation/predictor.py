"""The model that a run saves for one target: a fitted table estimator, and how far to trust each of its answers."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ssl_core.errors import InputError
from ssl_core.evaluation.uncertainty import Circumstances, Confidence, Intervals, Novelty
from ssl_core.io.names import match_name
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.audit import Cause, Trouble
from ssl_core.utils.arrays import Array, Matrix, dense
from ssl_core.utils.parallel import serial_blas

type Troubles = Counter[tuple[str, Cause]]
"""How many cells were unusable, by column and cause."""

MOST_CLASS_COLUMNS = 20
RUNNERS_UP = ("second_choice", "third_choice")
FEWEST_ROWS_TO_REFUSE, WHOLE_FILE, NOTABLY_MORE_BLANKS = 5, 0.95, 0.1
NAMED_COLUMNS = 8


@stored("predictor")
@dataclass(frozen=True)
class Predictor:
    """Answers raw rows. `estimator` is a fitted `FewLabelRegressor` or `FewLabelClassifier`.

    Attributes
    ----------
    leading : the positions of the features that the model relies on most.
    costs : by column, the squared error that a row gains without it. For classes, the share of the model's knowledge
        that goes.
    needed : the columns without which the error would be much larger.
    optional : the columns that new rows need not have, being other targets.
    """

    estimator: Any
    novelty: Novelty
    calibration: Intervals | Confidence
    leading: tuple[int, ...] = ()
    costs: dict[str, float] = field(default_factory=dict)
    needed: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()

    @serial_blas()
    def answer(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, Troubles]:
        """The answers have `frame`'s index."""
        names = list(map(str, frame.columns))
        frame = frame.assign(**{name: np.nan for name in self.optional if match_name(name, names) is None})
        X, troubles = self.estimator.encode(frame), self.estimator.encoder_.audit(frame)
        table = self.tabulate(self.estimator.model_.predict(X), self.circumstances(X, troubles))
        return table.set_axis(frame.index), Counter({(of.column, of.cause): int(of.rows.sum()) for of in troubles})

    def circumstances(self, X: Matrix, troubles: list[Trouble]) -> Circumstances:
        lost = sum((self.costs.get(of.column, 0.0) * of.rows for of in troubles), np.zeros(X.shape[0]))
        return Circumstances(dense(X[:, list(self.leading)]), self.novelty.distances(X), lost)

    def tabulate(self, answers: Array, rows: Circumstances) -> pd.DataFrame:
        """`prediction`, and then `lower` and `upper`, or `confidence` and `p_CLASS`, from `Model.predict`'s answers."""
        decide = self.estimator.decision_.decide
        if isinstance(self.calibration, Intervals):
            lower, upper = map(decide, self.calibration.ends(decide(answers), rows))
            return pd.DataFrame({"prediction": decide(answers), "lower": lower, "upper": upper})
        return self.tabulate_classes(decide(answers), self.calibration.probabilities(answers, trust_in(rows)))

    def tabulate_classes(self, codes: Array, probabilities: Array) -> pd.DataFrame:
        """With many classes, the two runners-up stand in for a column each."""
        order, rows = self.estimator.class_order_, np.arange(len(codes))
        classes = self.estimator.classes_[order.argsort()]
        columns = {"prediction": classes[codes], "confidence": probabilities[rows, codes]}
        if len(classes) > MOST_CLASS_COLUMNS:
            others = np.where(codes[:, None] == np.arange(len(classes)), np.inf, -probabilities)
            for name, next_codes in zip(RUNNERS_UP, np.argsort(others, axis=1, kind="stable").T, strict=False):
                columns |= {name: classes[next_codes], f"p_{name}": probabilities[rows, next_codes]}
            order = order[order == self.estimator.decision_.positive]
        return pd.DataFrame(columns | {f"p_{classes[code]}": probabilities[:, code] for code in order})

    def review(self, troubles: Mapping[tuple[str, Cause], int], n_rows: int) -> Iterator[str]:
        """Name the columns that new rows could not use, and refuse a file in which a needed one is of no use at all."""
        usual = {column.name: column.blank_share for column in self.estimator.encoder_.columns if column.used}
        for name in self.needed if n_rows >= FEWEST_ROWS_TO_REFUSE else ():
            counts = {cause: troubles[name, cause] for cause in Cause if troubles.get((name, cause))}
            if sum(counts.values()) >= WHOLE_FILE * n_rows:
                raise InputError(
                    f"The model leans on {name!r}, and throughout these rows it is {' or '.join(counts)}. "
                    "Give it as the training table does, or train a model without it, with --drop."
                )
        for cause in Cause:
            named = [
                f"{name!r} in {count:,}"
                for name, share in usual.items()
                if (count := troubles.get((name, cause), 0)) and name not in self.optional
                if cause is not Cause.BLANK or count / n_rows > share + NOTABLY_MORE_BLANKS
            ]
            if named:
                more = f" and {len(named) - NAMED_COLUMNS} more columns" * (len(named) > NAMED_COLUMNS)
                effect = "intervals are wider" if isinstance(self.calibration, Intervals) else "confidence is lower"
                priced = f" Those rows' {effect} by what that costs." if self.costs else ""
                yield f"Some cells are {cause}: {', '.join(named[:NAMED_COLUMNS])} of {n_rows:,} rows{more}.{priced}"


def trust_in(rows: Circumstances) -> Array:
    """1 for a complete row that is like the labelled ones, and less for any other."""
    return np.maximum(1 - rows.lost, 0) / np.maximum(rows.distances, 1)
