"""`auto` beside the strongest peers, its labels-only twin, and its own claim.

    python benchmarks/packaged_tables.py tables
    python benchmarks/auto.py regression tables/unseen --peers    # with catboost, which may need an older Python
    python benchmarks/auto.py regression tables/unseen

`--peers` records the peers' errors in `FOLDER/SUITE.csv`, and needs no fewlabel. A measurement is scored by RMSE on
the test rows, and a class by the error rate on the unlabelled rows. Each column is `auto`'s error over another's, but
for `claimed`, which is its held-out error over the true one.
"""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, cases, command_line
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import scale

LOWEST_ERROR_RATE = 0.005  # keeps one perfect score from deciding a geometric mean
MOST_LENGTH_SCALES = 60


def error(truth: np.ndarray, answers: np.ndarray, classes: bool) -> float:
    return float(np.mean(answers != truth) if classes else np.sqrt(np.mean((answers - truth) ** 2)))


def peers(suite: str, case: Case, asked: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Each peer's answers, from the labelled rows alone."""
    given, numbers = case.role == "L", pd.get_dummies(case.X, dtype=float)
    X, y = numbers.fillna(numbers.median()).to_numpy(float), case.y[given]
    if suite == "spectra":
        forms = [X, scale(X, axis=1)]
        forms += [savgol_filter(form, 11, 2, deriv=order, axis=1) for form in forms for order in (1, 2)]
        grid, folds = {"n_components": range(1, 21)}, KFold(5, shuffle=True, random_state=0)
        searches = [
            GridSearchCV(PLSRegression(scale=False), grid, scoring="neg_mean_squared_error", cv=folds) for _ in forms
        ]
        best = np.argmax([search.fit(form[given], y).best_score_ for search, form in zip(searches, forms, strict=True)])
        yield "tuned PLS", searches[best].predict(forms[best][asked]).ravel()
        return
    from catboost import CatBoostClassifier, CatBoostRegressor

    X, n_features, quiet = scale(X), X.shape[1], {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    if suite == "classification":
        models = {
            "CatBoost": CatBoostClassifier(**quiet),
            "forest": RandomForestClassifier(random_state=0),
            "logistic": LogisticRegression(max_iter=1000),
        }
    else:
        lengths = np.full(n_features if n_features <= MOST_LENGTH_SCALES else 1, n_features**0.5)
        models = {
            "CatBoost": CatBoostRegressor(**quiet),
            "forest": RandomForestRegressor(random_state=0),
            "process": GaussianProcessRegressor(1.0 * Matern(lengths, nu=2.5) + WhiteKernel(0.1), normalize_y=True),
        }
    yield from ((name, model.fit(X[given], y).predict(X[asked]).ravel()) for name, model in models.items())


def ours(case: Case, asked: np.ndarray, classes: bool) -> dict[str, float]:
    from ssl_core import FewLabelClassifier, FewLabelRegressor
    from ssl_core.loop import drive

    estimator = FewLabelClassifier if classes else FewLabelRegressor
    model, started = estimator(), time.process_time()
    problem = model.make_problem(*case.training())
    state = drive(problem.method, problem.geometry, problem.start())
    model.finalize(problem, state)
    seconds, held_out = time.process_time() - started, problem.method.held_out(problem.geometry, state)
    labels = state.labels[state.given][np.concatenate([fold.held_out for fold in held_out.folds])]
    X, truth = case.X[asked], case.y[asked].to_numpy()
    return {
        "auto": error(truth, model.predict(X), classes),
        "twin": error(truth, estimator().fit(*case.training("L")).predict(X), classes),
        "claimed": error(labels, held_out.answers.argmax(axis=1) if classes else held_out.answers, classes),
        "CPU seconds": seconds,
    }


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("suite", choices=["regression", "classification", "spectra"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--only", nargs="+", default=(), metavar="TABLE")
    parser.add_argument("--splits", type=int, default=3)
    args = parser.parse_args()
    classes, record, rows = args.suite == "classification", args.folder / f"{args.suite}.csv", []
    for case in cases(args.suite, args.folder, args.only, args.splits):
        asked = case.role == ("U" if classes else "T")
        if args.peers:
            truth = case.y[asked].to_numpy()
            errors = {name: error(truth, answers, classes) for name, answers in peers(args.suite, case, asked)}
        else:
            errors = ours(case, asked, classes)
        rows.append({"table": case.name, "split": case.split, **errors})
    results = pd.DataFrame(rows).set_index(["table", "split"])
    if args.peers:
        results.to_csv(record)
        return

    theirs = pd.read_csv(record, index_col=["table", "split"]) if record.exists() else results[[]]
    means = results.join(theirs).groupby("table").mean().clip(lower=LOWEST_ERROR_RATE * classes)
    means["best peer"] = means[theirs.columns].min(axis=1)
    ratios = means[[*theirs.columns, "best peer", "twin"]].rdiv(means["auto"], axis=0)
    ratios = ratios.assign(claimed=means["claimed"] / means["auto"]).join(means["CPU seconds"])
    summary = pd.DataFrame({"geometric mean": np.exp(np.log(ratios).mean()), "worst": ratios.max()})
    print(pd.concat([ratios, summary.T]).round(3).to_string())


if __name__ == "__main__":
    main()
