"""Circuits, their fast simulation and their training."""
