from pathlib import Path

import ssl_core
from ssl_core.utils.compiling import compiled


def test_a_function_compiles_where_no_cache_can_be_written(tmp_path, monkeypatch):
    (source := tmp_path / "module.py").write_text("def double(x): return 2 * x")
    (tmp_path / "__pycache__").write_text("a file, which stops even root")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "__pycache__"))
    exec(compile(source.read_text(), source, "exec"), namespace := {"__name__": "module"})
    double = compiled()(namespace["double"])
    assert (double(4), double.stats.cache_path) == (8, None)


def test_nothing_else_asks_numba_for_a_cache():
    sources = Path(ssl_core.__file__).parent.rglob("*.py")
    assert [file.name for file in sources if "cache=True" in file.read_text(encoding="utf-8")] == ["compiling.py"]
