"""Format 1: the table estimators, their calibration, and checkpoints."""

from typing import Any

lazy from ssl_core.evaluation.predictor import Predictor
lazy from ssl_core.serving import ServedModel


def _predictor(door: Any, novelty: Any, calibration: Any) -> Predictor:
    return Predictor(door, novelty, calibration)


def _served_model(predictor: Predictor, missing: tuple[str, ...]) -> ServedModel:
    return ServedModel({"": predictor}, missing)


TYPES: dict[str, Any] = {
    "evaluation.calibration.Confidence": "confidence",
    "evaluation.calibration.Intervals": "intervals",
    "evaluation.novelty.Novelty": "novelty",
    "evaluation.predictor.Predictor": _predictor,
    "front_doors.FewLabelClassifier": "classifier",
    "front_doors.FewLabelRegressor": "regressor",
    "loop.State": "state",
    "serving.ServedModel": _served_model,
}
