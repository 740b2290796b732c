"""Time the encoder on small, tall and wordy tables, each in a process of its own, with its peak memory.

python benchmarks/encoding.py
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

from ssl_core.preprocessing.encoding import fit_encoder


def numbers(n_rows: int, n_columns: int) -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, n_columns)), copy=False).add_prefix("x")


def mixed(n_rows: int) -> pd.DataFrame:
    levels = np.random.default_rng(0).choice(["north", "south", "east"], (3, n_rows))
    return numbers(n_rows, 17).assign(site=levels[0], lab=levels[1], shift=levels[2])


def documents(n_rows: int, n_words: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    words = np.array(
        ["".join(letters) for letters in rng.choice([*"abcdefghijklmnopqrstuvwxyz"], (200_000, 6))], object
    )
    return pd.DataFrame({"text": [" ".join(words[rng.zipf(1.2, n_words) % len(words)]) for _ in range(n_rows)]})


TABLES = {
    "1,000 rows, 20 numbers": partial(numbers, 1000, 20),
    "1,000 rows, 17 numbers and 3 categories": partial(mixed, 1000),
    "1,000 rows, 5,000 numbers": partial(numbers, 1000, 5000),
    "1,000,000 rows, 20 numbers": partial(numbers, 1_000_000, 20),
    "100,000 documents of 200 words": partial(documents, 100_000, 200),
}


def measure(name: str) -> str:
    table = TABLES[name]()
    fit_encoder(table.head(100), text="tfidf", dense=False)
    start = time.process_time()
    fit_encoder(table, text="tfidf", dense=False)
    taken, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{name:42} {1000 * taken:8.1f} ms of CPU  {peak:5.0f} MB at the peak, the table included"


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for line in pool.map(measure, TABLES):
            print(line)
