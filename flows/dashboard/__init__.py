"""A static site about all runs, made from MLflow alone."""
