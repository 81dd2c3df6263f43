"""The threshold engine: finds cuts in a stream of scores, for builds and for `calibrate` alike.

It takes one pass, unless a cut lies below the half million highest scores. Scores are handled as keys: integers in the
same order. An event passes when its key is at or above the threshold.
"""

import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from qtrigger.calibration.efficiencies import Weighed
from qtrigger.calibration.histograms import Histogram, Spectrum
from qtrigger.calibration.sample_sizes import exactly
from qtrigger.calibration.sums import Moments

CURVE_POINTS = 80
_NOTHING = Moments.counted(np.array(0))


@dataclass(frozen=True)
class ScoredChunk:
    """A chunk of scored events. For a pure rate, `left` is the probability that no other seed keeps each event."""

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

    def summary(self) -> tuple[Histogram, Moments, int]:
        """What `Survey.add` takes."""
        return self.histogram(), Moments.of_all(self.weights, len(self.keys)), self.saturated


# One pass over the events: calls the given function on each chunk, and gives its results.
Stream = Callable[[Callable[[ScoredChunk], Any]], Iterator[Any]]


@dataclass(frozen=True)
class Cut:
    """`failing` is the highest key that must fail, and `tied` events have it. `passing` sums the events above it."""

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


@dataclass
class Survey:
    """What one pass finds: the scores' spectrum, the sums over the `whole` sample, and the saturated input values."""

    spectrum: Spectrum
    whole: Moments = _NOTHING
    saturated: int = 0

    @staticmethod
    def of(stream: Stream) -> "Survey":
        found = Survey(Spectrum())
        for summary in stream(ScoredChunk.summary):
            found.add(*summary)
        return found

    def add(self, scores: Histogram, events: Moments, saturated: int) -> None:
        self.spectrum.add(scores)
        self.whole, self.saturated = self.whole + events, self.saturated + saturated

    def passing(self, key: int) -> Weighed:
        """At a cut among the scores that are kept exactly."""
        top = self.spectrum.top()
        return Weighed.of(top.from_top[int(np.searchsorted(top.bins, key))], self.whole)

    def curve(self) -> tuple[np.ndarray, list[Weighed]]:
        """Rising keys, and what passes a cut at each, spaced evenly in the logarithm of the events that pass."""
        found = {}
        wanted = np.geomspace(1, int(self.whole.counts), CURVE_POINTS).round()
        for histogram in (self.spectrum.coarse(), self.spectrum.top()):
            counts = histogram.from_top.counts[:-1]
            reached = wanted[wanted <= counts.max(initial=0)]
            for at in np.unique(len(counts) - 1 - np.searchsorted(counts[::-1], reached)):
                found[int(counts[at])] = histogram.edges[at], Weighed.of(histogram.from_top[at], self.whole)
        rising = [found[count] for count in sorted(found, reverse=True)]
        return np.array([key for key, _ in rising], np.int64), [passing for _, passing in rising]


def find_cuts(
    found: Survey, efficiencies: Sequence[float], confidence: float | None, stream: Stream | None = None
) -> list[Cut | None]:
    """For each efficiency, the loosest cut from which on all cuts meet it. None if it is met without any cut.

    The `stream` is read again if a cut lies in a coarse bin, which a complete spectrum does not have.
    """
    limits = [exactly(each) * found.whole.weights.fraction() for each in efficiencies]
    cuts = [_narrowed(found.spectrum, _NOTHING, limit, found.whole, confidence) for limit in limits]
    while stream and (windows := {at: cut for at, cut in enumerate(cuts) if isinstance(cut, _Window)}):

        def work(chunk: ScoredChunk, windows: dict[int, _Window] = windows) -> list[Histogram]:
            part = chunk.histogram()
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

    top = spectrum.top()
    if (at := highest_failing(top)) >= 0:
        lowest = int(top.bins[at + 1]) if at + 1 < len(top) else None
        return Cut(int(top.bins[at]), int(top.moments.counts[at]), lowest, top.from_top[at + 1] + above)
    if (at := highest_failing(coarse := spectrum.coarse())) < 0:
        return None
    # The next bin comes too, since the lowest score that passes may be in it.
    last = min(at + 1, len(coarse) - 1)
    return _Window(
        int(coarse.edges[at]), (int(coarse.bins[last]) + 1 << coarse.shift) - 1, coarse.from_top[last + 1] + above
    )
