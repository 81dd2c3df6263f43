"""The search for the shortest words that keep firmware within an error of its model, and the measure of that error.

An `error` that a user asks for has one meaning, for networks and for circuits: no output may differ from the model's by
more than that, in the output's own units, on any of the events that are checked.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.progress import progress
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.program import Draft

LEAST_PLACE_BITS = 5
_SURROGATE_BITS = range(4, 22)
# Other events than the samples will meet somewhat larger errors.
_MARGIN = 0.75


@dataclass(frozen=True)
class MeasuredError:
    """Of the firmware against the `reference`. The relative one is over each output's size plus the median size."""

    reference: str
    events: int
    rms: float
    largest: float
    relative_rms: float

    @staticmethod
    def of(reference: str, exact: np.ndarray, found: np.ndarray) -> "MeasuredError":
        """The reference may have outputs for only the first events."""
        exact = exact.reshape(len(exact), -1)
        errors = found[: len(exact)].reshape(exact.shape) - exact
        relative = errors / np.maximum(np.abs(exact) + np.median(np.abs(exact), axis=0), 1e-12)
        rms, relative_rms = (float(np.sqrt(np.mean(np.square(each)))) for each in (errors, relative))
        return MeasuredError(reference, len(exact), rms, float(np.abs(errors).max()), relative_rms)


@dataclass(frozen=True)
class WordLengths:
    """The `bits` of some named places. Every other place has `default_bits`."""

    default_bits: int
    bits: Mapping[str, int] = field(default_factory=dict)

    def at(self, place: str) -> int:
        return self.bits.get(place, self.default_bits)


def shortest_words(
    error_of: Callable[[WordLengths], float],
    goal: float,
    allowed: range,
    places: Callable[[WordLengths], Iterable[str]] = lambda lengths: (),
    tries: int = 0,
) -> tuple[WordLengths, float]:
    """The lengths and their error. If no length meets the goal, the goal becomes a tenth above the least error.

    First all places get the same bits, the fewest `allowed` that will do. Then each of the `places` in turn gives
    up more while it can, for at most so many `tries`.
    """
    uniform = cache(lambda bits: error_of(WordLengths(bits)))
    # One more bit about halves the error. A circuit takes seconds to lower, so without `tries` the search starts there.
    estimate = 0 if tries else 8 + math.log2(max(uniform(8) / goal, 1e-9))
    longer = [bits for bits in allowed if bits >= min(estimate, allowed[-1])]
    if not any(uniform(bits) <= goal for bits in longer):
        goal = 1.1 * min(map(uniform, longer))
    bits = next(bits for bits in longer if uniform(bits) <= goal)
    while bits - allowed.step in allowed and uniform(bits) < 0.7 * goal and uniform(bits - allowed.step) <= goal:
        bits -= allowed.step

    best, error = WordLengths(bits), uniform(bits)
    waiting = [(place, 2) for place in places(best)]
    with progress("choosing widths", tries, " tries") as bar:
        for _ in range(tries):
            if not waiting:
                break
            place, drop = waiting.pop(0)
            shorter = WordLengths(bits, {**best.bits, place: best.at(place) - drop})
            if shorter.at(place) >= LEAST_PLACE_BITS and (found := error_of(shorter)) <= goal:
                best, error = shorter, found
                waiting.append((place, drop))
            elif drop > 1:
                waiting.append((place, 1))
            bar.update()
    return best, error


def lower_within(
    draft: Draft, lower: Callable[[Draft, int], object], codes: np.ndarray, exact: np.ndarray, error: float
) -> None:
    """Calls `lower(draft, bits)` with the fewest bits that keep all outputs within `error` of the `exact` ones."""

    def largest_error(lengths: WordLengths) -> float:
        lower(trial := draft.copy(), lengths.default_bits)
        program = trial.finish()
        return float(np.abs(program.score_values(Emulator(program).run(codes)) - exact).max())

    lengths, found = shortest_words(largest_error, _MARGIN * error, _SURROGATE_BITS)
    if found > _MARGIN * error:
        raise InputError(
            f"an error of {error:g} cannot be reached; {_SURROGATE_BITS[-1]} bits allow about {found / _MARGIN:.1g}."
        )
    lower(draft, lengths.default_bits)
