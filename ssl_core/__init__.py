"""Semi-supervised learning on tables, as scikit-learn estimators.

Names load on first use, so that reading a table does not wait for scikit-learn or numba.
"""

from ssl_core.errors import InputError
from ssl_core.utils.hub import configure_hub
lazy from ssl_core.classification.auto import AutoClassifier
lazy from ssl_core.classification.cluster_label import ClusterLabelClassifier
lazy from ssl_core.classification.co_em_nb import CoEMNaiveBayes
lazy from ssl_core.classification.co_em_svm import CoEMSVM
lazy from ssl_core.classification.co_training import CoTrainingClassifier
lazy from ssl_core.classification.em_nb import EMNaiveBayes
lazy from ssl_core.classification.entropy import EntropyClassifier
lazy from ssl_core.classification.gaussian_em import GaussianEMClassifier
lazy from ssl_core.classification.graph import GraphClassifier
lazy from ssl_core.classification.graph_net import GraphNetClassifier
lazy from ssl_core.classification.s3vm import S3VM
lazy from ssl_core.classification.self_training import SelfTrainingClassifier
lazy from ssl_core.estimators import FewLabelClassifier, FewLabelRegressor
lazy from ssl_core.evaluation.folds import LabeledKFold
lazy from ssl_core.evaluation.scores import labeled_scorer
lazy from ssl_core.filling import fill
lazy from ssl_core.io.reading import read_table
lazy from ssl_core.persistence.archive import load_model, save_model
lazy from ssl_core.regression.auto import AutoRegressor
lazy from ssl_core.regression.coreg import CoRegRegressor
lazy from ssl_core.regression.forest import ForestRegressor
lazy from ssl_core.regression.graph import GraphRegressor
lazy from ssl_core.regression.m5 import M5Regressor
lazy from ssl_core.regression.mssra import MSSRARegressor
lazy from ssl_core.regression.svr import SVRRegressor

__all__ = [
    "S3VM",
    "AutoClassifier",
    "AutoRegressor",
    "ClusterLabelClassifier",
    "CoEMNaiveBayes",
    "CoEMSVM",
    "CoRegRegressor",
    "CoTrainingClassifier",
    "EMNaiveBayes",
    "EntropyClassifier",
    "FewLabelClassifier",
    "FewLabelRegressor",
    "ForestRegressor",
    "GaussianEMClassifier",
    "GraphClassifier",
    "GraphNetClassifier",
    "GraphRegressor",
    "InputError",
    "LabeledKFold",
    "M5Regressor",
    "MSSRARegressor",
    "SVRRegressor",
    "SelfTrainingClassifier",
    "fill",
    "labeled_scorer",
    "load_model",
    "read_table",
    "save_model",
]

configure_hub()
