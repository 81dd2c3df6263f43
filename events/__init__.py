"""Collider events: their layout, input codes, files, splits and a synthetic generator."""
