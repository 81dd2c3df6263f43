"""Neural networks: their one form, and their training in QKeras."""
