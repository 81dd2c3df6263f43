"""The one error that users are meant to see."""


class InputError(Exception):
    """Something the user gave or asked for cannot be used. The message names it, the cause and the way out."""
