"""One cell of a study: a method and its labels-only twin, scored on the same test rows."""

from time import perf_counter

from ssl_core.estimators import TableEstimator
from ssl_core.evaluation.baselines import fit_twin
from ssl_core.evaluation.scores import encode_truth, score
from ssl_core.evaluation.splits import Split
from ssl_core.registry import method_class
from ssl_core.utils.parallel import serial_blas


@serial_blas()
def measure(estimator: TableEstimator, split: Split) -> dict[str, float]:
    """Fit `estimator`. `seconds` is for that and for predicting; the twin's figures start with ``labels_only_``."""
    method_class(estimator.task, estimator.method)  # its import is no part of its time
    target, X_test = estimator.read_target(split.y_train), split.X.iloc[split.test]
    truth = encode_truth(split.truth.iloc[split.test], target)

    started = perf_counter()
    estimator.fit(split.X_train, split.y_train)
    answers = estimator.model_.predict(estimator.encode(X_test))
    between = perf_counter()
    twin_answers = fit_twin(estimator, split.X_train, target)(X_test)
    return {
        **score(truth, answers),
        **score(truth, twin_answers, "labels_only_"),
        "seconds": between - started,
        "labels_only_seconds": perf_counter() - between,
        "n_labeled": len(split.given),
        "n_unlabeled": len(split.hidden),
    }
