"""Ways to see the same rows, all learnt without a label. Which of them suits a table is for validation to say."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import linalg, sparse

from ssl_core.classification.views import fit_view_scaling
from ssl_core.models.graph.neighbors import nearest
from ssl_core.models.graph.spectrum import GraphFeatures, smoothest_functions
from ssl_core.models.graph.weights import build_graph
from ssl_core.models.mixture import Memberships
from ssl_core.preprocessing.decomposition import PartialResiduals, fit_components, fit_denoising, principal_axes
from ssl_core.preprocessing.features import Features
from ssl_core.preprocessing.pipeline import Affine, Columns, Dense, Step, Steps, UnitLength, transform
from ssl_core.preprocessing.scaling import fit_scaling, fit_standardization, fit_unit_variance
from ssl_core.preprocessing.spectra import Derivative, ScatterCorrection, find_spectrum
from ssl_core.preprocessing.tails import Clip, Ranks, fit_compressed_scaling
from ssl_core.utils.arrays import Array, Matrix, evenly_spaced

MOST_NARROW_FEATURES, MOST_TREE_COLUMNS = 1000, 2000
MOST_COMPONENTS, WIDE_COMPONENTS, ANGLE_COMPONENTS, MIXTURE_COMPONENTS, WHITENED_COMPONENTS = 64, 24, 32, 20, 30
SKEWNESS, KNEE = 0.5, 0.25
SPECTRUM_WINDOW = 11
LOCAL_ROWS, LOCAL_NEIGHBORS, LOCAL_SHRINKAGE = 1500, 5, 0.05
N_NEIGHBORS, N_FUNCTIONS, N_FAR_FUNCTIONS = 10, 128, 48
NEAR_SOFTENING, FAR_SOFTENING = 0.05, 0.0003
MANIFOLD_NODES, MANIFOLD_NEIGHBORS, MANIFOLD_COORDINATES = 1200, 12, 17
LEAK = 1e-3
"""A walk on the graph ends with about this chance a step. That keeps separate clusters a finite distance apart."""


@dataclass(frozen=True)
class Embedding:
    """Some rows as `points`, and the `steps` that take any other row to the same place."""

    steps: Steps
    points: Matrix

    def then(self, *steps: Step) -> Embedding:
        return Embedding((*self.steps, *steps), transform(steps, self.points))

    def unit(self) -> Embedding:
        return self.then(fit_unit_variance(self.points))

    def half_whitened(self, most: int) -> Embedding:
        """Principal components of centred points. Faint ones get a hearing, and noise does not drown the loud ones."""
        variances, axes = principal_axes(self.points, most)
        deviations = np.sqrt(variances)
        return self.then(Affine(axes / np.sqrt(deviations * deviations.mean()), 0.0))

    def components(self, most: int = MOST_COMPONENTS) -> Embedding:
        axes = principal_axes(self.points, most)[1]
        return self.then(Affine(axes, -self.points.mean(axis=0) @ axes)).unit()

    def locally_whitened(self) -> Embedding:
        """Neighbours mostly share a class, so the directions in which they differ most are turned down."""
        rows = self.points[evenly_spaced(len(self.points), LOCAL_ROWS)]
        steps = self.points[nearest(rows, self.points, LOCAL_NEIGHBORS + 1)[0]] - rows[:, None]
        whitener = linalg.inv(spread_of(steps.reshape(-1, rows.shape[1]), LOCAL_SHRINKAGE))
        return self.then(Affine(np.ascontiguousarray(whitener), 0.0)).unit()


class NotApplicableError(Exception):
    """The table lacks the columns that a representation is made of, so its members stay out."""


@dataclass(frozen=True)
class Sample:
    """The rows that representations are learnt from. `sample[function]` is `function(sample)`, worked out once."""

    X: Matrix
    features: Features
    seed: int
    _known: dict[Callable, object] = field(default_factory=dict, init=False, repr=False)

    def __getitem__[T](self, function: Callable[[Sample], T]) -> T:
        if function not in self._known:
            self._known[function] = function(self)
        return self._known[function]  # type: ignore[return-value]

    @property
    def is_wide(self) -> bool:
        """Whether the rows are too wide to be made dense."""
        return "word" in self.features.kinds or self.X.shape[1] > MOST_NARROW_FEATURES


type Representation = Callable[[Sample], Embedding]


def unchanged(sample: Sample) -> Embedding:
    return Embedding((), sample.X)


def fullest_columns(sample: Sample) -> Embedding:
    """Dense, for trees, which need no scaling."""
    fullest = np.argsort(-np.ravel((sample.X != 0).sum(axis=0)), kind="stable")
    return unchanged(sample).then(Columns(np.sort(fullest[:MOST_TREE_COLUMNS])), Dense())


def dense_columns(sample: Sample) -> tuple[Embedding, Features]:
    """The features that are not words or their embedding. The topics stand in for those."""
    columns = np.flatnonzero(~sample.features.of_kind("word", "embedding"))
    if not len(columns) or (len(columns) > MOST_NARROW_FEATURES and sparse.issparse(sample.X)):
        raise NotApplicableError
    steps = (Dense(),) if len(columns) == sample.X.shape[1] else (Columns(columns), Dense())
    return unchanged(sample).then(*steps), sample.features.take(columns)


def numbers(sample: Sample) -> Embedding:
    return sample[dense_columns][0]


def clipped(sample: Sample) -> Embedding:
    """For learners that extrapolate."""
    return sample[numbers].then(Clip.fit(sample[numbers].points))


def standardized(sample: Sample) -> Embedding:
    return sample[clipped].then(fit_standardization(sample[clipped].points, sample[dense_columns][1]))


def logarithms(sample: Sample) -> Embedding:
    """As `standardized`, with each skewed amount on a scale like the logarithm."""
    features = sample[dense_columns][1]
    rows = sample[clipped].then(fit_compressed_scaling(sample[clipped].points, features, SKEWNESS, KNEE))
    return rows.then(fit_standardization(rows.points, features))


def scaled(sample: Sample) -> Embedding:
    """Unlike `standardized`, it keeps a unit that the columns share, and has a total variance of 1."""
    dense, features = sample[dense_columns]
    return dense.then(fit_scaling(dense.points, features)).unit()


def compressed(sample: Sample) -> Embedding:
    """As `scaled`, with long tails drawn in."""
    dense, features = sample[dense_columns]
    return dense.then(fit_compressed_scaling(dense.points, features)).unit()


def ranks(sample: Sample) -> Embedding:
    dense, features = sample[dense_columns]
    return dense.then(Ranks.fit(dense.points, features)).unit()


def wide_rows(sample: Sample) -> Embedding:
    """All features, which stay sparse."""
    if not sample.is_wide:
        raise NotApplicableError
    return unchanged(sample).then(fit_view_scaling(sample.X, sample.features))


def residuals(sample: Sample) -> Embedding:
    return sample[standardized].then(PartialResiduals.fit(sample[standardized].points))


def half_whitened(sample: Sample) -> Embedding:
    return sample[standardized].half_whitened(WHITENED_COMPONENTS)


def spectrum(sample: Sample) -> Embedding:
    if not len(columns := find_spectrum(sample[numbers].points)):
        raise NotApplicableError
    return sample[numbers].then(Columns(columns))


@dataclass(frozen=True)
class Spectrum:
    """A `derivative` of the spectrum, perhaps after scatter correction, or its leading components."""

    derivative: int
    corrected: bool = False
    n_components: int | None = None

    def __call__(self, sample: Sample) -> Embedding:
        rows = sample[spectrum].then(ScatterCorrection()) if self.corrected else sample[spectrum]
        rows = rows.then(Derivative(self.derivative, SPECTRUM_WINDOW)).unit()
        return rows.half_whitened(self.n_components) if self.n_components else rows


def components(sample: Sample) -> Embedding:
    """The leading principal components, with any floor of noise turned down."""
    if not sample.is_wide:
        return sample[numbers].then(fit_denoising(sample[numbers].points, sample[dense_columns][1])).components()
    leading = unchanged(sample).then(fit_components(sample.X, sample.features, WIDE_COMPONENTS))
    return (leading.then(UnitLength()) if "word" in sample.features.kinds else leading).unit()


def wide_components(sample: Sample) -> Embedding:
    if not sample.is_wide:
        raise NotApplicableError
    return sample[components]


def local_metric(sample: Sample) -> Embedding:
    if sample.is_wide:
        raise NotApplicableError
    return sample[_locally_whitened].locally_whitened()


def mixtures(sample: Sample) -> Embedding:
    """Memberships in Gaussian mixtures of several sizes."""
    base = sample[components if sample.is_wide else compressed].components(MIXTURE_COMPONENTS)
    return base.then(Memberships.fit(base.points, sample.seed)).unit()


def graph(sample: Sample) -> Embedding:
    """Features with which a label reaches the rows near it in the neighbour graph."""
    return sample[_graphs][0]


def far_graph(sample: Sample) -> Embedding:
    """Features with which a label reaches the end of a long chain of neighbours."""
    if sample.is_wide:
        raise NotApplicableError
    return sample[_graphs][1]


def angle_graph(sample: Sample) -> Embedding:
    """As `graph`, where rows are near if their ranks point the same way."""
    if sample.is_wide:
        raise NotApplicableError
    return graph_kernels(sample[ranks].components(ANGLE_COMPONENTS).then(UnitLength()))[0]


def manifold(sample: Sample) -> Embedding:
    """The graph's smoothest eigenvectors, scaled so that distance measures how long a random walk takes."""
    steps = (*sample[numbers].steps, fit_denoising(sample[numbers].points, sample[dense_columns][1]))
    nodes = transform(steps, sample.X[evenly_spaced(sample.X.shape[0], MANIFOLD_NODES)])
    neighbors = build_graph(nodes, MANIFOLD_NEIGHBORS)
    roughness, functions = smoothest_functions(neighbors.weights, 2 * MANIFOLD_COORDINATES, LEAK)
    coordinates = (functions / np.sqrt(roughness + LEAK))[:, :MANIFOLD_COORDINATES]
    coordinates = coordinates - coordinates.mean(axis=0)
    coordinates /= np.sqrt(np.mean(coordinates**2)) or 1.0
    return Embedding((*steps, GraphFeatures(neighbors.affinity, coordinates)), coordinates[neighbors.node_of])


