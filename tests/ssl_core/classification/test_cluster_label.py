import numpy as np
import pytest
from sklearn.datasets import make_blobs

from ssl_core.classification.cluster_label import ClusterLabelClassifier


@pytest.mark.parametrize("settings", [{}, {"n_clusters": 12}, {"n_components": 2}], ids=str)
def test_one_label_names_a_whole_cluster(settings):
    X, truth = make_blobs([100] * 3, centers=10 * np.eye(3), shuffle=False, random_state=0)
    model = ClusterLabelClassifier(**settings).fit(X, np.where(np.arange(300) % 100, np.nan, truth))
    np.testing.assert_array_equal(model.transduction_, truth)
    np.testing.assert_array_equal(model.predict(X + 0.1), truth)


def test_the_majority_of_a_cluster_decides():
    X = np.array([[0, 0.1, 0.2, 0.3, 9, 9.1, 9.2, 9.3]]).T
    model = ClusterLabelClassifier(n_clusters=2).fit(X, ["a", "a", "b", None, "b", "b", "a", None])
    assert model.transduction_[[3, 7]].tolist() == ["a", "b"]


def test_an_island_borrows_from_its_neighbor_but_stays_in_doubt():
    X, truth = make_blobs([80, 80, 40], centers=[[0, 0], [8, 8], [200, 200]], shuffle=False, random_state=0)
    model = ClusterLabelClassifier().fit(X, np.where((truth < 2) & (np.arange(200) % 10 == 0), truth, np.nan))
    assert (model.transduction_[truth == 2] == 1).all()
    assert model.label_distributions_[truth == 2].max() < 0.65
