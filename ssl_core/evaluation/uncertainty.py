"""Make the predictor that a run saves, from what cross-validation found."""

import numpy as np
import pandas as pd

from ssl_core.estimators import TableEstimator
from ssl_core.evaluation.calibration import Confidence, Intervals
from ssl_core.evaluation.novelty import Novelty, nearest_distances
from ssl_core.evaluation.predictor import Predictor
from ssl_core.evaluation.validation import CrossValidation
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.scaling import Scaling
from ssl_core.utils.arrays import Matrix, at_most, evenly_spaced

MOST_LANDMARKS = 1000
USUAL_QUANTILE = 0.9
EVEN_SHARE = 0.25


def calibrate(estimator: TableEstimator, X_given: Matrix, scaling: Scaling, validation: CrossValidation) -> Predictor:
    """Each held-out row counts as novel by its distance from the labels that its own fold trained on."""
    points, held_out = scaling.apply(X_given), validation.trial
    distances = np.concatenate(
        [
            nearest_distances(points[fold.held_out], points[at_most(fold.train, MOST_LANDMARKS)])
            for fold in validation.folds
        ]
    )
    usual = float(np.quantile(distances, USUAL_QUANTILE)) or 1.0
    novelty = Novelty(scaling, points[evenly_spaced(points.shape[0], MOST_LANDMARKS)], usual)
    kind = Intervals if held_out.method.ndim == 1 else Confidence
    return Predictor(estimator, novelty, kind.fit(held_out.truth, held_out.method, novelty.stretch_at(distances)))


def emphasize(scaling: Scaling, features: Features, importance: pd.Series) -> Scaling:
    """Stretch the columns that the model relies on, so that rows are near when they are alike where it matters."""
    relevance = importance.clip(lower=0).reindex(features.sources, fill_value=0).to_numpy()
    if not relevance.any():
        return scaling
    return Scaling(
        scaling.offset, scaling.scale / np.sqrt(EVEN_SHARE + (1 - EVEN_SHARE) * relevance / relevance.mean())
    )
