"""How well scores separate a signal from the background."""

import numpy as np

from qtrigger.calibration.counts import ScoreCounts


def auc(background: ScoreCounts, signal: ScoreCounts) -> float:
    """The chance that a signal event scores above a background event, a tie counting half."""
    return 1 - float(np.sum(background.share_above(signal.scores) * signal.counts)) / signal.events


def roc_curve(background: ScoreCounts, signal: ScoreCounts, points: int = 60) -> tuple[np.ndarray, np.ndarray]:
    """Background and signal efficiency, at cuts spaced evenly in the first and in its logarithm."""
    ranks = [
        spaced(1, background.events, count) for spaced, count in ((np.geomspace, points), (np.linspace, points // 2))
    ]
    cuts = np.unique(background.highest(np.concatenate(ranks).astype(np.int64) - 1))
    return background.at_least(cuts) / background.events, signal.at_least(cuts) / signal.events
