"""Finds the shortest words that keep a surrogate within an asked error."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.program import Draft

LEAST_BITS, MOST_BITS = 4, 21
# Other events than the samples will meet somewhat larger errors.
_MARGIN = 0.75


def lower_within(
    draft: Draft, lower: Callable[[Draft, int], object], codes: np.ndarray, exact: np.ndarray, error: float
) -> None:
    """Calls `lower(draft, bits)` with the fewest bits that keep all outputs within `error` of the `exact` ones."""

    @cache
    def excess(bits: int) -> float:
        trial = draft.copy()
        lower(trial, bits)
        program = trial.finish()
        return float(np.abs(program.score_values(Emulator(program).run(codes)) - exact).max()) / (_MARGIN * error)

    # A bit halves the error.
    bits = 8 + math.ceil(math.log2(max(excess(8), 1e-9)))
    bits = min(max(bits, LEAST_BITS), MOST_BITS)
    while excess(bits) > 1:
        if bits == MOST_BITS:
            least = excess(bits) * error
            raise InputError(f"an error of {error:g} cannot be reached; {MOST_BITS} bits allow about {least:.1g}.")
        bits += 1
    lower(draft, bits - 1 if bits > LEAST_BITS and excess(bits) < 0.7 and excess(bits - 1) <= 1 else bits)
