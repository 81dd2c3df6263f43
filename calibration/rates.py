"""Rates as people write them."""

import re

from qtrigger.events.errors import InputError

_UNITS = {"": 1.0, "hz": 1.0, "khz": 1e3, "mhz": 1e6}


def rate_hz(rate: str | float) -> float:
    """From a number in Hz, or text such as 300Hz, 1.5 kHz or 30.9MHz."""
    found = re.fullmatch(r"\s*((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([a-zA-Z]*)\s*", str(rate))
    if found and found[2] == "mHz":
        raise InputError(f"{rate} is in millihertz; write megahertz as MHz, or give the rate in Hz.")
    if not found or found[2].lower() not in _UNITS or float(found[1]) <= 0:
        raise InputError(f"{rate!r} is not a rate; write a positive one as 300Hz, 1.5kHz or 30.9MHz.")
    return float(found[1]) * _UNITS[found[2].lower()]
