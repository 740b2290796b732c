"""Use any scikit-learn classifier as a model of the loop."""

import threading
import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import get_tags

from ssl_core.errors import InputError
from ssl_core.loop import Model
from ssl_core.models.linear import one_hot, softmax
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array, Matrix

# liblinear and libsvm draw from one generator for the whole process, so overlapping fits would not repeat.
_ONE_FIT_AT_A_TIME = threading.RLock()


@stored("user_classifier")
@dataclass(frozen=True)
class UserClassifier(Model):
    """A fitted classifier's probabilities or, if it has none, the softmax of its margins."""

    estimator: BaseEstimator
    n_classes: int

    def predict(self, X: Matrix) -> Array:
        X = _with_small_indices(X)
        if hasattr(self.estimator, "predict_proba"):
            known = self.estimator.predict_proba(X)
        elif hasattr(self.estimator, "decision_function"):
            margins = self.estimator.decision_function(X)
            known = softmax(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins * 2)
        else:
            return one_hot(self.estimator.predict(X), self.n_classes)
        probabilities = np.zeros((X.shape[0], self.n_classes))
        probabilities[:, self.estimator.classes_] = known
        return probabilities


def fit_user_classifier(
    estimator: BaseEstimator, X: Matrix, labels: Array, n_classes: int, seed: int
) -> UserClassifier:
    """Fit a copy of `estimator` to class codes. Every `random_state` in it that was left unset takes `seed`."""
    name, tags = type(estimator).__name__, get_tags(estimator)
    if tags.estimator_type != "classifier":
        raise InputError(f"{name} is not a classifier. Give one such as sklearn.linear_model.LogisticRegression.")
    if sparse.issparse(X) and not tags.input_tags.sparse:
        raise InputError(f"{name} cannot take sparse rows, such as text. Choose a classifier that can.")
    copy = clone(estimator)
    settings = copy.get_params()
    copy.set_params(**{key: seed for key in settings if key.endswith("random_state") and settings[key] is None})
    with _ONE_FIT_AT_A_TIME, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return UserClassifier(copy.fit(_with_small_indices(X), labels.astype(np.intp)), n_classes)


def _with_small_indices(X: Matrix) -> Matrix:
    """Several of scikit-learn's solvers refuse 64-bit indices."""
    if not sparse.issparse(X):
        return X
    return sparse.csr_array((X.data, *sparse.safely_cast_index_arrays(X)), shape=X.shape)
