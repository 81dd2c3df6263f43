"""The seeded shuffle that splits a sample into disjoint shares."""

import math
from dataclasses import dataclass

import numpy as np

# The shuffle multiplies two event numbers in 63 bits.
MAX_EVENTS = 3_000_000_000


@dataclass(frozen=True)
class Share:
    """The events that a shuffle of `total` puts in places `start` to `stop`.

    Event i goes to place (stride * i + shift) mod total, so shares have exact sizes, need no memory, and draw evenly
    from files that are sorted by process or by time. The first `unshuffled` events keep their places.
    """

    total: int
    seed: int
    start: int
    stop: int
    unshuffled: int = 0

    def contains(self, events: np.ndarray) -> np.ndarray:
        random, total = np.random.default_rng([self.seed, self.total]), self.total - self.unshuffled
        # Near the golden ratio, multiples of the stride are spread most evenly.
        stride = int(total * random.uniform(0.6179, 0.6181))
        while math.gcd(stride, total) != 1:
            stride += 1
        place = (events * stride + random.integers(total)) % total + self.unshuffled
        if self.unshuffled:
            place = np.where(events < self.unshuffled, events, place)
        return (place >= self.start) & (place < self.stop)
