"""The process that serves MLflow's UI over the configured store. Its argument is the port."""

import os
import sys

lazy from mlflow.server.fastapi_app import create_fastapi_app
lazy from mlflow.server.handlers import initialize_backend_stores

from flows.stores.children import end_with_parent, write_output_to
from flows.stores.guard import guarded_server
from flows.stores.home import log_file
from flows.stores.mlflow_store import MlflowConfig

if __name__ == "__main__":
    end_with_parent()
    write_output_to(log_file("mlflow"))
    config = MlflowConfig.load()
    os.environ.update(
        MLFLOW_TRACKING_URI=config.uri, MLFLOW_ENABLE_AI_GATEWAY="false", MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false"
    )
    initialize_backend_stores(config.uri, config.uri, config.artifact_root)
    guarded_server(create_fastapi_app(), port=int(sys.argv[1])).run()  # `mlflow server` lets more origins in
