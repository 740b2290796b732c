"""The model that a run saves: a fitted table estimator, and how far to trust each of its answers."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ssl_core.evaluation.calibration import Confidence, Intervals
from ssl_core.evaluation.novelty import Novelty
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import serial_blas


@stored("predictor")
@dataclass(frozen=True)
class Predictor:
    """Answers raw rows. `estimator` is a fitted `FewLabelRegressor` or `FewLabelClassifier`."""

    estimator: Any
    novelty: Novelty
    calibration: Intervals | Confidence

    def answer(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For each row, `prediction`, and then `lower` and `upper` or `confidence`. The index is `frame`'s."""
        with serial_blas():
            X = self.estimator.encode(frame)
            stretch = self.novelty.stretch(X)
            return self.tabulate(self.estimator.model_.predict(X), stretch).set_axis(frame.index)

    def tabulate(self, answers: Array, stretch: Array) -> pd.DataFrame:
        """The same table, from answers that are shaped like `Model.predict`'s."""
        prediction = (
            answers if answers.ndim == 1 else self.estimator.most_probable(answers[:, self.estimator.class_order_])
        )
        return pd.DataFrame({"prediction": prediction, **self.calibration.columns(answers, stretch)})
