"""The networks that turn pixels into features: defined in Keras, run as compiled graphs."""
