"""Generated documents with two texts, which are independent given the class."""

import numpy as np
import pandas as pd

LATIN = np.array([f"word{number}" for number in range(300)])
CHINESE = np.array([chr(0x4E00 + 2 * number) + chr(0x4E01 + 2 * number) for number in range(300)])


def documents(n_rows=400, n_classes=2, labels_per_class=3, words=LATIN, space=" "):
    """The table, the truth, and the target with only its first rows given."""
    rng = np.random.default_rng(0)
    truth = np.arange(n_rows) % n_classes

    def texts():
        frequencies = 0.3 * rng.dirichlet(np.full(len(words), 0.3), n_classes) + 0.7 / len(words)
        return [space.join(rng.choice(words, 30, p=frequencies[code])) for code in truth]

    table = pd.DataFrame({"page": texts(), "links": texts()})
    return table, truth, np.where(np.arange(n_rows) < labels_per_class * n_classes, truth, np.nan)
