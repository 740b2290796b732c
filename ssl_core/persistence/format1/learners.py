"""Format 1: the methods and their models."""

from typing import Any

import numpy as np

lazy from ssl_core.classification.em import ClassPosterior
lazy from ssl_core.models.mixture import GaussianMixture
lazy from ssl_core.models.network import RegressionNetworks
lazy from ssl_core.preprocessing.pipeline import Columns, Pipeline
lazy from ssl_core.regression.minkowski import NeighborMean


def regression_networks(sizes: tuple[int, ...], weights: Any) -> RegressionNetworks:
    """Each layer was stored transposed."""
    networks = RegressionNetworks(sizes, np.empty_like(weights))
    for layer, old in zip(networks.layers, RegressionNetworks(sizes, weights).layers, strict=True):
        layer[:] = old.reshape(layer.mT.shape).mT
    return networks


def _class_posterior(mixture: Any, offsets: Any) -> Any:
    """Gaussians held their own projection."""
    if not isinstance(mixture, dict):
        return ClassPosterior(mixture, offsets)
    projection = mixture.pop("projection")
    return Pipeline((projection,), ClassPosterior(GaussianMixture(**mixture), offsets))


TYPES: dict[str, Any] = {
    "classification.adapter.UserClassifier": "user_model",
    "classification.cluster_label.ClusterLabelClassifier": "classification.cluster_label",
    "classification.cluster_label.ClusterVotes": "cluster_votes",
    "classification.co_em_nb.CoEMNaiveBayes": "classification.co_em_nb",
    "classification.co_em_svm.CoEMSVM": "classification.co_em_svm",
    "classification.co_em_svm.CoEMSVMModel": "co_em_svm_model",
    "classification.co_em_svm.DecisionGaussians": "decision_gaussians",
    "classification.co_training.CoTrainingClassifier": "classification.co_training",
    "classification.em.ClassPosterior": _class_posterior,
    "classification.em_nb.EMNaiveBayes": "classification.em_nb",
    "classification.entropy.EntropyClassifier": "classification.entropy",
    "classification.gaussian_em.GaussianEMClassifier": "classification.gaussian_em",
    "classification.gaussians.GaussianMixture": dict,
    "classification.gaussians.Shrinkage": "shrinkage",
    "classification.graph.GraphClassifier": "classification.graph",
    "classification.graph_net.GraphNetClassifier": "classification.graph_net",
    "classification.linear.LinearModel": "linear_model",
    "classification.naive_bayes.NaiveBayes": "naive_bayes",
    "classification.naive_bayes.Reader": "reader",
    "classification.network.Network": "network",
    "classification.self_training.SelfTrainingClassifier": "classification.self_training",
    "classification.two_views.TwoViewModel": "two_view_model",
    "classification.two_views.ViewModel": lambda columns, model: Pipeline((Columns(columns),), model),
    "classification.views.Views": "views",
    "graph.model.NodeValues": "node_values",
    "graph.neighbors.NeighborIndex": "neighbor_index",
    "graph.weights.Affinity": "affinity",
    "regression.coreg.CoRegRegressor": "regression.coreg",
    "regression.forest.ForestRegressor": "regression.forest",
    "regression.graph.GraphRegressor": "regression.graph",
    "regression.graph.TrendAndNodes": "trend_and_nodes",
    "regression.linear.LinearModel": "equation",
    "regression.m5.M5Regressor": "regression.m5",
    "regression.m5.ModelTree": "model_tree",
    "regression.members.MeanModel": "mean_model",
    "regression.members.UserModel": "user_model",
    "regression.minkowski.NeighborMean": lambda **fields: NeighborMean(
        **fields, weights=np.ones(len(fields["values"]))
    ),
    "regression.mssra.MSSRARegressor": "regression.mssra",
    "trees.forests.Forest": "forest",
    "trees.structure.Trees": "trees",
}
