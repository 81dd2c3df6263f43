"""Scores of any number of events in bounded memory. What is kept does not depend on how the events were chunked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qtrigger.calibration.counts import ScoreCounts
from qtrigger.calibration.sums import Moments

_MAGNITUDE = np.int64((1 << 63) - 1)


def keys_of(scores: np.ndarray) -> np.ndarray:
    """Integers in the same order as the scores. Integer scores are their own."""
    if scores.dtype.kind != "f":
        return scores.astype(np.int64, copy=False)
    bits = (scores.astype(np.float64) + 0.0).view(np.int64)
    return bits ^ (bits >> 63) & _MAGNITUDE


def floats_of(keys: np.ndarray) -> np.ndarray:
    return np.asarray(keys ^ (keys >> 63) & _MAGNITUDE).view(np.float64)


@dataclass(frozen=True)
class Histogram:
    """The occupied bins in rising order. Bin b holds the keys k with k >> shift = b."""

    bins: np.ndarray
    moments: Moments
    shift: int = 0

    @staticmethod
    def of(keys: np.ndarray, weights: np.ndarray | None = None) -> "Histogram":
        if weights is None:
            bins, counts = np.unique(keys, return_counts=True)
            return Histogram(bins, Moments.counted(counts))
        bins, groups = np.unique(keys, return_inverse=True)
        return Histogram(bins, Moments.of(weights, groups, len(bins)))

    @staticmethod
    def merged(parts: list["Histogram"]) -> "Histogram":
        shift = max(part.shift for part in parts)
        parts = [part.widened(shift) for part in parts]
        bins = np.concatenate([part.bins for part in parts])
        order = np.argsort(bins, kind="stable")
        return _grouped(bins[order], Moments.joined([part.moments for part in parts])[order], shift)

    def __len__(self) -> int:
        return len(self.bins)

    def __getitem__(self, bins: slice) -> "Histogram":
        return Histogram(self.bins[bins], self.moments[bins], self.shift)

    def between(self, low: int, high: int) -> "Histogram":
        return self[np.searchsorted(self.bins, low, "left") : np.searchsorted(self.bins, high, "right")]

    def widened(self, shift: int) -> "Histogram":
        return self if shift == self.shift else _grouped(self.bins >> shift - self.shift, self.moments, shift)

    def bounded(self, most: int) -> "Histogram":
        """With the narrowest bins of which at most so many are occupied."""
        if len(self) <= most:
            return self
        # Two neighbours fall together once the shift drops the highest bit in which they differ.
        differences = (self.bins[1:] ^ self.bins[:-1]).view(np.uint64)
        return self.widened(self.shift + int(np.partition(differences, -most)[-most]).bit_length())

    def plus(self, other: "Histogram", most: int) -> "Histogram":
        return Histogram.merged([self, other]).bounded(most)

    @property
    def edges(self) -> np.ndarray:
        """The lowest key of each bin."""
        return self.bins << self.shift

    @cached_property
    def from_top(self) -> Moments:
        """Entry i is of bin i and all above it. One more entry, of nothing, follows."""
        return self.moments.apply(lambda each: np.append(np.cumsum(each[::-1])[::-1], 0))

    def counts(self, shift: int) -> ScoreCounts:
        """Of the bins at that shift, with weights in place of counts if there are any."""
        widened = self.widened(shift)
        moments = widened.moments
        return ScoreCounts(widened.bins, moments.weights.floats() if moments.weighted else moments.counts)


def _grouped(bins: np.ndarray, moments: Moments, shift: int) -> Histogram:
    starts = np.flatnonzero(np.append(True, bins[1:] != bins[:-1])[: len(bins)])
    return Histogram(bins[starts], moments.apply(lambda each: np.add.reduceat(each, starts)), shift)


class Spectrum:
    """All the events in coarse bins, and those of the highest scores exactly."""

    COARSE_BINS = 1 << 12
    TOP_SCORES = 1 << 19

    def __init__(self) -> None:
        self.coarse = Histogram.of(np.empty(0, np.int64))
        self._top = [self.coarse]
        self._waiting, self._floor = 0, -int(_MAGNITUDE) - 1

    def add(self, part: Histogram) -> None:
        self.coarse = self.coarse.plus(part, self.COARSE_BINS)
        high = part.between(self._floor, int(_MAGNITUDE))
        # A copy, since a view would keep all of the part in memory.
        self._top.append(Histogram(high.bins.copy(), high.moments.apply(np.copy)))
        self._waiting += len(high)
        if self._waiting > self.TOP_SCORES:
            self.top()

    def top(self) -> Histogram:
        if len(self._top) > 1:
            self._top, self._waiting = [Histogram.merged(self._top)[-self.TOP_SCORES :]], 0
            if len(self._top[0]) == self.TOP_SCORES:
                self._floor = int(self._top[0].bins[0])
        return self._top[0]
