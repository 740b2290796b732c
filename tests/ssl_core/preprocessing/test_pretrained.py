"""With the real model, which is downloaded on the first run."""

import json
import re
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ssl_core import FewLabelClassifier, load_model, save_model
from ssl_core.errors import InputError
from ssl_core.preprocessing import pretrained
from ssl_core.preprocessing.pretrained import SUGGESTED, Pretrained

THINGS = {"animal": "dog cat horse rabbit sheep tiger", "vehicle": "car truck bus train van tractor"}
TABLE = pd.DataFrame(
    [(f"{start} {word}", kind) for kind in THINGS for word in THINGS[kind].split() for start in ("I saw a", "my old")],
    columns=["text", "kind"],
)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "cache_folder", lambda: tmp_path / "cache")


@pytest.mark.skipif(find_spec("sentence_transformers") is None, reason="needs the text extra")
def test_the_real_encoder(tmp_path, monkeypatch):
    """One test, so that one process pays for importing PyTorch."""
    y = TABLE["kind"].where(TABLE.index % 12 < 6)
    model = FewLabelClassifier(encoder=SUGGESTED).fit(TABLE[["text"]], y)
    assert model.transduction_.tolist() == TABLE["kind"].tolist()
    save_model(model, tmp_path / "model")
    model, new = load_model(tmp_path / "model"), pd.DataFrame({"text": ["a young goat", "a fast motorcycle", None]})
    assert model.predict(new)[:2].tolist() == ["animal", "vehicle"]
    recorded = model.encoder_.codes["text"].pretrained
    assert recorded.name == SUGGESTED
    assert re.fullmatch("[0-9a-f]{40}", recorded.revision)

    with monkeypatch.context() as patch:  # every text is on disk by now
        patch.setattr(pretrained, "_load", None)
        again = FewLabelClassifier(encoder=SUGGESTED).fit(TABLE[["text"]], y)
        assert_array_equal(again.predict_proba(new), model.predict_proba(new))

    folder = tmp_path / "encoder"
    pretrained._load(SUGGESTED, recorded.revision).save(str(folder), create_model_card=False)
    local, vectors = Pretrained.fit(str(folder), ["a young goat", ""])
    assert_allclose(vectors, recorded.encode(["a young goat", ""]), atol=1e-5)
    assert_allclose(np.linalg.norm(vectors, axis=1), [1, 0], atol=1e-5)

    modules = json.loads((folder / "modules.json").read_text())
    (folder / "modules.json").write_text(json.dumps([*modules[:-1], modules[-1] | {"type": "own.Layer"}]))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    pretrained._load.cache_clear()
    with pytest.raises(InputError, match="gone or has changed"):
        local.encode(["another text"])
    with pytest.raises(InputError, match="without running its own code"):
        Pretrained.fit(str(folder), ["another text"])
    assert not (tmp_path / "ran").exists()
    with pytest.raises(InputError, match="neither a folder nor a model"):
        Pretrained.fit("./no/such/folder", ["a text"])


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="text extra"):
        FewLabelClassifier(encoder=SUGGESTED).fit(TABLE[["text"]], TABLE["kind"])


def test_pytorch_is_imported_only_for_an_encoder():
    code = "import sys, ssl_core.preprocessing.encoding; assert not {'torch', 'huggingface_hub'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)
