"""The trigger folder, and all that is done with one: scoring, verification, export and synthesis."""
