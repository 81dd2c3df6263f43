"""The two passes over the events that come before tuning, and the events that they keep in memory for it."""

import operator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from qtrigger.calibration.efficiencies import require_weight
from qtrigger.calibration.histograms import Histogram
from qtrigger.calibration.sums import Moments
from qtrigger.core.errors import InputError
from qtrigger.events.samples import WEIGHT, Measured, Sample
from qtrigger.menus.candidates import HISTOGRAM_BINS, histogram_of
from qtrigger.menus.seeds import Menu
from qtrigger.menus.supplies import MenuChunk

MAX_COLLECTED_BYTES = 600_000_000
_Surveyed = tuple[Moments, list[Histogram]]


@dataclass(frozen=True)
class CollectedEvents:
    """The events that can fire a seed of the search, with weights as shares of their sample.

    `left` is the probability that the other seeds leave each, and `taken` the share of the sample that those keep.
    """

    levels: np.ndarray
    weights: np.ndarray
    left: np.ndarray
    taken: float


def survey(menu: Menu, sample: Sample) -> tuple[Moments, dict[str, Histogram]]:
    """All the events, and a histogram of each seed's levels."""

    def work(measured: Measured) -> _Surveyed:
        weights, chunk = measured.extras.get(WEIGHT), MenuChunk(menu, measured.extras)
        parts = [histogram_of(seed, chunk.levels(seed), weights) for seed in menu.seeds]
        return Moments.of_all(weights, chunk.count), parts

    def merged(first: _Surveyed, second: _Surveyed) -> _Surveyed:
        return first[0] + second[0], [a.plus(b, HISTOGRAM_BINS) for a, b in zip(first[1], second[1], strict=True)]

    whole, histograms = reduce(merged, sample.map_measured(None, work, "finding thresholds"))
    require_weight(whole, sample.name)
    return whole, {seed.name: each for seed, each in zip(menu.seeds, histograms, strict=True)}


def collect(menu: Menu, cuts: dict[int, np.ndarray | None], sample: Sample) -> CollectedEvents:
    """`cuts` has the candidates for each seed of the search, by its place; None for a seed that keeps its decisions."""

    def work(measured: Measured) -> tuple[Moments, Moments, tuple[np.ndarray, ...]]:
        chunk, count = MenuChunk(menu, measured.extras), len(measured.values)
        weights, passed = measured.extras.get(WEIGHT, np.ones(count)), []
        left = chunk.missed([seed for at, seed in enumerate(menu.seeds) if at not in cuts])
        for at, found in cuts.items():
            if found is None:
                passed.append(chunk.fires(menu.seeds[at]).astype(np.uint16))
            else:
                passed.append(np.zeros(count, np.uint16))
                levels = chunk.levels(menu.seeds[at])
                rows = np.flatnonzero(levels >= found[0])
                passed[-1][rows] = np.searchsorted(found, levels[rows], "right")
        rows = np.flatnonzero(np.any(passed, axis=0))
        sums = Moments.of_all(weights, count), Moments.of_all((weights * (1 - left))[left < 1], count)
        return *sums, (np.array(passed).T[rows], weights[rows], left[rows])

    parts, size = [], 0
    for part in sample.map_measured(None, work, "collecting events"):
        parts.append(part)
        size += 3 * sum(array.nbytes for array in part[2])
        if size > MAX_COLLECTED_BYTES:
            raise InputError(
                f"{sample.name}: the events that can fire a tuned seed take over {MAX_COLLECTED_BYTES / 1e6:.0f} MB. "
                "Narrow the choice with tune.min, rate or smaller tune.prescales, or give fewer events."
            )
    wholes, takens, arrays = zip(*parts, strict=True)
    whole, taken = reduce(operator.add, wholes), reduce(operator.add, takens)
    require_weight(whole, sample.name)
    levels, weights, left = map(np.concatenate, zip(*arrays, strict=True))
    total = float(whole.weights.floats())
    return CollectedEvents(levels, weights / total, left, float(taken.weights.floats()) / total)
