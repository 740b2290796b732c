import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import entropy
from sklearn.base import clone

from ssl_core import InputError
from ssl_core.classification.entropy import EntropyClassifier
from ssl_core.classification.graph_net import GraphNetClassifier
from ssl_core.classification.network_method import Batch, Loss
from ssl_core.models.graph.weights import build_graph
from ssl_core.models.graph.weights import smoothness as graph_smoothness
from ssl_core.models.network import Network, fit_regression_networks

SHARES = np.array([0.5, 0.3, 0.2])


def network_and_batch(hidden):
    rng, sizes = np.random.default_rng(0), (4, *hidden, 3)
    parameters = rng.normal(0, 0.6, len(Network.zeros(sizes).parameters))
    return Network(sizes, parameters), Batch(rng.normal(size=(17, 4)), np.array([0, 1, 2, 1, 0]), n_edges=6)


@pytest.mark.parametrize(("hidden", "layer"), [((), None), ((6,), None), ((6,), 1), ((6, 5), 1), ((6, 5), 2)])
def test_gradients_match_finite_differences(hidden, layer):
    network, batch = network_and_batch(hidden)
    loss = Loss(SHARES, decay=0.1, entropy=0.7, balance=1.3, smoothness=2.0, layer=layer)
    numeric = approx_fprime(network.parameters, lambda changed: loss(Network(network.sizes, changed), batch)[0], 1e-7)
    np.testing.assert_allclose(loss(network, batch)[1], numeric, atol=1e-4)


def test_the_loss_is_the_documented_sum():
    network, batch = network_and_batch((6,))
    p = network.predict(batch.rows)
    expected = (
        -np.log(p[range(5), batch.labels]).mean()
        + 0.7 * entropy(p[5:], axis=1).mean()
        - 1.3 * SHARES @ np.log(p[5:].mean(axis=0))
        + 2.0 * ((p[5:11] - p[11:]) ** 2).sum(axis=1).mean()
    )
    assert Loss(SHARES, entropy=0.7, balance=1.3, smoothness=2.0)(network, batch)[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "weight"),
    [
        (EntropyClassifier(), "unlabeled_weight"),
        (EntropyClassifier(hidden=()), "unlabeled_weight"),
        (GraphNetClassifier(), "smoothness"),
    ],
    ids=repr,
)
def test_each_term_turns_the_boundary_into_the_gap(model, weight):
    rng, truth = np.random.default_rng(0), np.arange(1000) % 2
    X = np.column_stack([rng.normal(4 * truth, 0.5), rng.normal(size=1000)])
    X[:2, 1] = -0.8, 0.8
    y = np.where(np.arange(1000) < 2, truth, np.nan)
    without = clone(model).set_params(**{weight: 0}).fit(X, y).score(X, truth)
    assert without < 0.98
    assert model.fit(X, y).score(X, truth) > 0.995


def test_a_hidden_layer_can_be_smoothed_instead():
    X = np.random.default_rng(0).normal(size=(300, 4))
    y = np.where(np.arange(300) < 20, X[:, 0] > 0, np.nan)

    def roughness(smoothness):
        fitted = GraphNetClassifier(smoothness, layer=1).fit(X, y).model_
        points = fitted.steps[0].apply(X)
        return graph_smoothness(build_graph(points).weights, fitted.model.forward(Network.inputs(points))[0][1][:-1].T)

    assert roughness(None) < roughness(0) / 2


def test_a_heavy_entropy_term_does_not_collapse_the_classes():
    X = np.random.default_rng(0).normal(size=(600, 3))
    y = np.where(np.arange(600) < 20, X[:, 0] > 0, np.nan)
    assert 0.25 < EntropyClassifier(unlabeled_weight=5).fit(X, y).transduction_.mean() < 0.75


def test_neighbors_are_drawn_by_weight():
    X = np.array([[0.0], [1], [2.2], [3], [5]])
    geometry = GraphNetClassifier(n_neighbors=2).make_problem(X, [0, None, None, None, 1]).geometry
    visits = np.bincount(geometry.neighbors(np.full(2000, 2), np.random.default_rng(0)), minlength=5)
    assert visits[2] == 0
    assert visits[3] > visits[1] > visits[4]


def test_each_folds_network_follows_its_own_rows_by_their_weights():
    X = np.random.default_rng(0).normal(size=(200, 1))
    y, odd = X[:, 0] + np.arange(200) % 2, np.arange(200) % 2 == 1
    training = np.array([odd, ~odd])
    folds, final = fit_regression_networks(X, y, training, ~training, 0, sample_weight=1 + 2.0 * odd)
    np.testing.assert_allclose((folds.predict_each(X) - X[:, 0]).mean(axis=1), [1, 0], atol=0.05)
    assert (final.predict(X) - X[:, 0]).mean() == pytest.approx(0.75, abs=0.05)


def test_a_layer_that_does_not_exist():
    with pytest.raises(InputError, match="layer is 2"):
        GraphNetClassifier(layer=2).fit([[0], [1]], [0, 1])
