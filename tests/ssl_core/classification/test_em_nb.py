import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB

from ssl_core import FewLabelClassifier
from ssl_core.classification.em_nb import EMNaiveBayes
from ssl_core.classification.naive_bayes import TEXT_LENGTH, BayesGeometry, fit_naive_bayes
from ssl_core.preprocessing.features import Features
from tests.support.documents import documents


def test_words_give_scikit_learns_multinomial_model():
    counts, labels = sparse.csr_array(np.random.default_rng(0).poisson(0.5, (30, 12)), dtype=float), np.arange(30) % 3
    geometry = BayesGeometry.of(counts, Features(tuple("abcdefghijkl"), ("text",) * 12, ("word",) * 12))
    ours = fit_naive_bayes(geometry, np.eye(3)[labels], np.full(3, 1 / 3), alpha=0.4)
    theirs = MultinomialNB(alpha=0.4 * TEXT_LENGTH).fit(geometry.words, labels)
    np.testing.assert_allclose(ours.predict(counts), theirs.predict_proba(geometry.words))


@given(st.integers(0, 1000), st.floats(0.01, 1))
def test_the_penalised_likelihood_never_falls(seed, weight):
    X = np.random.default_rng(seed).poisson(1.0, (40, 10)).astype(float)
    features = Features(tuple("abcdefghij"), tuple("abc") + ("text",) * 7, ("number",) * 3 + ("word",) * 7)
    method = EMNaiveBayes(unlabeled_weight=weight, balance=False)
    geometry = method.prepare(X, features)
    state, likelihoods = method.start(geometry, np.where(np.arange(40) < 6, np.arange(40) % 2, np.nan)), []
    for _ in range(6):
        state = method.step(geometry, state)[0]
        likelihoods.append(state.metrics["log_likelihood"])
    assert (np.diff(likelihoods) > -1e-8).all()


def test_unlabeled_rows_of_no_weight_teach_nothing():
    table, _, y = documents()
    settings = {"unlabeled_weight": 0, "balance": False}
    first, last = (FewLabelClassifier("em_nb", settings | {"max_iter": n}).fit(table, y) for n in (1, 10))
    np.testing.assert_allclose(first.label_distributions_, last.label_distributions_)
