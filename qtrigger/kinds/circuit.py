"""A head that is any one trained circuit. Re-uploading classifiers and users' QNodes both become one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from qtrigger.kinds.base import HeadInput, Probed, Probes, QuantumHead
from qtrigger.models.encodings import Encoding
from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.devices.plans import DevicePlan, Readout
from qtrigger.quantum.simulators.conversion import find_tensor_train, tensor_train
from qtrigger.quantum.simulators.tensor_train import TensorTrain
from qtrigger.quantum.state_vector import StateVector
from qtrigger.toolchain.lowering.circuits import circuit_lowering
from qtrigger.toolchain.lowering.classical import lower_encoding
from qtrigger.toolchain.lowering.settings import CircuitSurrogate
from qtrigger.toolchain.lowering.word_lengths import StatedError
from qtrigger.toolchain.program import Tensor

_PENNYLANE_QUBITS = 16
# Up to here, a state vector is as fast as a tensor train.
_SMALL_QUBITS = 10


@dataclass(frozen=True)
class CircuitHead(QuantumHead):
    """`angles` turns the head's features into the circuit's, in radians. Without it, they are the same."""

    kind: Literal["circuit"]
    circuit: Circuit
    surrogate: CircuitSurrogate
    angles: Encoding | None = None

    def encoding_circuit(self) -> Circuit:
        return self.circuit

    def radians(self, features: np.ndarray) -> np.ndarray:
        return self.angles(features) if self.angles else features

    def __call__(self, features: np.ndarray) -> np.ndarray:
        outputs = self.outputs(self.radians(features))
        return outputs if outputs.shape[1] > 1 else outputs[:, 0]

    @cached_property
    def outputs(self) -> Callable[[np.ndarray], np.ndarray]:
        """From features in radians."""
        if self.circuit.qubits > _SMALL_QUBITS and isinstance(train := find_tensor_train(self.circuit), TensorTrain):
            return partial(train.outputs, threads=1)
        return partial(StateVector(self.circuit).outputs, threads=1)

    def _lower_radians(self, given: HeadInput) -> Tensor:
        return lower_encoding(given.draft, "features", given.features, self.angles) if self.angles else given.features

    def lower(self, given: HeadInput) -> Probes:
        given, cordic = replace(given, features=self._lower_radians(given)), self.surrogate.sines == "cordic"
        angles = given.features
        form, lower = circuit_lowering(self.circuit, angles, given.values, given.target, self.surrogate.form, cordic)
        given.lower_within(self.surrogate.error, self.outputs, lower)
        return {"angles": [angles.index], form: []}

    def lower_fixed_part(self, given: HeadInput) -> Probes:
        return {"angles": [self._lower_radians(given).index]}

    def stated_error(self) -> StatedError:
        return StatedError(self.surrogate.error)

    def exact(self, probed: Probed) -> np.ndarray:
        return self.outputs(probed["angles"][0])

    def reference(self, probed: Probed) -> tuple[str, np.ndarray]:
        return circuit_reference(self.circuit, probed["angles"][0])

    def device_plan(self, features: np.ndarray, readout: Readout = "direct", gram: bool = False) -> DevicePlan:
        return DevicePlan.one_run_each(self.circuit, features, lambda: self.outputs(features))


def circuit_reference(circuit: Circuit, radians: np.ndarray) -> tuple[str, np.ndarray]:
    if circuit.qubits > _PENNYLANE_QUBITS:
        return "exact tensor train", tensor_train(circuit).outputs(radians)
    from qtrigger.quantum.reference import affordable, reference_outputs

    return "PennyLane", reference_outputs(circuit, np.zeros(0), radians[: affordable(circuit)])
