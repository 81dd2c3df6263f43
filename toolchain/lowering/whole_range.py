"""Events from all over the range of a trigger's inputs, and a search among them for its largest error.

Anomalies lie outside the data, so an error that was measured on data alone says little about them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_ROUNDS, _PARENTS = 24, 16
# The nearest that a value moves is 2 to the minus this, as a share of its way to another place in the range.
_OCTAVES = 12


@dataclass(frozen=True)
class InputRange:
    """Each input's lowest and highest value, and some `typical` events. Values are integers if those are."""

    low: np.ndarray
    high: np.ndarray
    typical: np.ndarray

    def events(self, count: int, seed: int = 0) -> np.ndarray:
        """A quarter are uniform. The others are typical events with one to all of their values moved, near or far."""
        random = np.random.default_rng(seed)
        uniform = random.uniform(self.low, self.high, (count // 4, len(self.low)))
        moved = self._moved(self.typical, count - len(uniform), random)
        return random.permutation(self._allowed(np.vstack([uniform, moved])))

    def largest(self, errors: Callable[[np.ndarray], np.ndarray], count: int = 8192, seed: int = 0) -> float:
        """Of the `errors`, one for each event: on `count` events, and on thrice as many that climb from the worst."""
        random = np.random.default_rng([seed, 1])
        events = np.vstack([self.typical, self.events(count, seed)])
        found = errors(events)
        for _ in range(_ROUNDS):
            worst = np.argsort(found)[-_PARENTS:]
            moved = self._allowed(self._moved(events[worst], 3 * count // _ROUNDS, random))
            events, found = np.vstack([events[worst], moved]), np.concatenate([found[worst], errors(moved)])
        return float(found.max())

    def _moved(self, events: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        size = len(self.low)
        starts, shape = events[random.integers(len(events), size=count)].astype(np.float64), (count, size)
        # These overshoot, so that one value in six is at an end of its range.
        goals = self.low + (self.high - self.low) * random.uniform(-0.1, 1.1, shape).clip(0, 1)
        moves = random.random(shape) < size ** -random.uniform(-0.25, 1, (count, 1))
        moves[np.arange(count), random.integers(size, size=count)] = True
        return starts + moves * (goals - starts) * 2.0 ** -random.uniform(-_OCTAVES / 3, _OCTAVES, (count, 1)).clip(0)

    def _allowed(self, events: np.ndarray) -> np.ndarray:
        whole = self.typical.dtype.kind in "iu"
        return (np.rint(events) if whole else events).clip(self.low, self.high).astype(self.typical.dtype)
