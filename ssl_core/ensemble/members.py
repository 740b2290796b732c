"""The members of each task's committee. One whose representation does not apply to a table stays out."""

from ssl_core.ensemble import representations as rows
from ssl_core.ensemble.learner import Member, Source
from ssl_core.ensemble.linear import KernelRidge, Logistic, RelevanceKernel, Ridge
from ssl_core.ensemble.regressors import Networks, Process, Warped
from ssl_core.ensemble.trees import Boosting, ExtraTrees, ModelTrees

REGRESSORS = (
    Member("process on few features", rows.standardized, Process(5, relevance_spread=2.2)),
    Member("process on projections", rows.standardized, Process(5, n_projections=3)),
    Member("process on residuals", rows.residuals, Process(3)),
    Member("process on a warped target", rows.standardized, Warped(Process(1))),
    Member("network", rows.standardized, Networks()),
    Member("boosting", rows.numbers, Boosting()),
    Member("boosting on a warped target", rows.numbers, Warped(Boosting())),
    Member("model trees", rows.numbers, ModelTrees()),
    Member("kernel on all features", rows.wide_rows, KernelRidge()),
    Member("process on components", rows.half_whitened, Process(3), Source.ALL_ROWS),
    Member("process on the manifold", rows.manifold, Process(3, relevance_spread=0.8), Source.ALL_ROWS),
)

CLASSIFIERS = (
    Member("extra trees", rows.fullest_columns, ExtraTrees()),
    Member("kernel", rows.scaled, KernelRidge()),
    Member("kernel on relevant features", rows.scaled, RelevanceKernel()),
    Member("linear on ranks", rows.ranks, Logistic()),
    Member("kernel on all features", rows.wide_rows, KernelRidge()),
    Member("linear on all features", rows.wide_rows, Logistic()),
    Member("graph", rows.graph, Ridge(0.3), Source.ALL_ROWS),
    Member("graph of angles", rows.angle_graph, Ridge(0.3), Source.ALL_ROWS),
    Member("Gaussian mixtures", rows.mixtures, Ridge(0.3), Source.ALL_ROWS),
    Member("kernel on components", rows.wide_components, KernelRidge(), Source.ALL_ROWS),
    Member("graph of long reach", rows.far_graph, Ridge(0.05), Source.ALL_ROWS),
)
