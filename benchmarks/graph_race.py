"""Time the `graph` classifier beside GraphLearning and scikit-learn, on Gaussian classes with ten labels each.

    python benchmarks/graph_race.py
    python benchmarks/graph_race.py --rows 1000000 --features 20 --alone

Every time includes building the graph. The race needs the `graphlearning` and `annoy` packages.
"""

import argparse
import resource
import time
import warnings

import numpy as np
from sklearn.semi_supervised import LabelSpreading

from ssl_core import FewLabelClassifier

N_CLASSES, LABELS_PER_CLASS, N_NEIGHBORS = 10, 10, 10


def gaussian_classes(n_rows: int, n_features: int, spread: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows with unit noise around centres of deviation `spread`, their classes, and those with most rows blank."""
    rng = np.random.default_rng(0)
    truth = np.arange(n_rows) % N_CLASSES
    X = rng.normal(size=(n_rows, n_features))
    X += rng.normal(0, spread, (N_CLASSES, n_features))[truth]
    return X, truth, np.where(np.arange(n_rows) < N_CLASSES * LABELS_PER_CLASS, truth, np.nan)


def fewlabel(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return FewLabelClassifier("graph").fit(X, y).transduction_


def graphlearning_poisson(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    import graphlearning

    given = np.flatnonzero(~np.isnan(y))
    weights = graphlearning.weightmatrix.knn(X, N_NEIGHBORS)
    return graphlearning.ssl.poisson(weights).fit_predict(given, y[given].astype(int))


def sklearn_label_spreading(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return LabelSpreading("knn", n_neighbors=N_NEIGHBORS).fit(X, np.nan_to_num(y, nan=-1)).transduction_


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--features", type=int, default=32)
    parser.add_argument("--spread", type=float, default=1.0, help="how far apart the classes lie")
    parser.add_argument("--alone", action="store_true", help="leave out the peers, and print peak memory")
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # the peers' own
    X, truth, y = gaussian_classes(args.rows, args.features, args.spread)
    blank, times = np.isnan(y), []
    for racer in [fewlabel] if args.alone else [fewlabel, graphlearning_poisson, sklearn_label_spreading]:
        racer(X[:2000], y[:2000])  # imports and compilation are not part of the race
        start, cpu_start = time.perf_counter(), time.process_time()
        error = np.mean(racer(X, y)[blank] != truth[blank])
        times.append(time.perf_counter() - start)
        print(
            f"{racer.__name__:24} {times[-1]:7.2f} s ({times[-1] / times[0]:4.1f}×)"
            f"   CPU {time.process_time() - cpu_start:7.2f} s   error {error:.3%}"
        )
    if args.alone:
        print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
