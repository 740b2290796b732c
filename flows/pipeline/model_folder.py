"""Write and read `model/`: an MLflow model that takes raw rows."""

import re
import stat
import tempfile
import warnings
from collections.abc import Collection
from importlib.metadata import requires, version
from pathlib import Path

import pandas as pd
lazy import mlflow.pyfunc
lazy from mlflow.models import ModelSignature, infer_signature
lazy from mlflow.types.schema import AnyType, ColSpec, Schema

import ssl_core
from ssl_core.errors import InputError
from ssl_core.persistence.archive import load_model, save_model
from ssl_core.persistence.trust import trusted_modules
from ssl_core.serving import ServedModel

MODEL_FILE = "model.fewlabel"
IN_FOLDER = f"data/{MODEL_FILE}"
ONLY_FOR_FLOWS = {"filelock", "prefect", "psutil", "typer"}


def write_model_folder(folder: Path, model: ServedModel, answers: pd.DataFrame, has_encoder: bool) -> None:
    """The folder carries a copy of `ssl_core`, because no registry has fewlabel for pip to fetch."""
    # With a fixed type, MLflow refuses whole numbers where it saw decimals, and blanks where it saw whole numbers.
    inputs = Schema([ColSpec(AnyType(), name) for name in model.required])
    ours = {re.split(r"[^\w-]", line)[0] for line in requires("fewlabel") or [] if "extra ==" not in line}
    needed = [*sorted(ours - ONLY_FOR_FLOWS), *["sentence-transformers"] * has_encoder]
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        # MLflow asks for an input example, which would put the user's rows in the model.
        warnings.filterwarnings("ignore", ".*(input example|integer column|codecs.open)")
        save_model(model, file := Path(scratch, MODEL_FILE))
        mlflow.pyfunc.save_model(
            folder,
            loader_module=ServedModel.__module__,
            data_path=file,
            code_paths=list(ssl_core.__path__),
            signature=ModelSignature(inputs, infer_signature(answers).inputs),
            pip_requirements=[f"{name}=={version(name)}" for name in needed],
        )
    for path in folder.rglob("*"):  # the copy of a read-only install could never be replaced
        path.chmod(path.stat().st_mode | stat.S_IWUSR)


def read_model_file(file: Path, trust: Collection[str] = ()) -> ServedModel:
    """Reads the arrays only. The folder's code and its MLmodel file play no part."""
    model = load_model(file, [*trust, *trusted_modules()])
    if not isinstance(model, ServedModel):
        raise InputError(f"{file} is not the model of a run. Give the `model` folder that a run wrote.")
    return model
