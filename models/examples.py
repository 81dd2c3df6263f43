"""What a network trains on."""

from dataclasses import dataclass

import numpy as np

from qtrigger.events.fixed import FixedFormat
from qtrigger.models.settings import NetworkSettings


@dataclass(frozen=True)
class Examples:
    """A network's inputs: rows of background, then `altered` rows of background with random objects put in."""

    values: np.ndarray
    format: FixedFormat
    altered: int

    @property
    def events(self) -> int:
        return len(self.values) - self.altered

    def altered_places(self, settings: NetworkSettings) -> int:
        """How many places at the start of a batch go to altered events."""
        return int(settings.training.altered_share * settings.training.batch) if self.altered else 0

    def mixed(self, rows: np.ndarray, settings: NetworkSettings, random: np.random.Generator) -> np.ndarray:
        rows = rows.copy()
        places = rows[:, : self.altered_places(settings)]
        places[:] = self.events + random.integers(max(self.altered, 1), size=places.shape)
        return rows
