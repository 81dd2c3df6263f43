"""One file for each format that events are stored in."""
