"""Thresholds on integer scores. A trigger fires when its score is at or above its threshold."""

import bisect
import math
from fractions import Fraction

from qtrigger.calibration.counts import ScoreCounts
from qtrigger.calibration.efficiencies import Passing as Passing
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


def require_events(efficiency: float, events: int, origin: str) -> None:
    if events < events_needed(efficiency):
        raise InputError(
            f"a cut at {efficiency:g} needs at least {events_needed(efficiency):,} background events; "
            f"{origin} has {events:,}.\n{loosest_needed(events)}"
        )


def require_confidence(confidence: float | None) -> None:
    if confidence is not None and not 0.5 <= confidence < 1:
        raise InputError(f"a confidence lies from 0.5 to below 1, as in 0.95; {confidence:g} does not.")


def allowed_events(efficiency: float, events: int, confidence: float | None = None) -> int:
    """How many may pass. With a confidence, their one-sided upper limit meets the efficiency."""
    allowed = math.floor(exactly(efficiency) * events)
    if confidence is None:
        return allowed
    require_confidence(confidence)

    def upper_limit(passed: int) -> float:
        return Weighed(events, passed, (passed, passed), (events, events)).upper_limit(confidence)

    allowed = bisect.bisect_right(range(allowed + 1), efficiency, key=upper_limit) - 1
    if allowed < 1:
        raise InputError(
            f"{events:,} events cannot show an efficiency under {efficiency:g} at a confidence of {confidence:g}."
        )
    return allowed


def lowest_threshold(counts: ScoreCounts, allowed: int) -> int:
    """The lowest threshold that passes no more than `allowed` events."""
    # Ties go below the cut, so the measured rate never exceeds the budget.
    return int(counts.highest(allowed)) + 1


def find_threshold(counts: ScoreCounts, efficiency: float, confidence: float | None, origin: str) -> int:
    threshold = lowest_threshold(counts, allowed_events(efficiency, counts.events, confidence))
    if not counts.at_least(threshold):
        raise saturation(origin, int(counts.counts[-1]), counts.events, efficiency)
    return threshold


def saturation(origin: str, tied: int, events: int, efficiency: float) -> InputError:
    return InputError(
        f"the score of {origin} saturates: {tied:,} of {events:,} background events share its highest "
        f"value, so no cut reaches {efficiency:g}.\n"
        f"Widen its ranges, or ask for an efficiency above {tied / events:.2g}."
    )


def exactly(efficiency: float) -> Fraction:
    """The decimal number that was meant: 1e-5 of 1e7 is 100, whichever way the float falls."""
    return Fraction(f"{efficiency:.12g}")
