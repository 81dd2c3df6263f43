"""Thresholds, rates and ROC curves. This package sees scores, never a model."""
