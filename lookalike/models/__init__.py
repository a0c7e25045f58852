"""Members, and the ensemble that joins them."""
