"""The members of each task's committee. One whose representation does not apply to a table stays out."""

from ssl_core.ensemble import representations as rows
from ssl_core.ensemble.learner import Member, Source
from ssl_core.ensemble.linear import BayesianRidge, KernelRidge, Logistic, Mean, RelevanceKernel, Ridge
from ssl_core.ensemble.regressors import Networks, Process, Warped
from ssl_core.ensemble.representations import Spectrum
from ssl_core.ensemble.trees import Boosting, ExtraTrees, ModelTrees

REGRESSORS = (
    Member("process on few features", rows.standardized, Process(5, relevance_spread=2.2)),
    Member("process on projections", rows.standardized, Process(5, n_projections=3)),
    Member("process on residuals", rows.residuals, Process(3)),
    Member("process on a warped target", rows.logarithms, Warped(Process(1))),
    Member("process on logarithms", rows.logarithms, Warped(Process(3), logarithm=True)),
    Member("network", rows.standardized, Networks()),
    Member("boosting", rows.numbers, Boosting()),
    Member("boosting on a warped target", rows.numbers, Warped(Boosting())),
    Member("model trees", rows.clipped, ModelTrees()),
    Member("linear", rows.standardized, BayesianRidge()),
    Member("linear on logarithms", rows.logarithms, Warped(BayesianRidge(), logarithm=True)),
    Member("mean of the labels", rows.unchanged, Mean()),
    Member("linear on the spectrum's slope", Spectrum(1), BayesianRidge()),
    Member("linear on the spectrum's curvature", Spectrum(2), BayesianRidge()),
    Member("process on the spectrum's slope", Spectrum(1, n_components=20), Process(5)),
    Member("process on the spectrum's curvature", Spectrum(2, n_components=20), Process(5)),
    Member("process on the corrected spectrum's slope", Spectrum(1, corrected=True, n_components=20), Process(5)),
    Member("kernel on all features", rows.wide_rows, KernelRidge()),
    Member("process on components", rows.half_whitened, Process(3), Source.ALL_ROWS),
    Member("process on the manifold", rows.manifold, Process(3, relevance_spread=0.8), Source.ALL_ROWS),
)

CLASSIFIERS = (
    Member("extra trees", rows.fullest_columns, ExtraTrees()),
    Member("kernel", rows.scaled, KernelRidge(), prior=0.5),
    Member("kernel on relevant features", rows.scaled, RelevanceKernel()),
    Member("smooth kernel", rows.compressed, KernelRidge(0.7, 0.3), prior=0.7),
    Member("linear", rows.compressed, Logistic(30.0), prior=0.7),
    Member("linear on ranks", rows.ranks, Logistic(), prior=0.7),
    Member("kernel on all features", rows.wide_rows, KernelRidge()),
    Member("linear on all features", rows.wide_rows, Logistic()),
    Member("linear on the spectrum's slope", Spectrum(1, corrected=True, n_components=20), Logistic(0.5)),
    Member("kernel on the spectrum's curvature", Spectrum(2), KernelRidge(0.5, 0.01)),
    Member("graph", rows.graph, Ridge(0.3), Source.ALL_ROWS),
    Member("graph of angles", rows.angle_graph, Ridge(0.3), Source.ALL_ROWS),
    Member("Gaussian mixtures", rows.mixtures, Ridge(0.3), Source.ALL_ROWS),
    Member("kernel on a local metric", rows.local_metric, KernelRidge(), Source.ALL_ROWS),
    Member("kernel on components", rows.wide_components, KernelRidge(), Source.ALL_ROWS),
    Member("graph of long reach", rows.far_graph, Ridge(0.05), Source.ALL_ROWS),
)
