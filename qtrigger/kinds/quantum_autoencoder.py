"""A quantum autoencoder. The score is the probability that any of its trash qubits is found in 1."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from qtrigger.core.arrays import Reals
from qtrigger.core.settings import Settings
from qtrigger.kinds.base import FirmwareForm, Fitted, Head, HeadInput, ModelSettings, Probed, Probes, QuantumHead
from qtrigger.kinds.circuit import circuit_reference
from qtrigger.models.encodings import Encoding, centred_angles, spanning_angles
from qtrigger.models.examples import Examples
from qtrigger.quantum.architectures import Entangler, autoencoder_circuit, with_swap_test
from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.devices.plans import DevicePlan, Readout
from qtrigger.quantum.simulators.conversion import tensor_train
from qtrigger.quantum.simulators.tensor_train import TensorTrain
from qtrigger.quantum.training import CircuitTraining, train_circuit
from qtrigger.toolchain.lowering.classical import lower_encoding
from qtrigger.toolchain.lowering.gates import MAX_QUBITS, lower_gates
from qtrigger.toolchain.lowering.settings import Sines
from qtrigger.toolchain.lowering.tensor_train import lower_tensor_train
from qtrigger.toolchain.lowering.word_lengths import StatedError, errors_of
from qtrigger.toolchain.program import Draft, Tensor

# A budget search goes no lower.
_LEAST_PRECISION_BITS = 6
# The stated error is this many times the largest that a search finds, so that no other event exceeds it.
_ERROR_MARGIN = 2


class AutoencoderSurrogate(Settings):
    form: Literal["tensor-train", "gates"] = "tensor-train"
    sines: Sines = "table"
    precision_bits: int = Field(default=8, ge=3, le=18)


class QuantumAutoencoder(ModelSettings):
    kind: Literal["quantum-autoencoder"]
    entangler: Entangler = "local"
    angles: Literal["centred", "span"] = "centred"
    training: CircuitTraining = CircuitTraining()
    surrogate: AutoencoderSurrogate = AutoencoderSurrogate()

    def fit(self, name: str, examples: Examples, random: np.random.Generator) -> list[Fitted]:
        events, centred = examples.background, self.angles == "centred"
        angles = centred_angles(examples.format, examples.size) if centred else spanning_angles(events, examples.format)
        circuit = autoencoder_circuit(examples.size, self.entangler)
        parameters, losses = train_circuit(circuit, events, lambda rows: np.pi * angles(rows), self.training, random)
        return [(QuantumAutoencoderHead(self.kind, angles, self.entangler, parameters, self.surrogate), losses)]

    def uncapped(self, events: int) -> Self:
        return self.model_copy(update={"training": self.training.model_copy(update={"events": None})})

    def smaller(self, head: "QuantumAutoencoderHead", features: np.ndarray) -> Iterator[tuple[Self, Head, bool]]:
        if (bits := head.surrogate.precision_bits) > _LEAST_PRECISION_BITS:
            shorter = head.surrogate.model_copy(update={"precision_bits": bits - 1})
            yield self.model_copy(update={"surrogate": shorter}), replace(head, surrogate=shorter), False


@dataclass(frozen=True)
class QuantumAutoencoderHead(QuantumHead):
    """`angles` gives its rotations in units of pi. `error` is stated when it is lowered."""

    readouts: ClassVar[tuple[Readout, ...]] = ("direct", "swap-test")
    angle_unit: ClassVar[float] = np.pi

    kind: Literal["quantum-autoencoder"]
    angles: Encoding
    entangler: Entangler
    parameters: Reals
    surrogate: AutoencoderSurrogate
    error: StatedError | None = None

    @cached_property
    def train(self) -> TensorTrain:
        return tensor_train(self.circuit)

    @cached_property
    def circuit(self) -> Circuit:
        return autoencoder_circuit(len(self.angles.gains), self.entangler).bound(self.parameters)

    def encoding_circuit(self) -> Circuit:
        return self.circuit

    def radians(self, features: np.ndarray) -> np.ndarray:
        return np.pi * self.angles(features)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self._scores(self.angles(features))

    def lower(self, given: HeadInput) -> Probes:
        angles, surrogate = lower_encoding(given.draft, "angles", given.features, self.angles), self.surrogate
        groups = np.split(self.radians(given.values), np.cumsum(list(map(len, given.samples)))[:-1])
        self._lower_angles(given.draft, angles, groups, surrogate.precision_bits, surrogate.form, surrogate.sines)
        return {"angles": [angles.index]}

    def measured(self, given: HeadInput, probes: Probes) -> Self:
        inputs = given.inputs.with_peaks(lambda codes: self(given.features_of(codes)))
        largest = inputs.largest(errors_of(given.draft.finish(), probes["angles"][0], self._scores))
        return replace(self, error=StatedError(float(f"{_ERROR_MARGIN * largest + 1e-9:.2g}")))

    def lower_fixed_part(self, given: HeadInput) -> Probes:
        return {"angles": [lower_encoding(given.draft, "angles", given.features, self.angles).index]}

    def stated_error(self) -> StatedError | None:
        return self.error

    def _scores(self, angles: np.ndarray) -> np.ndarray:
        return self.train.outputs(np.pi * angles, 1)[:, 0]

    def exact(self, probed: Probed) -> np.ndarray:
        return self._scores(probed["angles"][0])

    def _lower_angles(
        self, draft: Draft, angles: Tensor, samples: list[np.ndarray], bits: int, form: str, sines: Sines
    ) -> Tensor:
        if form == "gates":
            return lower_gates(draft, angles, self.circuit, bits)
        return lower_tensor_train(draft, angles, self.train, samples, 2.0**-bits, sines == "cordic", True)

    def firmware_forms(self) -> dict[str, FirmwareForm]:
        forms: dict[str, Any] = {
            "tensor train, tables": (range(4, 13), partial(self._lower_angles, form="tensor-train", sines="table")),
            "tensor train, CORDIC": (range(4, 13), partial(self._lower_angles, form="tensor-train", sines="cordic")),
        }
        if self.circuit.qubits <= MAX_QUBITS:
            forms["gate by gate, CORDIC"] = range(6, 19), partial(self._lower_angles, form="gates", sines="cordic")
        return forms

    def reference(self, probed: Probed) -> tuple[str, np.ndarray]:
        return circuit_reference(self.circuit, np.pi * probed["angles"][0])

    def device_plan(self, features: np.ndarray, readout: Readout = "direct", gram: bool = False) -> DevicePlan:
        circuit = self.circuit if readout == "direct" else with_swap_test(self.circuit)
        return DevicePlan.one_run_each(circuit, features, lambda: self.train.outputs(features)[:, 0])

    def suits_extrapolation(self, readout: Readout) -> bool:
        # Extrapolation doubles the cost, and pays only while the errors of all the gates together are small.
        return readout == "direct"
