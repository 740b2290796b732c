"""A latent space of texts, smoothed over their neighbour graph. It is learnt from all rows, and from no label."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from ssl_core.models.graph.weights import distinct_rows
from ssl_core.persistence.tags import stored
from ssl_core.preprocessing.features import Features
from ssl_core.utils.arrays import Array, Matrix, at_most, dense
from ssl_core.utils.products import dense_product

MOST_NODES = 4000
SCALES = (16, 32, 64, 128, 256)
"""Few components find broad topics, and many find fine ones. Each of these numbers of them gets an equal say."""
N_NEIGHBORS = 10
N_STEPS, SPREAD = 6, 0.85
COPY = 1 - 1e-4
"""A node whose similarity to a row is this share of the row's own is the row itself."""


@stored("text_similarity")
@dataclass(frozen=True)
class Similarity:
    """The product of rows with some nodes: over the terms, plus over the centred embeddings if there are any.

    Attributes
    ----------
    terms, dimensions : the columns of either part.
    postings, directions : the nodes, (n_terms, n_nodes) and (n_dimensions, n_nodes).
    """

    terms: Array
    dimensions: Array
    center: Array
    postings: sparse.csr_array
    directions: Array

    @classmethod
    def fit(cls, nodes: Matrix, features: Features) -> Self:
        terms, dimensions = np.flatnonzero(features.of_kind("word")), np.flatnonzero(features.of_kind("embedding"))
        embeddings = dense(nodes[:, dimensions])
        center = embeddings.mean(axis=0)
        return cls(terms, dimensions, center, sparse.csr_array(nodes[:, terms].T), _directions(embeddings, center).T)

    def apply(self, X: Matrix) -> tuple[Array, Array]:
        """(n_rows, n_nodes), and each row's product with itself."""
        words, directions = sparse.csr_array(X[:, self.terms]), _directions(dense(X[:, self.dimensions]), self.center)
        products = dense_product(words, self.postings).astype(np.float32)
        if len(self.dimensions):
            products += directions @ self.directions
        return products, words.power(2).sum(axis=1) + np.vecdot(directions, directions)


@stored("text_space")
@dataclass(frozen=True)
class TextSpace:
    """Takes a row to two halves: its own latent place, and that place drawn towards its neighbours'.

    Two short texts on one subject may share no word, but their neighbours' neighbours do.

    Attributes
    ----------
    axes, offset : take the similarities to the kernel's principal components.
    emphasis : (2, n_components) the weights of the components in either half.
    smoothed : (n_nodes, n_components) each node's place, after it was drawn towards its neighbours'.
    own_length : of the first half. The second has length 1.
    """

    similarity: Similarity
    axes: Array
    offset: Array
    emphasis: Array
    smoothed: Array
    own_length: float

    @classmethod
    def fit(cls, X: Matrix, features: Features, even: bool) -> Self:
        """If `even`, the first half gives the leading components no more weight than their variance does."""
        text = np.flatnonzero(features.of_kind("word", "embedding"))
        nodes = X[at_most(np.sort(distinct_rows(X[:, text])[1]), MOST_NODES)]
        similarity = Similarity.fit(nodes, features)
        kernel, own = similarity.apply(nodes)
        edges, means = _edges(kernel, own), kernel.mean(axis=0)
        kernel -= means
        kernel -= kernel.mean(axis=1, keepdims=True)
        vectors, variances, _ = randomized_svd(kernel, min(SCALES[-1], len(kernel)), n_iter=2, random_state=0)
        kept = variances >= 1e-4 * variances[0]
        vectors, variances = vectors[:, kept], variances[kept] + 1e-12
        axes, ranks = (vectors - vectors.mean(axis=0)) / np.sqrt(variances), np.arange(len(variances))
        broad = np.sqrt(sum((ranks < scale) / variances[:scale].sum() for scale in SCALES)).astype(np.float32)

        walk = normalize(edges + edges.T, "l1")
        smoothed = places = normalize(vectors * np.sqrt(variances) * broad)
        for _ in range(N_STEPS - 1):
            smoothed = SPREAD * (walk @ smoothed) + (1 - SPREAD) * places
        emphasis = np.array([np.ones_like(broad) if even else broad, broad])
        own_length = 1.0 if len(similarity.dimensions) else 0.5  # a few words alone place a text poorly
        return cls(similarity, axes, means @ axes, emphasis, smoothed, own_length)

    def apply(self, X: Matrix) -> Array:
        products, own = self.similarity.apply(X)
        components = products @ self.axes - self.offset
        first, second = (normalize(components * weights) for weights in self.emphasis)
        second = SPREAD * (normalize(_edges(products, own), "l1") @ self.smoothed) + (1 - SPREAD) * second
        return np.hstack([self.own_length * first, normalize(second)], dtype=np.float64)


def _directions(embeddings: Array, center: Array) -> Array:
    """Of length 1, or 0 for an empty text."""
    centred = (embeddings - center) * embeddings.any(axis=1, keepdims=True)
    return (centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-12)).astype(np.float32)


def _edges(products: Array, own: Array) -> sparse.csr_array:
    """Each row's similarities to its nearest nodes, other than itself."""
    k = min(N_NEIGHBORS + 1, products.shape[1])
    nearest = np.argpartition(products, -k, axis=1)[:, -k:]
    weights = np.take_along_axis(products, nearest, axis=1)
    weights[(weights < 0) | (weights >= COPY * own[:, None])] = 0
    return sparse.csr_array((weights.ravel(), nearest.ravel(), np.arange(0, weights.size + 1, k)), products.shape)
