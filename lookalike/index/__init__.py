"""FAISS, the product table and filters."""
