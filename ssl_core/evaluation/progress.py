"""The figures that a run logs for each iteration."""

import numpy as np

from ssl_core.base import Problem
from ssl_core.estimators import TableEstimator
from ssl_core.evaluation.scores import encode_truth, error
from ssl_core.evaluation.splits import Split
from ssl_core.loop import Model, State
from ssl_core.utils.parallel import serial_blas


class IterationScorer:
    """Scores each iteration against the truth that the method never sees. `estimator` has made `problem`."""

    def __init__(self, estimator: TableEstimator, problem: Problem, split: Split) -> None:
        self._has_classes = problem.target.classes is not None
        self._hidden = np.searchsorted(split.train, split.hidden)
        self._hidden_truth = encode_truth(split.truth.iloc[split.hidden], problem.target)
        self._test = estimator.encode(split.X.iloc[split.test]) if len(split.test) else None
        self._test_truth = encode_truth(split.truth.iloc[split.test], problem.target)

    def __call__(self, state: State, predictor: Model | None) -> dict[str, float]:
        """`n_labeled` and the method's own metrics; in an experiment, `pseudo_label_error` and `test_error` too."""
        metrics = {"n_labeled": float(state.labeled.sum())}
        metrics |= {name: float(value) for name, value in state.metrics.items()}
        accepted = state.labeled[self._hidden]
        if accepted.any():
            truth, labels = self._hidden_truth[accepted], state.labels[self._hidden[accepted]]
            metrics["pseudo_label_error"] = (
                float(np.mean(labels != truth)) if self._has_classes else error(truth, labels)
            )
        if predictor is not None and self._test is not None:
            with serial_blas():
                metrics["test_error"] = error(self._test_truth, predictor.predict(self._test))
        return metrics
