"""Finding the products that look like a photo."""
