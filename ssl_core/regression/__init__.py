"""Regression methods and their members."""
