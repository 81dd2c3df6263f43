"""The fixed-point Program and its back ends."""
