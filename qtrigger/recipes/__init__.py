"""What a recipe may say, and the shipped recipes."""
