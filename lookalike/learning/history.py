"""What training leaves to look at."""

# Each epoch's training and validation loss and accuracy.
History = list[dict[str, float]]
