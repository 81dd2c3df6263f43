"""Finds thresholds in a stream of scores: in one pass, unless one lies below the half million highest scores."""

import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from qtrigger.calibration.efficiencies import Weighed, require_weight
from qtrigger.calibration.histograms import Histogram, Spectrum
from qtrigger.calibration.sums import Moments
from qtrigger.calibration.thresholds import exactly
from qtrigger.events.weights import MAX_PILEUP

CURVE_POINTS = 80
_NOTHING = Moments.counted(np.array(0))


@dataclass(frozen=True)
class ScoredChunk:
    """A chunk of scored events. `left` is the chance that the rest of a menu leaves each of them to this trigger."""

    keys: np.ndarray
    weights: np.ndarray | None = None
    pileup: np.ndarray | None = None
    left: np.ndarray | None = None
    saturated: int = 0

    def counted(self) -> tuple[np.ndarray | slice, np.ndarray | None]:
        """The events that can add to the rate, and what each adds."""
        if self.left is None:
            return slice(None), self.weights
        rows = self.left > 0
        return rows, self.left[rows] * (1.0 if self.weights is None else self.weights[rows])

    def histogram(self) -> Histogram:
        rows, weights = self.counted()
        return Histogram.of(self.keys[rows], weights)


# One pass over the events: gives what the work makes of each batch.
Stream = Callable[[Callable[[ScoredChunk], Any]], Iterator[Any]]


@dataclass(frozen=True)
class Cut:
    """The highest key that must fail and the events that have it, and the lowest that passes and all that pass."""

    failing: int
    tied: int
    lowest_passing: int | None
    passing: Moments


@dataclass(frozen=True)
class _Window:
    """The keys among which a cut lies, and the events above them."""

    low: int
    high: int
    above: Moments


@dataclass(frozen=True)
class Survey:
    spectrum: Spectrum
    whole: Moments
    saturated: int

    def curve(self) -> tuple[np.ndarray, list[Weighed]]:
        """Rising keys, and what passes a cut at each, spaced evenly in the logarithm of the events that pass."""
        found = {}
        wanted = np.geomspace(1, int(self.whole.counts), CURVE_POINTS).round()
        for histogram in (self.spectrum.coarse, self.spectrum.top()):
            counts = histogram.from_top.counts[:-1]
            reached = wanted[wanted <= counts.max(initial=0)]
            for at in np.unique(len(counts) - 1 - np.searchsorted(counts[::-1], reached)):
                found[int(counts[at])] = histogram.edges[at], Weighed.of(histogram.from_top[at], self.whole)
        rising = [found[count] for count in sorted(found, reverse=True)]
        return np.array([key for key, _ in rising], np.int64), [passing for _, passing in rising]


def survey(stream: Stream, origin: str) -> Survey:
    def work(batch: ScoredChunk) -> tuple[Histogram, Moments, int]:
        return batch.histogram(), Moments.of_all(batch.weights, len(batch.keys)), batch.saturated

    spectrum, whole, saturated = Spectrum(), _NOTHING, 0
    for part, events, clipped in stream(work):
        spectrum.add(part)
        whole, saturated = whole + events, saturated + clipped
    require_weight(whole, origin)
    return Survey(spectrum, whole, saturated)


def find_cuts(
    stream: Stream, found: Survey, efficiencies: Sequence[float], confidence: float | None
) -> list[Cut | None]:
    """For each, the loosest cut that meets it, as all tighter ones do. None if it is met without any cut."""
    limits = [exactly(each) * found.whole.weights.fraction() for each in efficiencies]
    cuts = [_narrowed(found.spectrum, _NOTHING, limit, found.whole, confidence) for limit in limits]
    while windows := {at: cut for at, cut in enumerate(cuts) if isinstance(cut, _Window)}:

        def work(batch: ScoredChunk, windows: dict[int, _Window] = windows) -> list[Histogram]:
            part = batch.histogram()
            return [part.between(window.low, window.high) for window in windows.values()]

        spectra = [Spectrum() for _ in windows]
        for parts in stream(work):
            for spectrum, part in zip(spectra, parts, strict=True):
                spectrum.add(part)
        for (at, window), spectrum in zip(windows.items(), spectra, strict=True):
            cuts[at] = _narrowed(spectrum, window.above, limits[at], found.whole, confidence)
    return [cut if isinstance(cut, Cut) else None for cut in cuts]


def _narrowed(
    spectrum: Spectrum, above: Moments, limit: Fraction, whole: Moments, confidence: float | None
) -> Cut | _Window | None:
    def highest_failing(histogram: Histogram) -> int:
        over = np.flatnonzero(histogram.from_top.weights.exceed(limit - above.weights.fraction())[:-1])
        first = int(over[-1]) + 1 if len(over) else 0
        if confidence is None:
            return first - 1
        efficiency = limit / whole.weights.fraction()

        def meets(at: int) -> bool:
            return Weighed.of(histogram.from_top[at] + above, whole).upper_limit(confidence) <= efficiency

        return bisect.bisect_left(range(len(histogram)), True, first, key=meets) - 1

    top, coarse = spectrum.top(), spectrum.coarse
    if (at := highest_failing(top)) >= 0:
        lowest = int(top.bins[at + 1]) if at + 1 < len(top) else None
        return Cut(int(top.bins[at]), int(top.moments.counts[at]), lowest, top.from_top[at + 1] + above)
    if (at := highest_failing(coarse)) < 0:
        return None
    # The next bin comes too, since the lowest score that passes may be in it.
    last = min(at + 1, len(coarse) - 1)
    return _Window(
        int(coarse.edges[at]), (int(coarse.bins[last]) + 1 << coarse.shift) - 1, coarse.from_top[last + 1] + above
    )


def by_pileup(stream: Stream, keys: Sequence[int]) -> tuple[Moments, list[Moments]]:
    """All the events, and those at or above each key, by their pile-up to the nearest whole number."""

    def work(batch: ScoredChunk) -> list[Moments]:
        assert batch.pileup is not None
        groups, (rows, weights) = np.floor(batch.pileup + 0.5).astype(np.int64), batch.counted()
        parts = [Moments.of(batch.weights, groups, MAX_PILEUP + 1)]
        for fired in (batch.keys[rows] >= key for key in keys):
            parts.append(Moments.of(None if weights is None else weights[fired], groups[rows][fired], MAX_PILEUP + 1))
        return parts

    totals: list[Moments] = []
    for parts in stream(work):
        totals = [total + part for total, part in zip(totals, parts, strict=True)] if totals else parts
    return totals[0], totals[1:]
