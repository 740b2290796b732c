"""The two-view methods on numeric views, and on views that stop being independent.

    python benchmarks/two_views.py digits [--method co_em_svm]      needs: uv pip install --no-deps mvlearn
    python benchmarks/two_views.py independence [--plot docs/images/view-independence.png]

A generated document has two texts. Each has a few words that tell its class, and many that tell a topic, which is
drawn anew for each text and says nothing of the class. So the views start out independent, given the class. Moving
words between the views puts both topics in both. The table itself, which the SVM and S3VM see whole, never changes.
"""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from harness import command_line
from matplotlib.figure import Figure
from packaged_tables import multiple_features, roles
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC

from ssl_core import FewLabelClassifier, registry

N_DOCUMENTS, N_LABELS, N_WORDS, N_TOPICS, TEXT_LENGTH = 1500, 12, 600, 2, 150
CLASS_SHARE, TOPIC_SHARE = 0.11, 0.2
FAMILIES = ("fou", "fac", "kar", "pix", "zer")
MOVED = (0.0, 0.05, 0.1, 0.2, 0.35, 0.5)
TWO_VIEW_METHODS = {"co-training": "co_training", "co-EM naive Bayes": "co_em_nb", "Co-EM SVM": "co_em_svm"}


def documents(rng: np.random.Generator) -> tuple[sparse.csr_array, np.ndarray]:
    """The word counts of both texts side by side, and the classes."""
    classes = np.arange(N_DOCUMENTS) % 2

    def text() -> np.ndarray:
        by_class, by_topic = (rng.dirichlet(np.full(N_WORDS, 0.2), size) for size in (2, N_TOPICS))
        topics = rng.integers(N_TOPICS, size=N_DOCUMENTS)
        common = (1 - CLASS_SHARE - TOPIC_SHARE) / N_WORDS
        return rng.multinomial(TEXT_LENGTH, CLASS_SHARE * by_class[classes] + TOPIC_SHARE * by_topic[topics] + common)

    return sparse.csr_array(np.hstack([text(), text()]), dtype=float), classes


def repeat(seed: int) -> list[dict[str, float]]:
    """Each method's error on U, for each share moved."""
    rng = np.random.default_rng(seed)
    counts, truth = documents(rng)
    X = sparse.csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts))
    y = np.where(np.arange(N_DOCUMENTS) < N_LABELS, truth, np.nan)

    def error(name: str, **settings: object) -> float:
        method = registry.method_class("classification", name)(**settings)
        method.fit(counts if method.text_encoding == "counts" else X, y)
        return float(np.mean(method.transduction_[N_LABELS:] != truth[N_LABELS:]))

    svm = LinearSVC(random_state=0).fit(X[:N_LABELS], truth[:N_LABELS])
    whole = {"SVM": 1 - svm.score(X[N_LABELS:], truth[N_LABELS:]), "S3VM": error("s3vm")}
    turn, rows = rng.random(2 * N_WORDS), []
    for moved in MOVED:
        second = (np.arange(2 * N_WORDS) >= N_WORDS) ^ (turn < moved)
        views = [np.flatnonzero(half).tolist() for half in (~second, second)]
        errors = {title: error(name, views=views) for title, name in TWO_VIEW_METHODS.items()}
        rows.append({"moved": moved, **whole, **errors})
    return rows


def plot(results: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, errors in results.set_index("moved").items():
        by_share = (100 * errors).groupby(level=0)
        mean, spread = by_share.mean(), by_share.sem()
        style = "o-" if name in TWO_VIEW_METHODS else "--"
        (line,) = axes.plot(100 * mean.index, mean, style, label=name)
        axes.fill_between(100 * mean.index, mean - spread, mean + spread, color=line.get_color(), alpha=0.12, lw=0)
    axes.set(xlabel="Words moved to the other view (%)", ylabel="Error on the unlabelled rows (%)", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=5, frameon=False, fontsize=9)
    figure.savefig(path, dpi=130)


def digits(method: str, n_splits: int) -> None:
    """Each pair of feature families of the UCI Multiple Features digits, with 5 labels a class."""
    families, rows = {family: multiple_features(family) for family in FAMILIES}, []
    for first, second in combinations(FAMILIES, 2):
        X, y = pd.concat([families[first][0], families[second][0]], axis=1), families[first][1]
        for seed in range(n_splits):
            given = roles(y, 50, seed) == "L"
            model = FewLabelClassifier(method, views=[[f"{first}_*"], [f"{second}_*"]])
            error = np.mean(model.fit(X, y.where(given)).transduction_[~given] != y[~given])
            twin = 1 - model.fit(X[given], y[given]).score(X[~given], y[~given])
            rows.append({"views": f"{first} + {second}", "error": error, "twin": twin})
    table = pd.DataFrame(rows).groupby("views", sort=False).mean()
    print(table.assign(ratio=table["error"] / table["twin"]).round(3).to_string())


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("study", choices=["digits", "independence"])
    parser.add_argument("--method", default="co_em_svm")
    parser.add_argument("--repeats", type=int, help="3 splits of the digits, or 20 generated tables")
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    if args.study == "digits":
        digits(args.method, args.repeats or 3)
        return
    results = pd.DataFrame([row for seed in range(args.repeats or 20) for row in repeat(seed)])
    print(results.groupby("moved").mean().round(3).to_string())
    if args.plot:
        plot(results, args.plot)


if __name__ == "__main__":
    main()
