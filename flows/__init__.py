"""The command line, Prefect flows, MLflow tracking and the dashboard. No learning logic."""

import atexit
import gc
import os
import sys
from urllib.request import getproxies

# Both libraries read these on import, so this has to precede every module of ours.
for _name, _value in {
    # No calls home.
    "DO_NOT_TRACK": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    # Or MLflow copies the working directory's pyproject.toml and uv.lock into each model.
    "MLFLOW_LOG_UV_FILES": "false",
    "MLFLOW_UV_AUTO_DETECT": "false",
    # No log noise.
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
}.items():
    os.environ.setdefault(_name, _value)

# Both clients would ask a proxy for our servers on loopback, which it cannot reach and should not see.
if _proxies := getproxies():
    _direct = _proxies.pop("no", "")
    if _direct.strip() != "*":
        _direct = ",".join(dict.fromkeys(filter(None, [*_direct.split(","), "127.0.0.1", "localhost", "::1"])))
    os.environ.update(no_proxy=_direct, NO_PROXY=_direct)
    for _scheme, _proxy in _proxies.items():  # any such variable hides the settings of Windows and macOS
        os.environ.setdefault(f"{_scheme}_proxy", _proxy)


def spare_the_collector() -> None:
    """In a process of our own. The libraries make millions of objects on import, and hardly any garbage."""
    gc.set_threshold(200_000)
    # Or Python spends most of a second collecting them before it exits. PyTorch would report frozen ones as leaks.
    atexit.register(lambda: None if "torch" in sys.modules else gc.freeze())


if "FEWLABEL_SERVING" in os.environ:  # Prefect has started this process for a run of `fewlabel up`
    spare_the_collector()
