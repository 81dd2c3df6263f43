"""What every head does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.program import Draft, Tensor
from qtrigger.toolchain.target import Target

# For each part of a detector, the operations of its Program whose results are compared with the part's source.
Taps = dict[str, list[int]]
# The emulator's values of those operations, for some events. `features` are what the head reads.
Tapped = Mapping[str, list[np.ndarray]]


@dataclass(frozen=True)
class HeadInput:
    """A Program that has got as far as a head's `features`. `samples` are groups of typical codes, background first."""

    draft: Draft
    features: Tensor
    target: Target
    samples: list[np.ndarray]

    @cached_property
    def codes(self) -> np.ndarray:
        return np.concatenate(self.samples)

    @cached_property
    def values(self) -> np.ndarray:
        """The features of those codes, as the firmware has them."""
        found = Emulator(self.draft.finish(), [self.features.index]).run(self.codes)
        return np.ldexp(found, -self.features.fraction)


class Head(ABC):
    @abstractmethod
    def __call__(self, features: np.ndarray) -> np.ndarray:
        """In floating point and on one thread: a score for each event, or a row if there are several outputs."""

    @abstractmethod
    def lower(self, lowering: HeadInput) -> Taps:
        """Adds the operations from the features to the outputs."""

    def differences(self, tapped: Tapped) -> dict[str, np.ndarray]:
        """For each part that a library computes to the bit: the events on which the emulator differs from it."""
        return {}

    def reference(self, tapped: Tapped) -> tuple[str, np.ndarray] | None:
        """If the firmware is a surrogate: the name of what it stands for, and its outputs for the first events."""
        return None
