import numpy as np
from scipy import linalg
from sklearn.datasets import make_blobs

from ssl_core.models.graph.spectrum import smoothest_functions
from ssl_core.models.graph.weights import build_graph


def test_the_filter_finds_what_a_dense_solver_does_on_a_graph_in_pieces():
    weights = build_graph(make_blobs(400, 3, centers=5, center_box=(-50, 50), random_state=0)[0]).weights
    degrees = np.diag(weights.sum(axis=1))
    laplacian = degrees - weights.toarray()
    values, vectors = smoothest_functions(weights, 40)
    np.testing.assert_allclose(values[:20], linalg.eigvalsh(laplacian, degrees)[:20], atol=1e-5)
    np.testing.assert_allclose(laplacian @ vectors[:, :20], degrees @ vectors[:, :20] * values[:20], atol=1e-3)
