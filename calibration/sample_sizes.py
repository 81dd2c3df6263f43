"""How many background events a cut needs."""

import bisect
import math
from fractions import Fraction

from qtrigger.calibration.efficiencies import Weighed
from qtrigger.core.errors import InputError

LEAST_PASSING = 10


def events_needed(efficiency: float) -> int:
    if not 0 < efficiency < 1:
        raise InputError(f"an efficiency lies between 0 and 1, as in 1e-5; {efficiency:g} does not.")
    return math.ceil(LEAST_PASSING / exactly(efficiency))


def loosest_needed(events: int) -> str:
    """Advice on the tightest round efficiency that so many events support."""
    if events <= 2 * LEAST_PASSING:
        return "Add files."
    exponent = math.floor(math.log10(LEAST_PASSING / events))
    digit = math.ceil(Fraction(LEAST_PASSING, events) / Fraction(10) ** exponent)
    return f"Add files, or ask for --efficiency {digit * 10.0**exponent:.0e} or looser."


def require_events(efficiency: float, events: int, confidence: float | None, origin: str) -> None:
    if events < events_needed(efficiency):
        raise InputError(
            f"a cut at {efficiency:g} needs at least {events_needed(efficiency):,} background events; "
            f"{origin} has {events:,}.\n{loosest_needed(events)}"
        )
    if confidence is not None:
        allowed_events(efficiency, events, confidence)


def allowed_events(efficiency: float, events: int, confidence: float) -> int:
    """The most unweighted events that may pass, if their one-sided upper limit is to meet the efficiency."""
    counts = range(1, math.floor(exactly(efficiency) * events) + 1)
    allowed = bisect.bisect_right(counts, efficiency, key=lambda n: Weighed.counted(n, events).upper_limit(confidence))
    if not allowed:
        raise InputError(
            f"{events:,} events cannot show an efficiency under {efficiency:g} at a confidence of {confidence:g}."
        )
    return allowed


def require_confidence(confidence: float | None) -> None:
    if confidence is not None and not 0.5 <= confidence < 1:
        raise InputError(f"a confidence lies from 0.5 to below 1, as in 0.95; {confidence:g} does not.")


def exactly(efficiency: float) -> Fraction:
    """The decimal number that was meant: 1e-5 of 1e7 is 100, whichever way the float falls."""
    return Fraction(f"{efficiency:.12g}")
