"""The process that serves MLflow's UI over the configured store. Its argument is the port."""

import os
import sys

from flows.stores.children import end_with_parent, write_output_to
from flows.stores.home import LOOPBACK, home, log_file
from flows.stores.mlflow_store import MlflowConfig

if __name__ == "__main__":
    end_with_parent()
    write_output_to(log_file("mlflow"))
    os.environ["MLFLOW_BACKEND_STORE_URI"] = MlflowConfig.load().uri
    os.environ.update(MLFLOW_ENABLE_AI_GATEWAY="false", MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    os.chdir(home())
    from mlflow.cli import cli

    artifacts = ["--no-serve-artifacts", "--default-artifact-root", (home() / "artifacts").as_uri()]
    cli(["server", "--host", LOOPBACK, "--port", sys.argv[1], "--workers", "1", *artifacts])
