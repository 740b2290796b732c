"""Test RMSE of the `graph` and `coreg` regressors, as a ratio to 3 nearest neighbours on labels only.

    python benchmarks/neighbor_regressors.py [FOLDER]

`FOLDER` is laid out as `tables.py` describes. The last lines time each on 300 labelled and 30,000 unlabelled rows.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.metrics import root_mean_squared_error
from tables import Case, cases

from ssl_core import FewLabelRegressor

FITS = {  # the method, and the rows that it sees
    "graph": ("graph", "LU"),
    "graph, labels only": ("graph", "L"),
    "coreg": ("coreg", "LU"),
    "3 neighbours": ("coreg", "L"),
}


def error(case: Case, method: str, roles: str) -> float:
    test = case.role == "T"
    return root_mean_squared_error(
        case.y[test], FewLabelRegressor(method).fit(*case.training(roles)).predict(case.X[test])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    rows = [
        {"table": case.name} | {name: error(case, *fit) for name, fit in FITS.items()}
        for case in cases("regression", parser.parse_args().folder)
    ]
    errors = pd.DataFrame(rows).groupby("table").mean()
    ratios = errors.drop(columns="3 neighbours").div(errors["3 neighbours"], axis=0)
    ratios.loc["geometric mean"] = np.exp(np.log(ratios).mean())
    print(ratios.round(2).to_string())

    X, y = make_friedman1(30_300, 20, random_state=0)
    y[300:] = np.nan
    for method in ("graph", "coreg"):
        start = time.perf_counter()
        FewLabelRegressor(method).fit(X, y)
        print(f"{method}: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
