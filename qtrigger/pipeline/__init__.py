"""`build` and `compile`, which differ only until they have a model."""
