"""From bytes to pixels, the same way in training and in queries."""
