"""Whether new photos and queries are still like those that the models were tested on."""
