"""Time every method on each size of table, through the library (beside its peer) or through the command.

    uv run python benchmarks/methods.py library|command [--sizes small usual] [--methods mssra graph]

A library fit runs in a process of its own, after a tiny fit that loads the compiled kernels.
"""

import argparse
import multiprocessing
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier
from sklearn.svm import SVR
from workloads import SIZES, Usage, print_heading, print_row, scratch_project, time_command, workload

from ssl_core import FewLabelClassifier, FewLabelRegressor, registry

PEERS = {
    ("regression", "forest"): RandomForestRegressor(max_features="log2", n_jobs=-1),
    ("regression", "svr"): SVR(kernel="linear", epsilon=0.001),
    ("classification", "self_training"): SelfTrainingClassifier(LogisticRegression(), threshold=0.8),
    ("classification", "graph"): LabelSpreading("knn", n_neighbors=10, n_jobs=-1),
}


def fit_ours(task: str, method: str, table: pd.DataFrame) -> None:
    estimator = FewLabelRegressor if task == "regression" else FewLabelClassifier
    estimator(method).fit(table.drop(columns="y"), table["y"])


def fit_peer(task: str, method: str, table: pd.DataFrame) -> None:
    """The same job: encode the table, learn, and answer every row."""
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(sparse_output=False),
    )
    X, given = encoder.fit_transform(table.drop(columns="y")), table["y"].notna().to_numpy()
    if task == "regression":
        PEERS[task, method].fit(X[given], table["y"][given]).predict(X[~given])
    elif not hasattr(peer := PEERS[task, method].fit(X, pd.factorize(table["y"])[0]), "label_distributions_"):
        peer.predict(X[~given])


def measure(fit: Any, task: str, method: str, size: str) -> Usage:
    warnings.simplefilter("ignore")
    fit(task, method, workload(task, 40, 200, 5)[0])
    table, timings = workload(task, *SIZES[size])[0], []
    while sum(timings) < 1 and len(timings) < 3:
        started = time.perf_counter()
        fit(task, method, table)
        timings.append(time.perf_counter() - started)
    return Usage(np.median(timings), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20)


def in_new_process(*arguments: Any) -> Usage:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def time_library(methods: list[tuple[str, str]], sizes: list[str]) -> None:
    for task, method in methods:
        print_row(task, f"`{method}`", *(in_new_process(fit_ours, task, method, size) for size in sizes))
        if (task, method) in PEERS:
            name = f"scikit-learn's `{type(PEERS[task, method]).__name__}`"
            print_row("", name, *(in_new_process(fit_peer, task, method, size) for size in sizes))


def time_commands(methods: list[tuple[str, str]], sizes: list[str]) -> None:
    with scratch_project():
        for task in dict(methods):
            for size in sizes:
                workload(task, *SIZES[size])[0].to_csv(f"{task}-{size}.csv", index=False)
        for task, method in methods:
            flags = ["--target", "y", "--method", method, "--out", "out"]
            print_row(task, f"`{method}`", *(time_command("run", f"{task}-{size}.csv", *flags) for size in sizes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("interface", choices=["library", "command"])
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--methods", nargs="+")
    parser.add_argument("--tasks", nargs="+", choices=registry.METHODS, default=list(registry.METHODS))
    args = parser.parse_args()
    every = [(task, name) for task in args.tasks for name in registry.METHODS[task]]
    chosen = [(task, name) for task, name in every if not args.methods or name in args.methods]
    print_heading("Task", "Method", *args.sizes)
    (time_library if args.interface == "library" else time_commands)(chosen, args.sizes)
