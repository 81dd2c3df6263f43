"""Input encodings and QKeras networks, with their training."""
