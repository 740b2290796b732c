"""The command line, Prefect flows, MLflow tracking and reports. No learning logic."""
