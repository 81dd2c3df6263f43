"""Efficiency against pile-up mu, and its fit as a mu + b mu^2."""

from typing import Any

import numpy as np

from qtrigger.calibration.efficiencies import Weighed
from qtrigger.calibration.sums import Moments

_SHOWN_BINS = 12


def against_pileup(whole: Moments, passing: Moments) -> dict[str, Any]:
    """From events grouped by whole pile-up. Points gather neighbouring groups; the fit takes each group alone."""
    totals, passed = whole.weights.floats(), passing.weights.floats()
    used = np.flatnonzero(totals > 0)
    parts = np.cumsum(whole.counts[used]) - whole.counts[used]
    points = []
    for part in np.unique(parts := parts * _SHOWN_BINS // whole.counts[used].sum()):
        groups = used[parts == part]
        found = Weighed.of(passing[groups].apply(np.sum), whole[groups].apply(np.sum))
        points.append({"pileup": float(np.average(groups, weights=totals[groups])), **vars(found.passing())})
    used = used[used > 0]
    if len(used) < 3 or passed[used].sum() <= 0:
        return {"points": points, "fit": None}

    # Variances come from the fitted curve: those of the counts would pull it towards the empty groups.
    design, shares = np.column_stack([used, used**2.0]), passed[used] / totals[used]
    mean, typical = passed[used].sum() / totals[used].sum(), passing.squares.floats().sum() / passed.sum()
    expected = mean * used / np.average(used, weights=totals[used])
    for _ in range(8):
        held = np.clip(expected, 0.01 * mean, 0.999)
        precisions = totals[used] / (typical * held * (1 - held))
        covariance = np.linalg.inv(design.T @ (design * precisions[:, None]))
        fitted = covariance @ design.T @ (precisions * shares)
        expected = design @ fitted
    return {"points": points, "fit": {"a": fitted[0].item(), "b": fitted[1].item(), "covariance": covariance.tolist()}}
