"""Semi-supervised learning on tables, as scikit-learn estimators.

Names load on first use, so that reading a table does not wait for scikit-learn or numba.
"""

from typing import Any

from ssl_core import registry
from ssl_core.errors import InputError

_PUBLIC = {
    path.rpartition(".")[2]: path
    for path in [
        "front_doors.FewLabelRegressor",
        "front_doors.FewLabelClassifier",
        "tables.reading.read_table",
        "evaluation.folds.LabeledKFold",
        "evaluation.scores.labeled_scorer",
        "storage.save_model",
        "storage.load_model",
        *(path for methods in registry.METHODS.values() for path in methods.values()),
    ]
}
__all__ = ["InputError"]
__all__ += sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return registry.load(_PUBLIC[name])


def __dir__() -> list[str]:
    return __all__
