"""Each photo's features, computed once and kept."""
