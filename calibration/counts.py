"""How many events have each score. Counts merge exactly, so results do not depend on how events were chunked."""

from collections.abc import Iterable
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
        """The score of the event that has `rank` events before it, counting from the top."""
        return self.scores[::-1][np.searchsorted(self._from_top[-2::-1], ranks, side="right")]


class Tally:
    """Adds up counts as they come. It merges only when as much has arrived as it holds, so the work stays linear."""

    def __init__(self, parts: Iterable[ScoreCounts] = ()) -> None:
        self._parts: list[ScoreCounts] = []
        self._waiting = 0
        for part in parts:
            self.add(part)

    def add(self, part: ScoreCounts) -> None:
        self._parts.append(part)
        self._waiting += len(part.scores)
        if self._waiting > len(self._parts[0].scores) + (1 << 18):
            self.total()

    def total(self) -> ScoreCounts:
        scores = np.concatenate([part.scores for part in self._parts])
        order = np.argsort(scores, kind="stable")
        scores, counts = scores[order], np.concatenate([part.counts for part in self._parts])[order]
        starts = np.flatnonzero(np.append(True, scores[1:] != scores[:-1])[: len(scores)])
        self._parts, self._waiting = [ScoreCounts(scores[starts], np.add.reduceat(counts, starts))], 0
        return self._parts[0]
