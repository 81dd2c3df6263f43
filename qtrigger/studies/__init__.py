"""Studies of built triggers and of recipes."""
