"""The HTTP service, and the page to try it on."""
