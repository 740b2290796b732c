"""One timing for speed.py: `timed.py JOB TASK METHOD TABLE`. It uses documented names only, to run in any checkout."""

import json
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd

import ssl_core

POISSON = "GraphLearning's Poisson"
PEERS = {
    ("regression", "forest"): {"sklearn.ensemble.RandomForestRegressor": {"max_features": "log2", "n_jobs": -1}},
    ("regression", "svr"): {"sklearn.svm.SVR": {"kernel": "linear", "epsilon": 0.001}},
    ("classification", "self_training"): {"sklearn.semi_supervised.SelfTrainingClassifier": {"threshold": 0.8}},
    ("classification", "graph"): {
        "sklearn.semi_supervised.LabelSpreading": {"kernel": "knn", "n_neighbors": 10, "n_jobs": -1},
        **({POISSON: {}} if find_spec("graphlearning") else {}),
    },
}


def estimator(task: str, method: str, table: pd.DataFrame) -> None:
    cls = ssl_core.FewLabelRegressor if task == "regression" else ssl_core.FewLabelClassifier
    cls(method).fit(table.drop(columns="y"), table["y"])


def fill(task: str, method: str, table: pd.DataFrame) -> None:
    ssl_core.fill(table, target="y", task=task, method=method)


def peer(task: str, path: str, table: pd.DataFrame) -> None:
    """The same job as `estimator`: encode the table, learn, and answer every row."""
    from sklearn import compose, impute, linear_model, pipeline, preprocessing

    numbers = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    encoder = compose.make_column_transformer(
        (numbers, compose.make_column_selector(dtype_include="number")),
        remainder=preprocessing.OneHotEncoder(sparse_output=False),
    )
    X, given = encoder.fit_transform(table.drop(columns="y")), table["y"].notna().to_numpy()
    codes = pd.factorize(table["y"])[0]
    if path == POISSON:
        library = import_module("graphlearning")
        library.ssl.poisson(library.weightmatrix.knn(X, 10)).fit_predict(np.flatnonzero(given), codes[given])
        return
    model = resolve_name(path)(**next(peers[path] for peers in PEERS.values() if path in peers))
    if task == "regression":
        model.fit(X[given], table["y"][given]).predict(X[~given])
    elif hasattr(model, "estimator"):
        model.set_params(estimator=linear_model.LogisticRegression()).fit(X, codes).predict(X[~given])
    else:
        model.fit(X, codes)


def least_times(work: Callable[[], object]) -> dict[str, float]:
    """Of as many runs as start within a second, up to ten."""
    timings = []
    while sum(wall for wall, _ in timings) < 1 and len(timings) < 10:
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        timings.append((time.perf_counter() - wall, time.process_time() - cpu))
    return dict(zip(("seconds", "cpu_seconds"), np.min(timings, axis=0), strict=True))


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers' own
    job, task, method, file = sys.argv[1:]
    table = pd.read_parquet(file)
    if job == "row":
        model = ssl_core.load_model(next(Path(method).rglob("*.fewlabel")))
        print(json.dumps(least_times(partial(model.predict, table.drop(columns="y").tail(1)))))
    else:
        run = partial({"estimator": estimator, "fill": fill, "peer": peer}[job], task, method)
        few = table[table["y"].isin(table["y"].unique()[:4])] if task == "classification" else table
        run(pd.concat([few.dropna(subset="y").head(40), table.tail(160)]).iloc[:, -6:])  # loads the compiled kernels
        print(json.dumps(least_times(partial(run, table))))
