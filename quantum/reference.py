"""Circuits as PennyLane runs them: the reference that everything else is tested against."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pennylane as qml

from qtrigger.quantum.circuit import Circuit, Factor


def apply_gates(circuit: Circuit, features: Any, parameters: Any = ()) -> None:
    """Queues the gates inside a QNode. The features may be a batch."""
    for gate in circuit.gates:
        angle = gate.angle
        if gate.name == "CNOT":
            qml.CNOT(gate.wires)
            continue
        weights = [*angle.features, *((feature, parameters[index]) for feature, index in angle.scaled)]
        from_features = sum(weight * features[..., index] for index, weight in weights)
        getattr(qml, gate.name)(from_features + angle.fixed_part(parameters), gate.wires)


def state_function(circuit: Circuit) -> Callable[..., Any]:
    """The state vector, as a QNode of (features, parameters)."""

    @qml.qnode(qml.device("default.qubit", wires=circuit.qubits))
    def state(features: Any, parameters: Any = ()) -> Any:
        apply_gates(circuit, features, parameters)
        return qml.state()

    return state


def output_function(circuit: Circuit) -> Callable[..., Any]:
    """A list of the outputs, as a differentiable function of (features, parameters)."""
    words = list(dict.fromkeys(term.factors for _, term in circuit.terms if term.factors))

    @qml.qnode(qml.device("default.qubit", wires=circuit.qubits))
    def expectations(features: Any, parameters: Any) -> Any:
        apply_gates(circuit, features, parameters)
        return [qml.expval(_operator(word)) for word in words]

    def outputs(features: Any, parameters: Any = ()) -> list[Any]:
        values = dict(zip(words, expectations(features, parameters), strict=True)) | {(): 1.0}
        return [
            sum(
                term.weight * values[term.factors] * (1 if term.parameter is None else parameters[term.parameter])
                for term in terms
            )
            for terms in circuit.outputs
        ]

    return outputs


def score_function(circuit: Circuit) -> Callable[..., Any]:
    """The first output alone."""
    outputs = output_function(circuit)
    return lambda features, parameters=(): outputs(features, parameters)[0]


def reference_outputs(circuit: Circuit, parameters: np.ndarray, features: np.ndarray) -> np.ndarray:
    """PennyLane's outputs, indexed (event, output)."""
    outputs = output_function(circuit)

    def columns(rows: np.ndarray) -> np.ndarray:
        # An output that reads no feature is one number for the whole batch.
        return np.column_stack([np.broadcast_to(each, len(rows)) for each in outputs(rows, parameters)])

    return in_batches(columns, circuit, features)


def affordable(circuit: Circuit) -> int:
    """How many events PennyLane simulates in about a second."""
    return max((1 << 26 >> circuit.qubits) // (len(circuit.gates) + len(circuit.terms) + 1), 16)


def in_batches(function: Callable[[np.ndarray], np.ndarray], circuit: Circuit, features: np.ndarray) -> np.ndarray:
    """Calls the function on batches of events whose states fit the processor's cache."""
    batch = max((1 << 18) >> circuit.qubits, 1)
    return np.concatenate([function(features[start : start + batch]) for start in range(0, len(features), batch)])


def _operator(word: tuple[tuple[int, Factor], ...]) -> Any:
    qubits, factors = zip(*word, strict=True)
    if set(factors) <= {"0", "1"}:
        return qml.Projector([int(factor) for factor in factors], qubits)
    single = [
        qml.Projector([int(factor)], qubit) if factor in "01" else getattr(qml, factor)(qubit) for qubit, factor in word
    ]
    return qml.prod(*single) if len(single) > 1 else single[0]