def graph_kernels(base: Embedding) -> tuple[Embedding, Embedding]:
    """Two sets of features whose products are (Laplacian + ε)⁻², less what is left of that at the last eigenvalue."""
    neighbors = build_graph(base.points, N_NEIGHBORS)
    roughness, functions = smoothest_functions(neighbors.weights, N_FUNCTIONS)

    def kernel(n_functions: int, softening: float) -> Embedding:
        prior = (roughness + softening * roughness[-1] + 1e-9) ** -2.0
        values = (functions * np.sqrt(np.maximum(prior - prior[-1], 0)))[:, :n_functions]
        values = values - values.mean(axis=0)
        values /= np.sqrt(np.linalg.norm(values, axis=1, keepdims=True)) + 1e-12  # or a small island outshouts the rest
        values = (values / (np.sqrt(np.vdot(values, values) / len(values)) + 1e-12)).astype(np.float32)
        return Embedding((*base.steps, GraphFeatures(neighbors.affinity, values)), values[neighbors.node_of])

    return kernel(N_FUNCTIONS, NEAR_SOFTENING), kernel(N_FAR_FUNCTIONS, FAR_SOFTENING)


def spread_of(vectors: Array, shrinkage: float) -> Array:
    """An R such that RᵀR is the vectors' second moments, with `shrinkage` times their mean added to each direction."""
    moments = vectors.T @ vectors
    return linalg.cholesky(moments + (shrinkage * np.diag(moments).mean() + 1e-12) * np.eye(len(moments)))


def _graphs(sample: Sample) -> tuple[Embedding, Embedding]:
    return graph_kernels(sample[components if sample.is_wide else _locally_whitened])


def _locally_whitened(sample: Sample) -> Embedding:
    return sample[components].locally_whitened()
