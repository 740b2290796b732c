"""Format 1: the table estimators, their calibration, and checkpoints."""

from functools import partial
from typing import Any

from ssl_core.persistence.tags import build
lazy from ssl_core.evaluation.decisions import Decision
lazy from ssl_core.evaluation.predictor import Predictor
lazy from ssl_core.serving import ServedModel


def _table_estimator(tag: str, metric: Any, added: dict[str, None], **fields: Any) -> Any:
    """It gave the model's own value, or the likeliest class."""
    return build(tag, fields | added | ({"decision_": Decision(metric)} if "model_" in fields else {}))


def _predictor(door: Any, novelty: Any, calibration: Any) -> Predictor:
    return Predictor(door, novelty, calibration)


def _served_model(predictor: Predictor, missing: tuple[str, ...]) -> ServedModel:
    return ServedModel({"": predictor}, missing)


_ADDED = {"encoder": None, "metric": None}
TYPES: dict[str, Any] = {
    "evaluation.calibration.Confidence": "confidence",
    "evaluation.calibration.Intervals": "intervals",
    "evaluation.novelty.Novelty": "novelty",
    "evaluation.predictor.Predictor": _predictor,
    "front_doors.FewLabelClassifier": partial(_table_estimator, "classifier", "accuracy", _ADDED | {"positive": None}),
    "front_doors.FewLabelRegressor": partial(_table_estimator, "regressor", "rmse", _ADDED),
    "loop.State": "state",
    "serving.ServedModel": _served_model,
}
