"""Circuits of the autoencoder's shape, whose tensor train has bond dimension 4 and can be differentiated.

On Bloch vectors a CNOT has four branches. So if each pair of neighbours shares at most one CNOT, each bond has four
indices. Index 0 is the branch in which the control is 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from qtrigger.quantum.circuit import Circuit, Gate
from qtrigger.quantum.simulators.gates import BLOCH_CNOT, apply_cnot, bloch_rotation, generator
from qtrigger.quantum.simulators.tensor_train import TensorTrain


@dataclass(frozen=True)
class ShallowCircuit:
    """A circuit in three parts: the `encoding` by features, CNOTs, and each qubit's `closing` rotations by parameters.

    Its one output is `offset` plus the product over the qubits of `readouts[q] @ r`. `entangler[q]` is what the CNOTs
    do to qubit q, indexed (left bond, r after them, r before them, right bond).
    """

    encoding: Circuit
    entangler: list[np.ndarray]
    closing: list[list[Gate]]
    readouts: np.ndarray
    offset: float

    @staticmethod
    def of(circuit: Circuit) -> "ShallowCircuit | None":
        """None for a circuit of any other shape."""
        encoding, later = circuit.split()
        closing: list[list[Gate]] = [[] for _ in range(circuit.qubits)]
        for gate in later:
            if gate.name != "CNOT":
                closing[gate.wires[0]].append(gate)
            elif any(closing[wire] for wire in gate.wires):
                return None
        chain = neighbour_chain([gate for gate in later if gate.name == "CNOT"], circuit.qubits)
        products = [term for _, term in circuit.terms if term.factors]
        if (
            chain is None
            or len(circuit.outputs) * len(products) != 1
            or any(gate.angle.parameters or gate.angle.scaled for gate in encoding.gates)
            or any(gate.angle.features or gate.angle.scaled for gate in later)
        ):
            return None
        readouts = np.array(products[0].pauli_sums(circuit.qubits), np.float64)
        readouts[0] *= products[0].weight
        offset = sum(term.weight for _, term in circuit.terms if not term.factors)
        return ShallowCircuit(encoding, _entangler(chain, circuit.qubits), closing, readouts, float(offset))

    def tensor_train(self, parameters: np.ndarray) -> TensorTrain:
        cores = [
            np.einsum("j,ajkb->akb", reduce(np.matmul, _matrices(gates, parameters)[::-1], readout), entangler)
            for readout, gates, entangler in zip(self.readouts, self.closing, self.entangler, strict=True)
        ]
        return TensorTrain(self.encoding, cores, np.array([self.offset]))

    def gradient(self, parameters: np.ndarray, features: np.ndarray) -> np.ndarray:
        """The gradient of the events' mean output."""
        train, gradient = self.tensor_train(parameters), np.zeros(len(parameters))
        vectors = train.bloch_vectors(features)
        lefts, rights = train.left_environments(vectors), train.right_environments(vectors)
        for qubit, (readout, gates) in enumerate(zip(self.readouts, self.closing, strict=True)):
            pairs = (lefts[qubit][:, None] * vectors[qubit]).reshape(-1, len(features))
            by_core = (pairs @ rights[qubit + 1].T).reshape(-1, 4, 4) / len(features)
            states, matrices = [np.einsum("akb,ajkb->j", by_core, self.entangler[qubit])], _matrices(gates, parameters)
            for matrix in matrices:
                states.append(matrix @ states[-1])
            for gate, matrix, state in zip(reversed(gates), reversed(matrices), reversed(states), strict=False):
                for index, coefficient in gate.angle.parameters:
                    gradient[index] += coefficient * readout @ generator(gate) @ state
                readout = readout @ matrix
        return gradient


def neighbour_chain(cnots: Sequence[Gate], qubits: int) -> list[Gate] | None:
    """CNOTs that do the same as the given ones, at most one from each qubit to the next; or None if there are none."""

    def parities(gates: Sequence[Gate]) -> np.ndarray:
        matrix = np.eye(qubits, dtype=bool)
        for gate in gates:
            matrix[gate.wires[1]] ^= matrix[gate.wires[0]]
        return matrix

    wanted = parities(cnots)
    chain: list[Gate] = []
    for control in range(qubits - 1):
        if wanted[control + 1, control]:
            after_previous = control > 0 and wanted[control + 1, control - 1]
            chain.insert(len(chain) if after_previous else 0, Gate("CNOT", (control, control + 1)))
    return chain if np.array_equal(parities(chain), wanted) else None


def _matrices(gates: list[Gate], parameters: np.ndarray) -> list[np.ndarray]:
    return [bloch_rotation(gate, gate.angle.fixed_part(parameters)) for gate in gates]


def _entangler(chain: list[Gate], qubits: int) -> list[np.ndarray]:
    """Applies the CNOTs to the four unit vectors r. Each bond but the first is padded with zeros to four indices."""
    cores, padded = [np.eye(4).reshape(4, 1, 4, 1)] * qubits, np.zeros((qubits, 4, 4, 4, 4))
    for gate in chain:
        apply_cnot(cores, gate.wires, BLOCH_CNOT)
    for qubit, core in enumerate(cores):
        padded[qubit, : core.shape[1], :, :, : core.shape[3]] = core.transpose(1, 2, 0, 3)
    return [padded[0, :1], *padded[1:]]
