"""Time a regression method on a usual table, a wide one, very many unlabelled rows, and very many labels.

    uv run python benchmarks/regression_scale.py [--method auto]

Each size runs in a process of its own, after a small fit that loads the compiled kernels. The peak memory is
the whole process's, with the table in it.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from sklearn.datasets import make_friedman1

from ssl_core import FewLabelRegressor

SIZES = ["300,30000,20", "50,1000,1000", "1000,1000000,20", "50000,100000,20"]


def measure(method: str, n_labeled: int, n_unlabeled: int, n_features: int) -> str:
    X, truth = make_friedman1(n_labeled + n_unlabeled, n_features, noise=1.0, random_state=0)
    y = np.where(np.arange(len(truth)) < n_labeled, truth, np.nan)
    FewLabelRegressor(method).fit(X[n_labeled - 40 : n_labeled + 40, :5], y[n_labeled - 40 : n_labeled + 40])
    wall, cpu = time.perf_counter(), time.process_time()
    filled = FewLabelRegressor(method).fit(X, y).transduction_
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    rmse = np.sqrt(np.mean((filled - truth)[n_labeled:] ** 2))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return f"{n_labeled:>8}{n_unlabeled:>12}{n_features:>10}{wall:>9.2f}{cpu:>9.2f}{peak:>9.2f}{rmse:>8.3f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="*", default=SIZES, help="each as labels,unlabelled,features")
    parser.add_argument("--method", default="mssra")
    args = parser.parse_args()
    print("  labels  unlabelled  features  seconds      CPU  peak GB    RMSE")
    for size in args.sizes:
        with ProcessPoolExecutor(1) as pool:
            print(pool.submit(measure, args.method, *map(int, size.split(","))).result(), flush=True)
