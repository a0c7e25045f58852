"""From a shop's files to products, their photos and an honest split."""
