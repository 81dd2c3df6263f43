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
        """With the narrowest bins of which at most `most` are occupied."""
        if len(self) <= most:
            return self
        # Two neighbours share a bin once the shift drops the highest bit in which they differ.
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
        """Entry i is of bin i and all above it. A last entry is empty."""
        return self.moments.apply(lambda each: np.append(np.cumsum(each[::-1])[::-1], 0))

    def counts(self, shift: int) -> ScoreCounts:
        """Of the bins at that shift."""
        widened = self.widened(shift)
        moments = widened.moments
        sums = (moments.weights.floats(), moments.squares.floats()) if moments.weighted else None
        return ScoreCounts(widened.bins, moments.counts, sums)


def _grouped(bins: np.ndarray, moments: Moments, shift: int) -> Histogram:
    starts = np.flatnonzero(np.append(True, bins[1:] != bins[:-1])[: len(bins)])
    return Histogram(bins[starts], moments.apply(lambda each: np.add.reduceat(each, starts)), shift)


class Spectrum:
    """The histogram of a stream of scores: exact for the highest distinct scores, and in coarse bins below them.

    One that is `complete` keeps every distinct score, so its memory grows with their number.
    """

    COARSE_BINS = 1 << 12
    TOP_SCORES = 1 << 19

    def __init__(self, complete: bool = False) -> None:
        self._rest = Histogram.of(np.empty(0, np.int64))
        self._complete, self._top, self._waiting, self._floor = complete, [self._rest], 0, -int(_MAGNITUDE) - 1

    def add(self, part: Histogram) -> None:
        if below := int(np.searchsorted(part.bins, self._floor)):
            self._rest = self._rest.plus(part[:below], self.COARSE_BINS)
            # A copy, since a view would keep all of the part in memory.
            part = Histogram(part.bins[below:].copy(), part.moments[below:].apply(np.copy))
        self._top.append(part)
        self._waiting += len(part)
        # Merging only when as much has arrived as is already merged keeps the work linear.
        if self._waiting > max(len(self._top[0]), self.TOP_SCORES):
            self.top()

    def top(self) -> Histogram:
        """The scores that are kept exactly."""
        if len(self._top) > 1:
            top = Histogram.merged(self._top)
            if not self._complete and len(top) > self.TOP_SCORES:
                self._rest = self._rest.plus(top[: -self.TOP_SCORES], self.COARSE_BINS)
                top = top[-self.TOP_SCORES :]
                self._floor = int(top.bins[0])
            self._top, self._waiting = [top], 0
        return self._top[0]

    def coarse(self) -> Histogram:
        """All the events."""
        return self.top().plus(self._rest, self.COARSE_BINS)
