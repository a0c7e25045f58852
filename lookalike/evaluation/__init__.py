"""A release's metrics and plots on the test split."""
