"""Training a Keras model over epochs: seeded, stopped early, and resumed after a kill."""
