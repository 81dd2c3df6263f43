"""How many events have each score, and from that how well the score separates a signal from the background."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class ScoreCounts:
    """Distinct scores in rising order, and their counts."""

    scores: np.ndarray
    counts: np.ndarray

    @staticmethod
    def of(scores: np.ndarray) -> "ScoreCounts":
        return ScoreCounts(*np.unique(scores, return_counts=True))

    @cached_property
    def _from_top(self) -> np.ndarray:
        return np.append(np.cumsum(self.counts[::-1])[::-1], 0)

    @property
    def events(self) -> int:
        return self._from_top[0].item()

    def at_least(self, thresholds: np.ndarray | float) -> np.ndarray:
        return self._from_top[np.searchsorted(self.scores, thresholds, side="left")]

    def above(self, thresholds: np.ndarray | float) -> np.ndarray:
        return self._from_top[np.searchsorted(self.scores, thresholds, side="right")]

    def share_above(self, scores: np.ndarray) -> np.ndarray:
        """The share of the events that score higher, a tie counting half."""
        return (self.at_least(scores) + self.above(scores)) / (2 * self.events)

    def highest(self, ranks: np.ndarray | int) -> np.ndarray:
        """The score of the event that has `rank` events above it."""
        return self.scores[::-1][np.searchsorted(self._from_top[-2::-1], ranks, side="right")]


def auc(background: ScoreCounts, signal: ScoreCounts) -> float:
    """The probability that a signal event scores above a background event, a tie counting half."""
    return 1 - float(np.sum(background.share_above(signal.scores) * signal.counts)) / signal.events


def roc_curve(background: ScoreCounts, signal: ScoreCounts) -> list[list[float]]:
    """Background and signal efficiency, at cuts spaced evenly in the first and in its logarithm."""
    ranks = np.concatenate([np.geomspace(1, background.events, 60), np.linspace(1, background.events, 30)])
    cuts = np.unique(background.highest(ranks.astype(np.int64) - 1))
    return [(sample.at_least(cuts) / sample.events).tolist() for sample in (background, signal)]
