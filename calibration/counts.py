"""How many events have each score, and from that how well the score separates a signal from the background."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class ScoreCounts:
    """Distinct scores in rising order, and their counts. `sums` are of the events' weights, and of their squares."""

    scores: np.ndarray
    counts: np.ndarray
    sums: tuple[np.ndarray, np.ndarray] | None = None

    @staticmethod
    def of(scores: np.ndarray, weights: np.ndarray | None = None) -> "ScoreCounts":
        if weights is None:
            return ScoreCounts(*np.unique(scores, return_counts=True))
        distinct, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
        return ScoreCounts(distinct, counts, (np.bincount(places, weights), np.bincount(places, weights**2)))

    @property
    def weights(self) -> np.ndarray:
        return self.sums[0] if self.sums else self.counts

    @cached_property
    def _from_top(self) -> np.ndarray:
        return _summed_from_top(self.counts)

    @cached_property
    def _shares_from_top(self) -> np.ndarray:
        summed = _summed_from_top(self.weights)
        return summed / summed[0]

    @property
    def events(self) -> int:
        return self._from_top[0].item()

    def at_least(self, thresholds: np.ndarray | float) -> np.ndarray:
        """How many events, whatever their weights."""
        return self._from_top[np.searchsorted(self.scores, thresholds, side="left")]

    def share_at_least(self, thresholds: np.ndarray | float) -> np.ndarray:
        return self._shares_from_top[np.searchsorted(self.scores, thresholds, side="left")]

    def share_above(self, scores: np.ndarray) -> np.ndarray:
        """The share of the weight that scores higher, a tie counting half."""
        return (self.share_at_least(scores) + self._shares_from_top[np.searchsorted(self.scores, scores, "right")]) / 2

    def highest(self, ranks: np.ndarray | int) -> np.ndarray:
        """The score of the event that has `rank` events above it."""
        return self.scores[::-1][np.searchsorted(self._from_top[-2::-1], ranks, side="right")]


def _summed_from_top(values: np.ndarray) -> np.ndarray:
    return np.append(np.cumsum(values[::-1])[::-1], 0)


def auc(background: ScoreCounts, signal: ScoreCounts) -> float:
    """The probability that a signal event scores above a background event, a tie counting half."""
    return 1 - float(np.sum(background.share_above(signal.scores) * signal.weights) / signal.weights.sum())


def roc_curve(background: ScoreCounts, signal: ScoreCounts) -> list[list[float]]:
    """Background and signal efficiency, at cuts spaced evenly in the first and in its logarithm."""
    ranks = np.concatenate([np.geomspace(1, background.events, 60), np.linspace(1, background.events, 30)])
    cuts = np.unique(background.highest(ranks.astype(np.int64) - 1))
    return [sample.share_at_least(cuts).tolist() for sample in (background, signal)]
