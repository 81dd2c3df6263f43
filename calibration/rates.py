"""Rates as people write them."""

import math
import re

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import number

ORBIT_HZ = 11_245.6
MAX_BUNCHES = 3564
_UNITS = {"": 1.0, "hz": 1.0, "khz": 1e3, "mhz": 1e6}


def rate_hz(rate: str | float) -> float:
    """From a number in Hz, or text such as 300Hz, 1.5 kHz or 30.9MHz."""
    if str(rate).strip().endswith("mHz"):
        raise InputError(f"{rate} is in millihertz; write megahertz as MHz, or give the rate in Hz.")
    if (hz := parsed_rate_hz(rate)) is None:
        raise InputError(f"{rate!r} is not a rate; write a positive one as 300Hz, 1.5kHz or 30.9MHz.")
    return hz


def parsed_rate_hz(rate: str | float) -> float | None:
    """The same, but None for what is not a positive rate."""
    found = re.fullmatch(r"\s*([\d.,]+(?:[eE][-+]?\d+)?)\s*(?!mHz)([a-zA-Z]*)\s*", str(rate))
    try:
        value = number(found[1], None if "," in found[1] else ".") * _UNITS[found[2].lower()] if found else 0.0
    except (ValueError, KeyError):
        return None
    return value if 0 < value < math.inf else None


def input_rate_hz(input_rate: str | float | None, bunches: int | None) -> float | None:
    """As given, or for zero-bias events from the number of colliding bunches."""
    if bunches is None:
        return None if input_rate is None else rate_hz(input_rate)
    if input_rate is not None:
        raise InputError("give the input rate or the colliding bunches, not both.")
    if not 1 <= bunches <= MAX_BUNCHES:
        raise InputError(f"the LHC has 1 to {MAX_BUNCHES:,} colliding bunches, not {bunches:,}.")
    return bunches * ORBIT_HZ


def rate_text(hz: float) -> str:
    unit, size = next((each for each in (("MHz", 1e6), ("kHz", 1e3)) if abs(hz) >= each[1]), ("Hz", 1.0))
    return f"{hz / size:.4g} {unit}"
