"""A page on which a person decides the doubts about a catalog."""
