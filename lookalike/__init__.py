"""Tags fashion photos and finds the products that look like them."""

from lookalike.environment import stop_usage_reporting

# Dependencies read these switches as they are imported, so this comes before everything else.
stop_usage_reporting()
