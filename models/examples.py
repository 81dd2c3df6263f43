"""What a network trains on."""

from dataclasses import dataclass

import numpy as np

from qtrigger.core.fixed_point import FixedFormat
from qtrigger.models.networks.settings import NetworkSettings


@dataclass(frozen=True)
class Examples:
    """A model's inputs: rows of background, then of `signal`, or else `altered` ones with random objects put in."""

    values: np.ndarray
    format: FixedFormat
    altered: int
    signal: int = 0

    @property
    def size(self) -> int:
        """The values of one event."""
        return self.values.shape[1]

    @property
    def background(self) -> np.ndarray:
        return self.values[: self.events - self.signal]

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
