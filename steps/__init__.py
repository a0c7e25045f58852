"""ZenML steps: each calls the library and logs to MLflow."""
