"""What one would write without lookalike. None of it imports lookalike."""
