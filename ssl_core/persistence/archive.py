"""Save models and checkpoints as JSON and plain arrays in a zip file. Loading never runs code that a file names.

Our own types are stored by their tags, with their fields. A user's estimator is stored with skops, and is loaded
only if all of its types come from scikit-learn or from a module that the caller trusts.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Collection, Mapping
from compression.zstd import ZstdError
from importlib import import_module
from os import PathLike
from typing import IO, Any

import numpy as np
from scipy import sparse
lazy import skops.io

from ssl_core.errors import DamagedFileError, InputError
from ssl_core.persistence.tags import build, fields_of, tag_of
from ssl_core.persistence.trust import ALWAYS_TRUSTED, is_within, look_in_working_folder
lazy from ssl_core.persistence.format1 import migrate

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
INERT_TYPES = frozenset({"numpy.dtype", "builtins.object"})
UNREADABLE = (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, KeyError, NotImplementedError, TypeError, ValueError)

type File = str | PathLike[str] | IO[bytes]


def save_model(model: Any, file: File) -> None:
    """Write a fitted estimator, or any other value of this package, to a path or a binary file."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_ZSTANDARD) as archive:
        value = _Writer(archive).write(model)
        with archive.open(MANIFEST, "w") as entry:
            entry.write(json.dumps({"format": FORMAT_VERSION, "value": value}).encode())


def load_model(file: File, trust: Collection[str] = ()) -> Any:
    """Read what `save_model` wrote. `trust` names further modules whose estimators it may hold."""
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT_VERSION:
                raise InputError(f"This file has format {manifest['format']}, from a newer fewlabel. Upgrade to it.")
            return _Reader(archive, trust).read(manifest["value"])
    except InputError:
        raise
    except UNREADABLE as error:
        raise DamagedFileError(f"This is not a fewlabel file, or it is damaged ({error}).") from error


def check_storable(model: Any) -> None:
    """Refuse a model that could be fitted but not saved, or saved but never loaded."""
    file = io.BytesIO()
    try:
        save_model(model, file)
        with zipfile.ZipFile(file) as archive:
            for data in (archive.read(name) for name in archive.namelist() if name.endswith(".skops")):
                skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))  # we have just written it
    except Exception as error:
        raise InputError(f"skops cannot save this estimator ({error}). Choose another.") from error


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive

    def write(self, value: Any) -> Any:
        match value:
            case np.generic():
                return {"scalar": self.write(np.asarray(value))}
            case None | bool() | int() | float() | str():
                return value
            case list():
                return [self.write(item) for item in value]
            case tuple() | range():
                return {"tuple": self.write(list(value))}
            case Mapping():
                return {"mapping": [self.write([key, item]) for key, item in value.items()]}
            case np.ndarray() if value.dtype == object:
                return {"objects": self.write(value.ravel().tolist()), "shape": value.shape}
            case np.ndarray():
                with self._new_entry(".npy") as entry:
                    np.save(entry, value, allow_pickle=False)
                return {"array": self.archive.namelist()[-1]}
            case sparse.csr_array() | sparse.csr_matrix():
                return {"csr": self.write([value.data, value.indices, value.indptr]), "shape": value.shape}
        if tag := tag_of(type(value)):
            return {"type": tag, "fields": {name: self.write(item) for name, item in fields_of(value).items()}}
        with self._new_entry(".skops") as entry:
            entry.write(skops.io.dumps(value))
        return {"skops": self.archive.namelist()[-1]}

    def _new_entry(self, suffix: str) -> IO[bytes]:
        # Unlike `writestr`, `open` stamps no date, so equal values give equal bytes.
        return self.archive.open(f"{len(self.archive.filelist)}{suffix}", "w", force_zip64=True)


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, trust: Collection[str]) -> None:
        self.archive = archive
        self.trust = trust

    def read(self, node: Any) -> Any:
        match node:
            case list():
                return [self.read(item) for item in node]
            case {"scalar": array}:
                return self.read(array)[()]
            case {"tuple": items}:
                return tuple(self.read(items))
            case {"mapping": pairs}:
                return dict(self.read(pairs))
            case {"objects": items, "shape": shape}:
                return np.fromiter(self.read(items), dtype=object).reshape(shape)
            case {"array": name}:
                return np.load(io.BytesIO(self.archive.read(name)), allow_pickle=False)
            case {"csr": parts, "shape": shape}:
                return sparse.csr_array(tuple(self.read(parts)), shape=tuple(shape))
            case {"type": tag, "fields": fields}:
                return build(tag, {name: self.read(item) for name, item in fields.items()})
            case {"class": path, "fields": fields}:
                return migrate(path, {name: self.read(item) for name, item in fields.items()})
            case {"skops": name}:
                return self._read_estimator(self.archive.read(name))
            case dict():
                raise ValueError(f"unknown entry {list(node)}")
        return node

    def _read_estimator(self, data: bytes) -> Any:
        names = skops.io.get_untrusted_types(data=data)
        if refused := [name for name in names if not self._trusts(name)]:
            flags = " ".join(sorted({f"--trust {name.partition('.')[0]}" for name in refused}))
            raise InputError(
                f"The model holds {', '.join(refused)}, and loading that could run any code. "
                f"If you trust the file's maker, add {flags}."
            )
        for module in self.trust:
            look_in_working_folder(module)
        return skops.io.loads(data, trusted=names)

    def _trusts(self, name: str) -> bool:
        if name in INERT_TYPES or is_within(name, self.trust):
            return True
        # A trusted module also holds whatever it imports, so ask where the thing itself was defined.
        found = _find(name, ALWAYS_TRUSTED)
        return isinstance(found, type) and is_within(found.__module__, ALWAYS_TRUSTED)


def _find(name: str, packages: Collection[str]) -> Any:
    """The object of this dotted name, or None. Nothing outside `packages` is imported."""
    module, _, attribute = name.rpartition(".")
    if not is_within(module, packages):
        return None
    try:
        return getattr(import_module(module), attribute, None)
    except ImportError:
        return None
