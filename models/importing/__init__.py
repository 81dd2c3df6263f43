"""Reads users' trained networks into a Graph. No model file runs code."""
