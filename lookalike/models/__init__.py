"""Fitted models as NumPy arrays, which answer without a training framework."""
