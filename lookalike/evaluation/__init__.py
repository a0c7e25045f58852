"""A release's figures and plots on the test split."""
