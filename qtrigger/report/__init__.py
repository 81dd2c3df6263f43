"""The report of a build: in the terminal, as JSON and as one HTML page."""
