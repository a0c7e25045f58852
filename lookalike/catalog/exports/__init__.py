"""Shop platforms' exports, turned from variants into products."""
