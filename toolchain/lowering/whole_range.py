"""Events from all over the range of a trigger's inputs, and a search among them for its largest error.

Anomalies lie outside the data, so an error that was measured on data alone says little about them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

# Several groups climb apart, since one soon holds only variants of a single event.
_ROUNDS, _GROUPS, _PARENTS = 32, 4, 16
# The nearest that a value moves is 2 to the minus this, as a share of its way to another place in the range.
_OCTAVES = 12
_BISECTIONS = 18

# From events to a number, or a row of them, for each.
Outputs = Callable[[np.ndarray], np.ndarray]


def event_errors(exact: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Of each event's worst output."""
    return np.abs(found - exact.reshape(len(exact), -1)).max(axis=1)


def _highest(events: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each height counts once, so that copies do not crowd the others out."""
    kept = np.unique(heights, return_index=True)[1][-_PARENTS:]
    return events[kept], heights[kept]


@dataclass(frozen=True)
class InputRange:
    """Each input's lowest and highest value, and some `typical` events. Values are integers if those are.

    Outputs that a sigmoid has `squashed` are flat nearly everywhere, and hide all error but that on their thin slope.
    If they are given, the search steps onto that slope.
    """

    low: np.ndarray
    high: np.ndarray
    typical: np.ndarray
    squashed: Outputs | None = None

    def events(self, count: int, seed: int = 0) -> np.ndarray:
        """A quarter are uniform. The others are typical events with one to all of their values moved, near or far."""
        random = np.random.default_rng(seed)
        uniform = random.uniform(self.low, self.high, (count // 4, len(self.low)))
        moved = self._moved(self.typical, count - len(uniform), random)
        return random.permutation(self._allowed(np.vstack([uniform, moved])))

    def largest(self, errors: Outputs, count: int = 8192, seed: int = 0) -> float:
        """Of the `errors`: on `count` random events, and on four times as many that climb from the worst of those."""
        return float(self._climbed(errors, count, seed)[1].max())

    def with_peaks(self, outputs: Outputs, count: int = 4096, seed: int = 0) -> "InputRange":
        """With as many typical events again, whose outputs are far from the usual ones.

        A product of many cosines is 0 nearly everywhere, and so is its error. Unlike that, it is smooth to climb.
        """
        usual = np.median(outputs(self.typical), axis=0)
        peaks = replace(self, squashed=None)._climbed(
            lambda events: event_errors(outputs(events), usual), count, seed + 100
        )[0]
        return replace(self, typical=np.vstack([self.typical, np.resize(peaks, self.typical.shape)]))

    def _climbed(self, heights: Outputs, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The highest events of each group, and their heights."""
        random = np.random.default_rng([seed, 1])
        events = np.vstack([self.typical, self.events(count, seed)])
        if self.squashed:
            events = np.vstack([events, self._on_slopes(self.events(count // 4, seed + 1), self.squashed, random)])
        events = random.permutation(events)
        groups = list(map(_highest, np.array_split(events, _GROUPS), np.array_split(heights(events), _GROUPS)))
        for _ in range(_ROUNDS):
            children = [self._children(parents, 4 * count // _ROUNDS // _GROUPS, random) for parents, _ in groups]
            found = zip(children, np.split(heights(np.vstack(children)), _GROUPS), strict=True)
            groups = [
                _highest(*map(np.concatenate, zip(*both, strict=True))) for both in zip(groups, found, strict=True)
            ]
        return np.vstack([group[0] for group in groups]), np.concatenate([group[1] for group in groups])

    def _children(self, parents: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """A quarter take each value from one of two parents, and the others are moved."""
        if self.squashed:
            plain = replace(self, squashed=None)._children(parents, count // 2, random)
            cornered = parents[random.integers(len(parents), size=count - len(plain))]
            ends = np.where(random.random(cornered.shape) < 0.5, self.low, self.high)
            cornered = np.where(random.random(cornered.shape) < 2 / len(self.low), ends, cornered)
            return np.vstack([plain, self._on_slopes(cornered, self.squashed, random)])
        first, second = parents[random.integers(len(parents), size=(2, count // 4))]
        mixed = np.where(random.random(first.shape) < 0.5, first, second)
        return np.vstack([mixed, self._allowed(self._moved(parents, count - len(mixed), random))])

    def _on_slopes(self, events: np.ndarray, outputs: Outputs, random: np.random.Generator) -> np.ndarray:
        """One value of each event is set so that an output lies halfway between those at that value's two ends."""
        rows, columns = np.arange(len(events)), random.integers(len(self.low), size=len(events))

        def with_value(values: np.ndarray) -> np.ndarray:
            changed = events.astype(np.float64)
            changed[rows, columns] = values
            return self._allowed(changed)

        low, high = self.low[columns], self.high[columns]
        first, last = (outputs(with_value(end)).reshape(len(events), -1) for end in (low, high))
        steepest = np.abs(last - first).argmax(axis=1)
        first, last = first[rows, steepest], last[rows, steepest]
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            found = outputs(with_value(middle)).reshape(len(events), -1)[rows, steepest]
            short = np.abs(found - first) < np.abs(found - last)
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return with_value((low + high) / 2)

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
