"""What a network trains on."""

from dataclasses import dataclass

import numpy as np

from qtrigger.core.fixed_point import FixedFormat
from qtrigger.models.networks.settings import NetworkSettings


@dataclass(frozen=True)
class Examples:
    """A model's inputs: rows of background, then of `signal`, or else `altered` ones with random objects put in.

    The background is in its files' order. A model that takes only a few events takes the first if `first_preferred`.
    """

    values: np.ndarray
    format: FixedFormat
    altered: int
    signal: int = 0
    first_preferred: bool = False

    @property
    def size(self) -> int:
        """The values of one event."""
        return self.values.shape[1]

    @property
    def background(self) -> np.ndarray:
        return self.values[: self.events - self.signal]

    def some_background(self, count: int) -> np.ndarray:
        """At most that many events: the first, or else from all over the files."""
        events = self.background
        if self.first_preferred or count >= len(events):
            return events[:count]
        return events[np.arange(count) * len(events) // count]

    @property
    def labels(self) -> np.ndarray:
        return np.repeat(np.array([0, 1], np.float32), [self.events - self.signal, self.signal])

    @property
    def events(self) -> int:
        return len(self.values) - self.altered

    def altered_places(self, settings: NetworkSettings) -> int:
        """How many places at the start of a batch go to altered events."""
        return int(settings.training.altered_share * settings.training.batch) if self.altered else 0

    def mixed(self, rows: np.ndarray, settings: NetworkSettings, random: np.random.Generator) -> np.ndarray:
        """Batches of row numbers, with random altered events in those places."""
        rows = rows.copy()
        places = rows[:, : self.altered_places(settings)]
        places[:] = self.events + random.integers(max(self.altered, 1), size=places.shape)
        return rows
