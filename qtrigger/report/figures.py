"""How a score does, as the numbers that a report draws."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from qtrigger.calibration.counts import ScoreCounts
from qtrigger.calibration.roc import auc, roc_curve
from qtrigger.calibration.thresholds import Passing


def performance(background: ScoreCounts, signals: Mapping[str, ScoreCounts], threshold: float) -> dict[str, Any]:
    """The background that passes, and each signal's AUC, efficiency and ROC curve."""
    results = {
        name: {
            "auc": auc(background, signal),
            **vars(Passing.at(signal, threshold)),
            "roc": np.array(roc_curve(background, signal)).tolist(),
        }
        for name, signal in signals.items()
    }
    mean = float(np.mean([result["auc"] for result in results.values()])) if results else None
    return {"background": vars(Passing.at(background, threshold)), "signals": results, "mean_auc": mean}


def distributions(
    background: ScoreCounts, signals: Mapping[str, ScoreCounts], unit: float, edges: np.ndarray
) -> dict[str, Any]:
    """The share of each sample between neighbouring edges, the outer bins taking all that lies beyond."""

    def shares(counts: ScoreCounts) -> list[float]:
        return (-np.diff([counts.events, *counts.at_least(edges[1:-1] / unit), 0]) / counts.events).tolist()

    return {
        "edges": edges.tolist(),
        "background": shares(background),
        "signals": {name: shares(each) for name, each in signals.items()},
    }


def score_edges(background: ScoreCounts, signals: Mapping[str, ScoreCounts], unit: float) -> np.ndarray:
    """Bins whose edges lie between integer scores, so that none is empty for being too narrow.

    They are logarithmic, unless scores are negative.
    """
    low = int(background.highest(int(0.999 * background.events)))
    if low < 0:
        high = max(int(counts.highest(counts.events // 200)) for counts in (background, *signals.values()))
        return (np.unique(np.round(np.linspace(low, max(high, background.scores[-1]) + 2, 40))) - 0.5) * unit
    low, high = max(low, 1), max(int(counts.scores[-1]) for counts in (background, *signals.values()))
    return (np.unique(np.round(np.geomspace(low, max(high, low) + 2, 30))) - 0.5) * unit
