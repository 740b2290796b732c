"""Settings that Hugging Face's client reads once, on import. Other libraries may import it before the encoder does."""

import os

LONGEST_WAIT_SECONDS = 86_400


def configure_hub() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Behind a mirror these are often set to decades, and a wait of over 24 days overflows in httpcore2's poll.
    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        if os.environ.get(name, "").isdigit():
            os.environ[name] = str(min(int(os.environ[name]), LONGEST_WAIT_SECONDS))
