"""Circuits as PennyLane runs them: the reference that everything else is tested against."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pennylane as qml

from qtrigger.quantum.circuit import Circuit

Readout = Literal["direct", "swap-test"]


def qnode(circuit: Circuit, readout: Readout = "direct", device: str = "default.qubit") -> Any:
    """A QNode of (features, parameters), where features may be a batch.

    Direct readout gives the probabilities of the trash qubits' bit strings; the first is 1 - score. The swap test adds
    a reference for each trash qubit and an ancilla, and gives the ancilla's probabilities; the second is score / 2.
    """
    trash = list(circuit.trash_qubits)
    ancilla = circuit.qubits + len(trash)

    @qml.qnode(qml.device(device, wires=circuit.qubits if readout == "direct" else ancilla + 1))
    def probabilities(features: Any, parameters: Any) -> Any:
        for gate in circuit.gates:
            if gate.name == "CNOT":
                qml.CNOT(gate.wires)
            else:
                from_features = sum(coefficient * features[..., index] for index, coefficient in gate.angle.features)
                getattr(qml, gate.name)(from_features + gate.angle.fixed_part(parameters), gate.wires)
        if readout == "direct":
            return qml.probs(trash)
        qml.Hadamard(ancilla)
        for reference, qubit in enumerate(trash, circuit.qubits):
            qml.CSWAP((ancilla, qubit, reference))
        qml.Hadamard(ancilla)
        return qml.probs([ancilla])

    return probabilities


def score_function(circuit: Circuit, readout: Readout = "direct") -> Callable[[Any, Any], Any]:
    """The score as a differentiable function of (features, parameters)."""
    probabilities = qnode(circuit, readout)
    if readout == "direct":
        return lambda features, parameters: 1 - probabilities(features, parameters)[..., 0]
    return lambda features, parameters: 2 * probabilities(features, parameters)[..., 1]


def reference_scores(circuit: Circuit, parameters: np.ndarray, features: np.ndarray) -> np.ndarray:
    """PennyLane's scores, in batches whose states fit the cache."""
    score, batch = score_function(circuit), max((1 << 18) >> circuit.qubits, 1)
    return np.concatenate(
        [score(features[start : start + batch], parameters) for start in range(0, len(features), batch)]
    )
