"""One run: its inputs, its Prefect flow, its record in MLflow and its outputs."""
