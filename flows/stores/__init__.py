"""Where records live: the home folder, the MLflow store and the Prefect server."""
