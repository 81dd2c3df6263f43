"""Thresholds on integer scores. A trigger fires when its score is at or above its threshold."""

import bisect
import math
from dataclasses import dataclass
from fractions import Fraction

from scipy.special import betaincinv

from qtrigger.calibration.counts import ScoreCounts
from qtrigger.events.errors import InputError

LEAST_PASSING = 10


@dataclass(frozen=True)
class Passing:
    """`passed` of `events`, with the 95% Clopper-Pearson interval of that efficiency."""

    events: int
    passed: int
    efficiency: float
    interval: tuple[float, float]

    @staticmethod
    def of(passed: int, events: int) -> "Passing":
        low = float(betaincinv(passed, events - passed + 1, 0.025)) if passed else 0.0
        return Passing(events, passed, passed / events, (low, upper_limit(passed, events, 0.975)))

    @staticmethod
    def at(counts: ScoreCounts, threshold: float) -> "Passing":
        return Passing.of(int(counts.at_least(threshold)), counts.events)


def upper_limit(passed: int, events: int, confidence: float) -> float:
    return float(betaincinv(passed + 1, events - passed, confidence)) if passed < events else 1.0


def events_needed(efficiency: float) -> int:
    if not 0 < efficiency < 1:
        raise InputError(f"an efficiency lies between 0 and 1, as in 1e-5; {efficiency:g} does not.")
    return math.ceil(LEAST_PASSING / _exactly(efficiency))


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


def allowed_events(efficiency: float, events: int, confidence: float | None = None) -> int:
    """How many may pass. With a confidence, their one-sided upper limit meets the efficiency."""
    allowed = math.floor(_exactly(efficiency) * events)
    if confidence is None:
        return allowed
    if not 0.5 <= confidence < 1:
        raise InputError(f"a confidence lies from 0.5 to below 1, as in 0.95; {confidence:g} does not.")
    allowed = (
        bisect.bisect_right(range(allowed + 1), efficiency, key=lambda passed: upper_limit(passed, events, confidence))
        - 1
    )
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
        tied = int(counts.counts[-1])
        raise InputError(
            f"the score of {origin} saturates: {tied:,} of {counts.events:,} background events share its highest "
            f"value, so no cut reaches {efficiency:g}.\n"
            f"Widen its ranges, or ask for an efficiency above {tied / counts.events:.2g}."
        )
    return threshold


def _exactly(efficiency: float) -> Fraction:
    """The decimal number that was meant: 1e-5 of 1e7 is 100, whichever way the float falls."""
    return Fraction(f"{efficiency:.12g}")
