"""Counter-based random numbers: each event has a stream of its own, so any event can be made without the others."""

import math

import numpy as np

from qtrigger.events.hashing import GOLDEN_STEP, scramble
from qtrigger.events.synthetic.state import Event, compiled


@compiled
def open_stream(event: Event, keys: tuple[np.uint64, ...], index: int) -> None:
    # With one word of state, the streams of some among a billion events would overlap.
    step = np.uint64(index) * GOLDEN_STEP
    event.counter = scramble(keys[0] + step)
    event.key = scramble(keys[1] + step)


@compiled
def random_word(event: Event) -> np.uint64:
    event.counter += GOLDEN_STEP
    return scramble(event.counter ^ event.key)


@compiled
def uniform(event: Event) -> float:
    """Uniform between 0 and 1, and never 0, 1/2 or 1: logarithms and ratios need no guard."""
    return float(np.int64(random_word(event) >> np.uint64(12)) + 0.5) * 2.0**-52


@compiled
def point_in_disc(event: Event) -> tuple[float, float, float]:
    """A uniform point of the unit disc, and its squared radius."""
    while True:
        x, y = 2 * uniform(event) - 1, 2 * uniform(event) - 1
        square = x * x + y * y
        if square < 1:
            return x, y, square


@compiled
def azimuth(event: Event) -> tuple[float, float]:
    """The cosine and sine of a uniform angle, without the cost of trigonometry."""
    x, y, square = point_in_disc(event)
    return (x * x - y * y) / square, 2 * x * y / square


@compiled
def normal_pair(event: Event) -> tuple[float, float]:
    x, y, square = point_in_disc(event)
    scale = math.sqrt(-2 * math.log(square) / square)
    return x * scale, y * scale


@compiled
def triangle(event: Event) -> float:
    """A triangular distribution from -1 to 1, which is wider than `bell`."""
    return uniform(event) - uniform(event)


@compiled
def bell(event: Event) -> float:
    """A bell-shaped distribution from -1 to 1, with a standard deviation of 1/3."""
    # The sum of three uniform numbers, cut from one word: most of an event's draws are made here.
    bits, mask = np.int64(random_word(event)), 2**21 - 1
    return float((bits & mask) + (bits >> 21 & mask) + (bits >> 42 & mask) + 1.5) * (2.0**-21 / 1.5) - 1


@compiled
def poisson(event: Event, mean: float) -> int:
    count, product, limit = 0, uniform(event), math.exp(-mean)
    while product > limit:
        count += 1
        product *= uniform(event)
    return count
