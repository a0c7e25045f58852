"""Tagging a catalog's other columns, and knowing a photo that is unlike the catalog."""
