"""The test RMSE of `auto` for regression, as a ratio to its labels-only twin's and to other methods'.

    uv run python benchmarks/regression_accuracy.py [FOLDER] [--rivals twin mssra]

`FOLDER` is laid out as `harness.py` describes. scikit-learn's models see the labelled rows, encoded as ours are.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, cases
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ssl_core import FewLabelRegressor
from ssl_core.preprocessing.encoding import fit_encoder

RIVALS = ["twin", "mssra", "sklearn_forest", "sklearn_gaussian_process"]
MOST_LENGTH_SCALES = 30
"""With more features, scikit-learn's process gets one length scale for all: one for each takes it minutes."""


def predict(name: str, case: Case) -> np.ndarray:
    test = case.X[case.role == "T"]
    if not name.startswith("sklearn"):
        method, roles = ("auto", "L") if name == "twin" else (name, "LU")
        return FewLabelRegressor(method).fit(*case.training(roles)).predict(test)
    rows, y = case.training("L")
    encoder, X = fit_encoder(rows)
    peer = RandomForestRegressor(random_state=0)
    if name == "sklearn_gaussian_process":
        lengths = np.full(X.shape[1] if X.shape[1] <= MOST_LENGTH_SCALES else 1, np.sqrt(X.shape[1]))
        kernel = 1.0 * Matern(lengths, nu=2.5) + WhiteKernel(0.1)
        peer = make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return peer.fit(X, y).predict(encoder.transform(test))


def rmse(name: str, case: Case) -> float:
    return float(np.sqrt(np.mean((predict(name, case) - case.y[case.role == "T"]) ** 2)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--rivals", nargs="+", default=RIVALS, help="these, or other regression methods")
    args = parser.parse_args()
    rows = [
        {"table": case.name} | {name: rmse(name, case) for name in ["auto", *args.rivals]}
        for case in cases("regression", args.folder)
    ]
    errors = pd.DataFrame(rows).groupby("table").mean()
    ratios = errors[args.rivals].rdiv(errors["auto"], axis=0)
    summary = pd.DataFrame({"geometric mean": np.exp(np.log(ratios).mean()), "worst": ratios.max()}).T
    print(pd.concat([ratios, summary]).round(3).to_string())
