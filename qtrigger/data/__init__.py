"""The commands that make, inspect and convert files of events."""
