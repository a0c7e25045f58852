"""Runs and releases in MLflow."""
