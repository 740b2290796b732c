import numpy as np

from ssl_core import FewLabelClassifier
from ssl_core.classification.co_em_nb import CoEMNaiveBayes
from tests.support.documents import documents


def test_numeric_views():
    rng = np.random.default_rng(0)
    truth = np.arange(600) % 3
    X = 0.5 * rng.normal(size=(3, 40))[truth] + rng.normal(size=(600, 40))
    y = np.where(np.arange(600) < 9, truth, np.nan)
    twin_error = 1 - CoEMNaiveBayes().fit(X[:9], y[:9]).score(X, truth)
    assert 1 - CoEMNaiveBayes().fit(X, y).score(X, truth) < twin_error / 2


def test_balance_holds_u_to_the_proportions_of_l():
    table, _, y = documents(labels_per_class=4)
    y[[5, 7]] = np.nan
    shares = FewLabelClassifier("co_em_nb").fit(table, y).label_distributions_[np.isnan(y)].mean(axis=0)
    np.testing.assert_allclose(shares, [4 / 6, 2 / 6], atol=0.02)
