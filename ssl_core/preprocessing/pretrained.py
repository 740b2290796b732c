"""Embed texts with a sentence-transformers model. Each distinct text is encoded once, and kept on disk."""

import hashlib
import os
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from itertools import batched
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
lazy import huggingface_hub
lazy import sentence_transformers
lazy import transformers

from ssl_core.errors import InputError
from ssl_core.persistence.tags import stored
from ssl_core.utils.arrays import Array
from ssl_core.utils.progress import status_line

SUGGESTED = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS_PER_COMMIT = 512


@stored("pretrained")
@dataclass(frozen=True)
class Pretrained:
    """A saved model names its encoder, and does not hold it.

    Attributes
    ----------
    name : on the Hugging Face hub, or a folder's absolute path.
    revision : the hub's commit, or a digest of the folder's files.
    """

    name: str
    revision: str
    n_dimensions: int

    @classmethod
    def fit(cls, name: str, texts: list[str]) -> tuple[Self, Array]:
        """The encoder as it is today, and the texts encoded with it."""
        _require_the_extra()
        if (folder := Path(name).expanduser()).is_dir():
            name, revision = str(folder.resolve()), _digest(folder)
        else:
            revision = _commit(name)
        vectors = _embed(name, revision, texts, None)
        return cls(name, revision, vectors.shape[1]), vectors

    def encode(self, texts: list[str]) -> Array:
        """Rows of length 1, or of zeros for an empty text."""
        return _embed(self.name, self.revision, texts, self.n_dimensions)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fewlabel" / "embeddings"


def _embed(name: str, revision: str, texts: list[str], n_dimensions: int | None) -> Array:
    codes, distinct = pd.factorize(np.array([text or None for text in texts], dtype=object))
    if not len(distinct):
        return np.zeros((len(texts), n_dimensions or 0))
    by_key = {hashlib.sha256(text.encode()).digest(): text for text in distinct}
    with closing(_open_cache(revision)) as cache, status_line() as show:

        def read(key: bytes) -> tuple[bytes] | None:
            return cache.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone()

        # Texts of like length need less padding.
        new = sorted((key for key in by_key if read(key) is None), key=lambda key: len(by_key[key]))
        for number, keys in enumerate(batched(new, TEXTS_PER_COMMIT, strict=False)):
            show(f"Encoding texts: {number * TEXTS_PER_COMMIT:,} of {len(new):,}")
            found = _load(name, revision).encode([by_key[key] for key in keys], normalize_embeddings=True)
            with cache:  # rounding depends on the batch, so the first writer's vector stands
                rows = zip(keys, map(bytes, found.astype("<f4"), strict=True), strict=True)
                cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        vectors = np.frombuffer(b"".join(read(key)[0] for key in by_key), "<f4").reshape(len(by_key), -1)  # type: ignore[index]
    return np.vstack([vectors, np.zeros(vectors.shape[1])])[codes]


def _open_cache(revision: str) -> sqlite3.Connection:
    """One file for each revision. Where none can be written, the vectors last for this call alone."""
    schema = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
    try:
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        path = cache_folder() / f"{hashlib.sha256(revision.encode()).hexdigest()[:32]}.sqlite"
        cache = sqlite3.connect(path, timeout=60)
        try:
            cache.executescript(f"{schema}; PRAGMA user_version = 1")  # the second fails if it is read-only
        except sqlite3.Error:
            cache.close()
            raise
    except OSError, sqlite3.Error:
        cache = sqlite3.connect(":memory:")
        cache.execute(schema)
    return cache


def _require_the_extra() -> None:
    if find_spec("sentence_transformers") is None:
        raise InputError("A pretrained encoder needs the text extra. In fewlabel's folder: pip install '.[text]'")


@lru_cache
def _commit(name: str) -> str:
    try:
        return Path(huggingface_hub.hf_hub_download(name, "config.json")).parent.name
    except (OSError, ValueError) as error:
        raise InputError(
            f"The encoder {name!r} is neither a folder nor a model that the Hugging Face hub serves "
            f"({type(error).__name__}). Give its full name, such as {SUGGESTED}."
        ) from error


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("[!.]*")):
        if path.is_file() and path.suffix in (".json", ".txt", ".model", ".safetensors", ".bin"):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


@lru_cache(maxsize=1)
def _load(name: str, revision: str) -> sentence_transformers.SentenceTransformer:
    _require_the_extra()
    is_folder = Path(name).is_absolute()
    if is_folder and not (Path(name).is_dir() and _digest(Path(name)) == revision):
        raise InputError(f"The model was trained with the encoder in {name}, which is gone or has changed. Restore it.")
    transformers.logging.disable_progress_bar()
    try:
        return sentence_transformers.SentenceTransformer(
            name, revision=None if is_folder else revision, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load the encoder {name!r}, or not without running its own code: {error}") from error
