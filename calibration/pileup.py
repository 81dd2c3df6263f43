"""Efficiency against pile-up mu, and its fit as a mu + b mu^2."""

from collections.abc import Sequence

import numpy as np

from qtrigger.calibration.efficiencies import Passing, Weighed
from qtrigger.calibration.search import ScoredChunk, Stream
from qtrigger.calibration.sums import Moments
from qtrigger.core.results import Result
from qtrigger.events.weights import MAX_PILEUP

_SHOWN_BINS = 12


class PileupPoint(Passing):
    pileup: float


class PileupFit(Result):
    a: float
    b: float
    covariance: list[list[float]]


class PileupCurve(Result):
    points: list[PileupPoint]
    fit: PileupFit | None


def pileup_curves(stream: Stream, keys: Sequence[int]) -> list[PileupCurve]:
    """For a cut at each key, from one pass. Events are grouped by their pile-up to the nearest whole number."""

    def work(chunk: ScoredChunk) -> list[Moments]:
        assert chunk.pileup is not None
        groups, (rows, weights) = np.floor(chunk.pileup + 0.5).astype(np.int64), chunk.counted()
        parts = [Moments.of(chunk.weights, groups, MAX_PILEUP + 1)]
        for fired in (chunk.keys[rows] >= key for key in keys):
            parts.append(Moments.of(None if weights is None else weights[fired], groups[rows][fired], MAX_PILEUP + 1))
        return parts

    totals: list[Moments] = []
    for parts in stream(work):
        totals = [total + part for total, part in zip(totals, parts, strict=True)] if totals else parts
    return [_curve(totals[0], passing) for passing in totals[1:]]


def _curve(whole: Moments, passing: Moments) -> PileupCurve:
    """A point merges neighbouring groups, while the fit takes each group alone."""
    totals, passed = whole.weights.floats(), passing.weights.floats()
    used = np.flatnonzero(totals > 0)
    parts = np.cumsum(whole.counts[used]) - whole.counts[used]
    points = []
    for part in np.unique(parts := parts * _SHOWN_BINS // whole.counts[used].sum()):
        groups = used[parts == part]
        found = Weighed.of(passing[groups].apply(np.sum), whole[groups].apply(np.sum))
        points.append(PileupPoint(pileup=np.average(groups, weights=totals[groups]), **vars(found.passing())))
    used = used[used > 0]
    if len(used) < 3 or passed[used].sum() <= 0:
        return PileupCurve(points=points, fit=None)

    # Variances come from the fitted curve: those of the counts would pull it towards the empty groups.
    design, shares = np.column_stack([used, used**2.0]), passed[used] / totals[used]
    mean, typical = passed[used].sum() / totals[used].sum(), passing.squares.floats().sum() / passed.sum()
    expected = mean * used / np.average(used, weights=totals[used])
    for _ in range(8):
        bounded = np.clip(expected, 0.01 * mean, 0.999)
        precisions = totals[used] / (typical * bounded * (1 - bounded))
        covariance = np.linalg.inv(design.T @ (design * precisions[:, None]))
        fitted = covariance @ design.T @ (precisions * shares)
        expected = design @ fitted
    return PileupCurve(points=points, fit=PileupFit(a=fitted[0], b=fitted[1], covariance=covariance.tolist()))
