"""From a table's file, in any format, to a header and numbered lines of text."""
