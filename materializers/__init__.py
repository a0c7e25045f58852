"""How ZenML stores our types."""
