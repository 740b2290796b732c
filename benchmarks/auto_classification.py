"""The error of the default classifier and its labels-only twin, beside scikit-learn's and CatBoost's.

    python benchmarks/auto_classification.py [--folder FOLDER] [--only a,b] [--catboost]

The peers get standardised features and their default settings, with 10 neighbours for label spreading.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, cases
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

from ssl_core import FewLabelClassifier

LOWEST_ERROR = 0.005


def errors(case: Case, with_catboost: bool) -> dict[str, float]:
    """Each model's error on U."""
    X, codes = scale(pd.get_dummies(case.X, dtype=float)), pd.factorize(case.y)[0]
    given, hidden, seen = case.role == "L", case.role == "U", case.role != "T"
    supervised = {
        "logistic": LogisticRegression(),
        "forest": RandomForestClassifier(random_state=0),
    }
    if with_catboost:
        from catboost import CatBoostClassifier

        supervised["catboost"] = CatBoostClassifier(verbose=0, allow_writing_files=False, thread_count=1)
    semi_supervised = {
        "self-training": SelfTrainingClassifier(LogisticRegression()),
        "label spreading": LabelSpreading("knn", n_neighbors=10),
    }
    fitted = {name: model.fit(X[given], codes[given]) for name, model in supervised.items()}
    fitted |= {name: model.fit(X[seen], np.where(given, codes, -1)[seen]) for name, model in semi_supervised.items()}
    ours = {name: FewLabelClassifier().fit(*case.training(roles)) for name, roles in (("auto", "LU"), ("twin", "L"))}
    return {name: 1 - model.score(case.X[hidden], case.y[hidden]) for name, model in ours.items()} | {
        name: float(np.mean(model.predict(X[hidden]).ravel() != codes[hidden])) for name, model in fitted.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--only", default="", help="comma-separated table names")
    parser.add_argument("--catboost", action="store_true", help="slow, and needs: uv pip install catboost")
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # the peers'
    chosen = cases("classification", args.folder, set(args.only.split(",")) - {""})
    table = (
        pd.DataFrame([{"table": case.name, **errors(case, args.catboost)} for case in chosen]).groupby("table").mean()
    )
    table["best in hindsight"] = table.drop(columns=["auto", "twin"]).min(axis=1)
    print(table.round(3).to_string())
    logs = np.log(table.clip(lower=LOWEST_ERROR))
    ratios = {f"{name} / rival": np.exp(logs[name].mean() - logs.mean()) for name in ("auto", "twin")}
    ratios["auto's worst table"] = np.exp(logs.rsub(logs["auto"], axis=0).max())
    print(pd.DataFrame(ratios).round(3).to_string())


if __name__ == "__main__":
    main()
