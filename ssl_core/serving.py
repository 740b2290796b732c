"""What a model folder holds. MLflow loads it through `_load_pyfunc`, and `fewlabel predict` through `load_model`."""

import os
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ssl_core.evaluation.predictor import Predictor
from ssl_core.persistence.archive import load_model
from ssl_core.persistence.tags import stored


@stored("served_model")
@dataclass(frozen=True)
class ServedModel:
    """A predictor, and the markers that meant a missing value in the table that it was trained on."""

    predictor: Predictor
    missing: tuple[str, ...]

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """For each raw row, `prediction`, and then `lower` and `upper` or `confidence`."""
        if self.missing:
            numbers = pd.to_numeric(pd.Series(self.missing), errors="coerce").dropna()
            model_input = model_input.mask(model_input.isin([*self.missing, *numbers]))
        return self.predictor.answer(model_input)


def trusted_modules() -> list[str]:
    """Those in `FEWLABEL_TRUST`, which only the person who starts the process can set."""
    return os.environ.get("FEWLABEL_TRUST", "").replace(",", " ").split()


def _load_pyfunc(path: str) -> ServedModel:
    return load_model(path, trusted_modules())
