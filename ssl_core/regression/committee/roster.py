"""Who sits on the committee, and in which iteration each joins. benchmarks/regression_ablation.py tests every seat."""

from ssl_core.regression.committee.boosting import Boosting
from ssl_core.regression.committee.lesson import Member
from ssl_core.regression.committee.model_trees import ModelTrees
from ssl_core.regression.committee.network import Network
from ssl_core.regression.committee.process import Process
from ssl_core.regression.committee.warping import Warped

LABELS_ONLY, ALL_ROWS, PSEUDO_LABELS = "labels only", "all rows", "pseudo-labels"

ROSTER: dict[str, dict[str, Member]] = {
    LABELS_ONLY: {
        "process on few features": Process(5, "scaled", relevance_spread=2.2),
        "process on mixtures": Process(5, "scaled", n_mixtures=3),
        "process on surprises": Process(3, "surprises"),
        "process on a warped target": Warped(Process(1, "scaled")),
        "network": Network(),
        "boosting": Boosting(),
        "boosting on a warped target": Warped(Boosting()),
        "model trees": ModelTrees(),
    },
    ALL_ROWS: {
        "process on surprises": Process(3, "surprises"),
        "process on components": Process(3, "components"),
        "process on the manifold": Process(3, "manifold", relevance_spread=0.8),
        "network": Network(),
    },
    PSEUDO_LABELS: {"student network": Network()},
}
"""The members by name, under what they learn from."""
