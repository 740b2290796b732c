import os

from ssl_core.utils.hub import configure_hub


def test_telemetry_is_off_and_only_an_endless_wait_is_shortened(monkeypatch):
    monkeypatch.delenv("HF_HUB_DISABLE_TELEMETRY")
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1500000000")
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "300")
    configure_hub()
    names = ["DISABLE_TELEMETRY", "ETAG_TIMEOUT", "DOWNLOAD_TIMEOUT"]
    assert [os.environ[f"HF_HUB_{name}"] for name in names] == ["1", "86400", "300"]
