"""The hash behind random numbers that are keyed by an event's number."""

import numba
import numpy as np

GOLDEN_STEP = np.uint64(0x9E3779B97F4A7C15)


@numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def scramble(word: np.uint64) -> np.uint64:
    """The SplitMix64 output function, a bijection of 64-bit words."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))
