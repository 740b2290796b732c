"""Expectation maximisation on naive Bayes (Nigam, McCallum, Thrun and Mitchell 2000)."""

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from ssl_core.classification.balance import class_priors
from ssl_core.classification.em import EMMethod, Mixture
from ssl_core.classification.naive_bayes import BayesGeometry, fit_naive_bayes
from ssl_core.loop import State
from ssl_core.parameters import Seed
from ssl_core.preprocessing.features import Features
from ssl_core.registry import method
from ssl_core.utils.arrays import Array, Matrix


@method("classification.em_nb")
class EMNaiveBayes(EMMethod[BayesGeometry]):
    """Let naive Bayes soft-label U, fit it again on L and U, and repeat.

    Words are multinomial, as are the columns of a wide array of non-negative values that are mostly zeros.
    Other features are Gaussian.

    Parameters
    ----------
    alpha : float, default=0.1
        The smoothing of word frequencies, as a share of the length of a text.
    unlabeled_weight : float, default=1.0
        λ, what an unlabelled row counts for. A labelled row counts for 1.
    balance : bool, default=True
        Hold U's classes to the proportions of L. Without it, one class may swallow the others.
    max_iter : int, default=15
        The most iterations.
    tol : float, default=1e-3
        Stop once no more than this share of U's probability moves in an iteration.
    random_state : int or None, default=0
        Unused, since nothing is random.

    References
    ----------
    .. [1] K. Nigam, A. McCallum, S. Thrun and T. Mitchell, "Text classification from labeled and unlabeled documents
       using EM", Machine Learning 39, 2000.

    Examples
    --------
    >>> from ssl_core import EMNaiveBayes
    >>> X = [[0, 1], [1, 0], [2, 3], [3, 2], [10, 11], [11, 10], [12, 13], [13, 12]]
    >>> y = ["low", None, None, None, None, None, None, "high"]
    >>> EMNaiveBayes().fit(X, y).transduction_.tolist()
    ['low', 'low', 'low', 'low', 'high', 'high', 'high', 'high']
    """

    text_encoding = "counts"

    alpha: PositiveFloat = 0.1
    unlabeled_weight: NonNegativeFloat = 1.0
    balance: bool = True
    max_iter: PositiveInt = 15
    tol: NonNegativeFloat = 1e-3
    random_state: Seed = 0

    def prepare(self, X: Matrix, features: Features) -> BayesGeometry:
        return BayesGeometry.of(X, features)

    def maximize(self, geometry: BayesGeometry, state: State, memberships: Array) -> Mixture:
        priors = class_priors(geometry, state)
        return fit_naive_bayes(geometry, memberships, priors, self.alpha)

    def weight_of_unlabeled(self, geometry: BayesGeometry, state: State) -> float:
        return self.unlabeled_weight
