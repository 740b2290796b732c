"""Time one fit of the default classifier on a generated table, and give the process's peak memory.

python benchmarks/auto_classification_scale.py 300 30000            labelled and unlabelled rows
python benchmarks/auto_classification_scale.py 300 1000000
python benchmarks/auto_classification_scale.py 100000 10000
python benchmarks/auto_classification_scale.py 50 1000 --spectra --features 1000
"""

import argparse
import resource
import time

import numpy as np
from scipy.ndimage import gaussian_filter1d
from sklearn.datasets import make_classification

from ssl_core import FewLabelClassifier

MOST_ROWS_SCORED = 20_000


def spectra(n_rows: int, n_features: int) -> tuple[np.ndarray, np.ndarray]:
    """Mixtures of eight smooth components under noise. The class shifts the amounts of the faintest three."""
    rng, truth = np.random.default_rng(0), np.arange(n_rows) % 3
    components = gaussian_filter1d(rng.normal(size=(8, n_features)), n_features / 60)
    amounts = (rng.normal(size=(n_rows, 8)) + 2.5 * np.eye(8)[5 + truth]) * np.geomspace(10, 1, 8)
    return amounts @ components + 0.05 * rng.normal(size=(n_rows, n_features)), truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labeled", type=int)
    parser.add_argument("unlabeled", type=int)
    parser.add_argument("--features", type=int, default=20)
    parser.add_argument("--spectra", action="store_true")
    args = parser.parse_args()
    n_given, n_rows = args.labeled, args.labeled + args.unlabeled
    if args.spectra:
        X, truth = spectra(n_rows, args.features)
    else:
        X, truth = make_classification(n_rows, args.features, n_informative=8, n_classes=4, random_state=0)
    y = np.where(np.arange(n_rows) < n_given, truth, np.nan)
    FewLabelClassifier().fit(X[:500, :10], np.where(np.arange(500) < 50, truth[:500], np.nan))  # loads compiled code

    start, start_cpu = time.perf_counter(), time.process_time()
    model = FewLabelClassifier().fit(X, y)
    seconds, cpu = time.perf_counter() - start, time.process_time() - start_cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    scored = slice(n_given, n_given + MOST_ROWS_SCORED)
    twin = FewLabelClassifier().fit(X[:n_given], y[:n_given])
    print(
        f"{n_given:,} + {args.unlabeled:,} rows, {args.features} features: {seconds:.1f} s ({cpu:.1f} s of CPU), "
        f"{peak:.2f} GB, error {np.mean(model.transduction_[scored] != truth[scored]):.1%}, "
        f"twin {1 - twin.score(X[scored], truth[scored]):.1%}"
    )


if __name__ == "__main__":
    main()
