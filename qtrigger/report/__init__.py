"""Typed results, each with its tables and plots, and the one writer of terminal output, pages and JSON."""
