"""MLflow and ZenML record absolute paths, which a copied or moved home must not follow."""
