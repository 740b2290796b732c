"""Entropy regularisation (Grandvalet and Bengio 2004)."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import NonNegativeFloat, PositiveInt

from ssl_core.classification.network_method import Loss, NetworkMethod
from ssl_core.parameters import Seed
from ssl_core.preprocessing.decomposition import ProjectedGeometry, fit_denoising
from ssl_core.preprocessing.features import Features
from ssl_core.registry import method
from ssl_core.utils.arrays import Matrix


@method("classification.entropy")
class EntropyClassifier(NetworkMethod[ProjectedGeometry]):
    """Train a network to fit the labels and to be sure of the unlabelled rows, which moves its boundaries off them.

    Parameters
    ----------
    unlabeled_weight : float, default=0.5
        λ, the final weight of the mean entropy over U.
    hidden : list of int, default=(64,)
        The number of units in each hidden layer. With none, the model is linear.
    max_iter : int, default=5
        The number of iterations, over which λ grows from 0.
    random_state : int or None, default=0
        The seed of the first weights and of the batches.

    References
    ----------
    .. [1] Y. Grandvalet and Y. Bengio, "Semi-supervised learning by entropy minimization", NIPS 2004.

    Examples
    --------
    >>> from ssl_core import EntropyClassifier
    >>> X = [[0], [1], [2], [3], [10], [11], [12], [13]]
    >>> y = ["low", None, None, None, None, None, None, "high"]
    >>> EntropyClassifier(hidden=()).fit(X, y).predict([[4], [9]]).tolist()
    ['low', 'high']
    """

    unlabeled_weight: NonNegativeFloat = 0.5
    hidden: Sequence[PositiveInt] = (64,)
    max_iter: PositiveInt = 5
    random_state: Seed = 0

    def prepare(self, X: Matrix, features: Features) -> ProjectedGeometry:
        return ProjectedGeometry.of(X, features, fit_denoising(X, features))

    def weigh(self, geometry: ProjectedGeometry, loss: Loss, ramp: float) -> Loss:
        return replace(loss, entropy=ramp * self.unlabeled_weight)
