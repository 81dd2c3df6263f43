"""The one description of a circuit, which PennyLane, the simulator and the lowering all read."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from qtrigger.events.errors import InputError

Entangler = Literal["local", "nonlocal"]
AXES: tuple[Literal["RX", "RY", "RZ"], ...] = ("RX", "RY", "RZ")


@dataclass(frozen=True)
class Angle:
    """A constant plus multiples of features and of parameters, each given as (index, coefficient)."""

    features: tuple[tuple[int, float], ...] = ()
    parameters: tuple[tuple[int, float], ...] = ()
    constant: float = 0.0

    def fixed_part(self, parameters: np.ndarray) -> float:
        return self.constant + sum(coefficient * parameters[index] for index, coefficient in self.parameters)

    def feature_weights(self, features: int) -> np.ndarray:
        weights = np.zeros(features)
        for index, coefficient in self.features:
            weights[index] += coefficient
        return weights


@dataclass(frozen=True)
class Gate:
    """A gate by PennyLane's name for it. A CNOT's wires are (control, target)."""

    name: Literal["RX", "RY", "RZ", "CNOT"]
    wires: tuple[int, ...]
    angle: Angle = Angle()


@dataclass(frozen=True)
class Circuit:
    """Gates in time order, on |0...0>. The score is the probability that not all `trash_qubits` read 0."""

    qubits: int
    features: int
    parameters: int
    gates: tuple[Gate, ...]
    trash_qubits: tuple[int, ...]


def autoencoder_circuit(features: int, entangler: Entangler) -> Circuit:
    """Two features a qubit, one block of CNOTs, then Rz Ry Rz Rx on each qubit. Qubit 0 is the latent one."""
    qubits = (features + 1) // 2
    if qubits < 2:
        raise InputError(f"a quantum autoencoder needs at least 3 features, for 2 qubits; it was given {features}.")
    gates = []
    for qubit in range(qubits):
        if 2 * qubit + 1 < features:
            gates.append(Gate("RY", (qubit,), Angle(features=((2 * qubit + 1, 1.0),))))
        gates.append(Gate("RX", (qubit,), Angle(features=((2 * qubit, 1.0),))))
    if entangler == "nonlocal":
        gates += [Gate("CNOT", pair) for pair in combinations(range(qubits), 2)]
    else:
        gates += [Gate("CNOT", (control, control + 1)) for first in (0, 1) for control in range(first, qubits - 1, 2)]
    for qubit in range(qubits):
        for place, axis in enumerate((2, 1, 2, 0)):
            gates.append(Gate(AXES[axis], (qubit,), Angle(parameters=((4 * qubit + place, 1.0),))))
    return Circuit(qubits, features, 4 * qubits, tuple(gates), tuple(range(1, qubits)))
