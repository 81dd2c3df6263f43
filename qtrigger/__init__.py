"""qtrigger."""
