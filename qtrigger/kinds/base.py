"""What a kind of model provides: the settings that fit it, and the trained head that scores and lowers itself.

A head is the last part of a detector, from its features to its outputs. To lower it is to write it as
operations of a Program.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from qtrigger.core.settings import Settings
from qtrigger.kinds.registry import any_kind
from qtrigger.models.examples import Examples
from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.devices.plans import DevicePlan, Readout
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.lowering.whole_range import InputRange
from qtrigger.toolchain.lowering.word_lengths import StatedError, lower_within
from qtrigger.toolchain.program import Draft, Tensor
from qtrigger.toolchain.target import Budget, Target

# For each part of a detector, the numbers of the operations whose results `verify` compares with a reference.
Probes = dict[str, list[int]]
# The emulator's values of those operations, for some events. The head reads the "features" and gives the "outputs".
Probed = Mapping[str, list[np.ndarray]]
# A firmware form's usual word lengths, and what writes it from (draft, angles, groups of typical angles, bits).
FirmwareForm = tuple[range, Callable[[Draft, Tensor, list[np.ndarray], int], Tensor]]


@dataclass(frozen=True)
class HeadInput:
    """A Program written as far as a head's `features`. `samples` are groups of typical codes, background first."""

    draft: Draft
    features: Tensor
    target: Target
    samples: list[np.ndarray]

    @cached_property
    def inputs(self) -> InputRange:
        bounds = self.draft.input.bounds
        return InputRange(bounds.low.astype(np.int64), bounds.high.astype(np.int64), np.concatenate(self.samples))

    @cached_property
    def features_of(self) -> Callable[[np.ndarray], np.ndarray]:
        """From input codes to the features, as the firmware has them."""
        emulator = Emulator(self.draft.finish(), [self.features.index])
        return lambda codes: np.ldexp(emulator.run(codes), -self.features.fraction)

    @cached_property
    def values(self) -> np.ndarray:
        """The features of the samples."""
        return self.features_of(self.inputs.typical)

    def lower_within(
        self,
        error: float,
        exact: Callable[[np.ndarray], np.ndarray],
        lower: Callable[[Draft, int], object],
    ) -> None:
        """Calls `lower(draft, bits)` with the fewest bits that keep all outputs within `error` of `exact(features)`."""
        lower_within(self.draft, self.features, lower, exact, self.inputs, error)


class Head(ABC):
    """A kind of head is a frozen dataclass with a `kind`. Its fields are what model.json stores."""

    # Whether its firmware only approximates it, so that `verify` measures the error.
    approximates: ClassVar[bool] = False

    @abstractmethod
    def __call__(self, features: np.ndarray) -> np.ndarray:
        """In floating point and on one thread: a score for each event, or a row if there are several outputs."""

    @abstractmethod
    def lower(self, given: HeadInput) -> Probes:
        """Adds the operations from the features to the outputs."""

    def measured(self, given: HeadInput, probes: Probes) -> Self:
        """The head as it is stored, once it has been lowered."""
        return self

    def lower_fixed_part(self, given: HeadInput) -> Probes:
        """The first of its operations, as far as no samples are needed. `verify` compares their last results."""
        return {}

    def differences(self, probed: Probed) -> dict[str, np.ndarray]:
        """For each part that a library computes to the bit: the events on which the emulator differs from it."""
        return {}

    def stated_error(self) -> StatedError | None:
        """What `verify` holds an approximation to."""
        return None

    @property
    def squashes(self) -> bool:
        """Whether its outputs may be flat nearly everywhere, as a sigmoid's are."""
        return False

    def exact(self, probed: Probed) -> np.ndarray:
        """The outputs that the firmware approximates."""
        return self(probed["features"][0])

    def reference(self, probed: Probed) -> tuple[str, np.ndarray]:
        """The same from an independent simulator, if there is one: its name, and its outputs for the first events."""
        return "float model", self.exact(probed)

    def limited_scores(
        self, features: np.ndarray, rank: int | None, shots: int | None, random: np.random.Generator
    ) -> np.ndarray:
        """The scores with an observable cut to `rank`, or circuits sampled with `shots`, if the head has either."""
        return self(features)

    def as_quantum(self) -> "QuantumHead | None":
        return None


class QuantumHead(Head):
    """A head that a quantum device can score."""

    approximates = True
    readouts: ClassVar[tuple[Readout, ...]] = ("direct",)
    has_gram_matrix: ClassVar[bool] = False
    # Radians in one unit of the firmware's angles.
    angle_unit: ClassVar[float] = 1.0

    def as_quantum(self) -> "QuantumHead | None":
        return self

    @abstractmethod
    def encoding_circuit(self) -> Circuit:
        """The circuit that an event goes through."""

    def radians(self, features: np.ndarray) -> np.ndarray:
        """That circuit's features."""
        return features

    @abstractmethod
    def device_plan(self, features: np.ndarray, readout: Readout = "direct", gram: bool = False) -> DevicePlan:
        """From the firmware's angles in radians, or else its features. `gram` asks for the Gram matrix."""

    def suits_extrapolation(self, readout: Readout) -> bool:
        """Whether zero-noise extrapolation may be its default, on a device whose gates are noisy enough."""
        return False

    def retrained(self, features: np.ndarray, gram: np.ndarray, nu: float) -> Self:
        """Fitted again to a measured Gram matrix, if it has one."""
        raise NotImplementedError

    def firmware_forms(self) -> dict[str, FirmwareForm]:
        """Those that `study surrogates` compares."""
        return {}


Layers = Annotated[int, Field(ge=1, le=32)]
# A trained head, and its loss as it trained.
Fitted = tuple[Head, list[float]]


class ModelSettings(Settings):
    """An entry of a recipe's `models`. docs/recipes.md describes each key."""

    # Whether it trains on signal too.
    supervised: ClassVar[bool] = False
    # If so, it is spared the standard encoding, which would only add latency.
    scales_its_features: ClassVar[bool] = False

    kind: str
    embedded: bool = True
    budget: Budget = Budget()

    @abstractmethod
    def fit(self, name: str, examples: Examples, random: np.random.Generator) -> list[Fitted]:
        """One head, or several restarts that are about equally good."""

    def uncapped(self, events: int) -> Self:
        """The settings that train on all of so many events, whatever limit of their own they had."""
        return self

    def smaller(self, head: Any, features: np.ndarray) -> Iterator[tuple[Self, Head, bool]]:
        """The steps of a budget search: the settings, the head made from this one, and whether retraining helps it."""
        return iter(())

    @property
    def depth(self) -> int | None:
        """Of a circuit that a report compares at several depths."""
        return None


class LatentModel(ModelSettings):
    """A model that is fitted to only a few background `events`, as the latent-space detectors are."""

    events: int

    @property
    def is_quantum(self) -> bool:
        return False

    @abstractmethod
    def fit_features(self, features: np.ndarray, random: np.random.Generator) -> Fitted: ...

    def fit(self, name: str, examples: Examples, random: np.random.Generator) -> list[Fitted]:
        return [self.fit_features(examples.some_background(self.events).astype(np.float64), random)]

    def uncapped(self, events: int) -> Self:
        return self.model_copy(update={"events": events})


AnyModel = Annotated[ModelSettings, any_kind(ModelSettings)]
AnyHead = Annotated[Head, any_kind(Head)]
AnyQuantumHead = Annotated[QuantumHead, any_kind(QuantumHead)]
