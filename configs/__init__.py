"""The shipped run configurations, as a package so that the wheel carries them."""
