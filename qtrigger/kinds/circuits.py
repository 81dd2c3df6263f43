"""Heads that are one circuit: the quantum autoencoder, and any other."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from qtrigger.core.arrays import Reals
from qtrigger.core.errors import InputError
from qtrigger.kinds.base import Head, HeadInput, Tapped, Taps
from qtrigger.models.encodings import Encoding
from qtrigger.quantum.architectures import Entangler, autoencoder_circuit
from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.simulators.tensor_train import TensorTrain
from qtrigger.quantum.state_vector import StateVector
from qtrigger.toolchain.lowering.circuits import as_chain, circuit_lowering
from qtrigger.toolchain.lowering.classical import lower_encoding
from qtrigger.toolchain.lowering.gates import lower_gates
from qtrigger.toolchain.lowering.settings import AutoencoderSurrogate, CircuitSurrogate
from qtrigger.toolchain.lowering.tensor_train import lower_tensor_train
from qtrigger.toolchain.lowering.word_lengths import lower_within
from qtrigger.toolchain.program import Draft, Tensor

_PENNYLANE_QUBITS = 16
# Up to here, a state vector is as fast as a tensor train.
_SMALL_QUBITS = 10


@dataclass(frozen=True)
class QuantumHead(Head):
    """A quantum autoencoder. `angles` gives its rotations in units of pi."""

    kind: Literal["quantum-autoencoder"]
    angles: Encoding
    entangler: Entangler
    parameters: Reals
    surrogate: AutoencoderSurrogate

    @cached_property
    def train(self) -> TensorTrain:
        return TensorTrain.of(autoencoder_circuit(len(self.angles.gains), self.entangler))

    @cached_property
    def circuit(self) -> Circuit:
        return self.train.circuit.bound(self.parameters)

    def radians(self, features: np.ndarray) -> np.ndarray:
        return np.pi * self.angles(features)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self._scorer(self.radians(features), 1)

    @cached_property
    def _scorer(self) -> Callable[[np.ndarray, int], np.ndarray]:
        return self.train.scorer(self.parameters)

    def lower(self, lowering: HeadInput) -> Taps:
        angles = lower_encoding(lowering.draft, "angles", lowering.features, self.angles)
        groups = np.split(self.radians(lowering.values), np.cumsum(list(map(len, lowering.samples)))[:-1])
        self.lower_angles(lowering.draft, angles, groups)
        return {"angles": [angles.index]}

    def lower_angles(self, draft: Draft, angles: Tensor, samples: list[np.ndarray]) -> Tensor:
        """The score, from angles in units of pi. `samples` are groups of typical angles in radians."""
        bits, cordic = self.surrogate.precision_bits, self.surrogate.sines == "cordic"
        if self.surrogate.form == "gates":
            return lower_gates(draft, angles, self.train.circuit, self.parameters, bits)
        return lower_tensor_train(draft, angles, self.train.chain(self.parameters), samples, 2.0**-bits, cordic, True)

    def reference(self, tapped: Tapped) -> tuple[str, np.ndarray]:
        return _reference(self.circuit, np.pi * tapped["angles"][0])


@dataclass(frozen=True)
class CircuitHead(Head):
    """A trained circuit, whose features in radians are those of the `angles`, or the head's own without any."""

    kind: Literal["circuit"]
    circuit: Circuit
    surrogate: CircuitSurrogate
    angles: Encoding | None = None

    def radians(self, features: np.ndarray) -> np.ndarray:
        return self.angles(features) if self.angles else features

    def __call__(self, features: np.ndarray) -> np.ndarray:
        outputs = self.outputs(self.radians(features))
        return outputs if outputs.shape[1] > 1 else outputs[:, 0]

    @cached_property
    def outputs(self) -> Callable[[np.ndarray], np.ndarray]:
        """From features in radians."""
        if self.circuit.qubits > _SMALL_QUBITS:
            with suppress(InputError):
                return as_chain(self.circuit).outputs
        return partial(StateVector(self.circuit).outputs, threads=1)

    def lower(self, lowering: HeadInput) -> Taps:
        angles = lowering.features
        if self.angles:
            angles = lower_encoding(lowering.draft, "features", angles, self.angles)
        radians, surrogate = replace(lowering, features=angles).values, self.surrogate
        form, lower = circuit_lowering(
            self.circuit, angles, radians, lowering.target, surrogate.form, surrogate.sines == "cordic"
        )
        lower_within(lowering.draft, lower, lowering.codes, self.outputs(radians), surrogate.error)
        return {"angles": [angles.index], form: []}

    def reference(self, tapped: Tapped) -> tuple[str, np.ndarray]:
        return _reference(self.circuit, tapped["angles"][0])


def _reference(circuit: Circuit, radians: np.ndarray) -> tuple[str, np.ndarray]:
    if circuit.qubits > _PENNYLANE_QUBITS:
        return "exact tensor train", as_chain(circuit).outputs(radians)
    from qtrigger.quantum.reference import affordable, reference_outputs

    return "PennyLane", reference_outputs(circuit, np.zeros(0), radians[: affordable(circuit)])
