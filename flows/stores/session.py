"""Both stores at once, for a command that runs a flow."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module

from flows.stores.children import Child
from flows.stores.mlflow_store import MlflowConfig, Store
from flows.stores.prefect_server import prefect_api


@contextmanager
def session(process: Child) -> Iterator[Store]:
    """Enter `standby()` first, then check the input, then enter this: its servers start only for good input."""
    config = MlflowConfig.load()
    with ThreadPoolExecutor(1) as background:  # new stores take seconds each, so build them side by side
        prepared = background.submit(config.prepare)
        import_module("mlflow")  # while the standby is still importing too
        if config.is_server:
            prepared.result()
        with prefect_api(process):
            prepared.result()
            yield Store.open()
