"""A shallow circuit as an exact tensor train over each qubit's Bloch vector, at a cost linear in the qubits.

A qubit's state is r = (1, x, y, z). A CNOT acts on two such vectors as a sum of four products of one-qubit maps, so
when each pair of neighbours shares at most one, the probability of the vacuum is a chain of 4 x 4 matrices, each
linear in one qubit's r. Bond index 0 is the branch in which the control is 0.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from qtrigger.events.errors import InputError
from qtrigger.quantum.circuit import AXES, Circuit, Gate
from qtrigger.quantum.contraction import Rotations, bloch_vectors, contract

_PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])


def _branches(when_zero: np.ndarray, when_one: np.ndarray) -> np.ndarray:
    """One wire's maps on r for the CNOT's branches (0, 0), (1, 1) and the real and imaginary part of (0, 1)."""

    def between(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.einsum("iab,bc,jcd,da->ij", _PAULIS, left, _PAULIS, right) / 2

    cross = between(when_zero, when_one)
    return np.array([between(when_zero, when_zero).real, between(when_one, when_one).real, cross.real, cross.imag])


_CONTROL = _branches(np.diag([1, 0]), np.diag([0, 1])) * np.array([1, 1, 2, -2])[:, None, None]
_TARGET = _branches(_PAULIS[0], _PAULIS[1])


def generator(gate: Gate) -> np.ndarray:
    """The derivative of a rotation's map on r, at angle 0."""
    first, second = (1 + (AXES.index(gate.name) + step) % 3 for step in (1, 2))
    matrix = np.zeros((4, 4))
    matrix[second, first], matrix[first, second] = 1, -1
    return matrix


def _rotation(gate: Gate, parameters: np.ndarray) -> np.ndarray:
    angle, turn = gate.angle.fixed_part(parameters), generator(gate)
    return np.eye(4) + np.sin(angle) * turn + (1 - np.cos(angle)) * turn @ turn


@dataclass(frozen=True)
class TensorTrain:
    """A circuit in three parts: rotations by features, CNOTs, and rotations by parameters.

    `entangler[q]` has the indices (left bond, r after the CNOTs, r before them, right bond).
    """

    circuit: Circuit
    encoding: tuple[Gate, ...]
    entangler: np.ndarray
    closing: tuple[tuple[Gate, ...], ...]

    @staticmethod
    def of(circuit: Circuit) -> "TensorTrain":
        places = [place for place, gate in enumerate(circuit.gates) if gate.name == "CNOT"]
        start, stop = (places[0], places[-1] + 1) if places else (len(circuit.gates),) * 2
        encoding, closing = circuit.gates[:start], circuit.gates[stop:]
        late_features = any(gate.angle.features for gate in closing)
        if stop - start != len(places) or late_features or any(gate.angle.parameters for gate in encoding):
            raise InputError("a tensor train needs rotations by features, then CNOTs, then rotations by parameters.")
        chain = neighbour_chain([gate.wires for gate in circuit.gates[start:stop]], circuit.qubits)
        by_qubit = tuple(tuple(gate for gate in closing if gate.wires == (qubit,)) for qubit in range(circuit.qubits))
        return TensorTrain(circuit, encoding, _entangler(chain, circuit.qubits), by_qubit)

    @cached_property
    def rotations(self) -> Rotations:
        return Rotations(
            np.array([(gate.wires[0], AXES.index(gate.name)) for gate in self.encoding], np.int64).reshape(-1, 2),
            np.array([gate.angle.feature_weights(self.circuit.features) for gate in self.encoding]),
            np.array([gate.angle.constant for gate in self.encoding]),
        )

    def _readout(self, qubit: int) -> np.ndarray:
        return np.array([0.5, 0, 0, 0.5] if qubit in self.circuit.trash_qubits else [1.0, 0, 0, 0])

    def cores(self, parameters: np.ndarray) -> np.ndarray:
        """Indexed (qubit, left bond, r, right bond). Both ends of the chain take bond index 0."""
        readouts = [
            reduce(np.matmul, (_rotation(gate, parameters) for gate in reversed(gates)), self._readout(qubit))
            for qubit, gates in enumerate(self.closing)
        ]
        return np.ascontiguousarray(np.einsum("qj,qajkb->qakb", np.array(readouts), self.entangler))

    def scores(self, parameters: np.ndarray, features: np.ndarray, threads: int | None = None) -> np.ndarray:
        """The score of each row of features, which are in radians."""
        return self.scorer(parameters)(features, threads)

    def scorer(self, parameters: np.ndarray) -> Callable[[np.ndarray, int | None], np.ndarray]:
        """`scores` for fixed parameters, whose cores are worked out once."""
        cores = self.cores(parameters)
        return lambda features, threads: contract(self.rotations, cores, self._checked(features), threads)

    def bloch_vectors(self, features: np.ndarray) -> np.ndarray:
        """Indexed (qubit, r, event)."""
        return bloch_vectors(self.rotations, self.circuit.qubits, self._checked(features))

    def _checked(self, features: np.ndarray) -> np.ndarray:
        if features.ndim != 2 or features.shape[1] != self.circuit.features:
            raise InputError(
                f"the circuit takes features of shape (events, {self.circuit.features}), not {features.shape}."
            )
        return np.ascontiguousarray(features, np.float64)

    def mean_score_and_gradient(self, parameters: np.ndarray, features: np.ndarray) -> tuple[float, np.ndarray]:
        vectors = self.bloch_vectors(features)
        lefts, rights = environments(self.cores(parameters), vectors)
        gradient = np.zeros(self.circuit.parameters)
        for qubit, gates in enumerate(self.closing):
            pairs = (lefts[qubit][:, None] * vectors[qubit]).reshape(16, -1)
            by_core = (pairs @ rights[qubit + 1].T).reshape(4, 4, 4) / len(features)
            states = [np.einsum("akb,ajkb->j", by_core, self.entangler[qubit])]
            maps = [_rotation(gate, parameters) for gate in gates]
            for matrix in maps:
                states.append(matrix @ states[-1])
            readout = self._readout(qubit)
            for gate, matrix, state in zip(reversed(gates), reversed(maps), reversed(states), strict=False):
                for index, coefficient in gate.angle.parameters:
                    gradient[index] -= coefficient * readout @ generator(gate) @ state
                readout = readout @ matrix
        return 1 - float(lefts[-1][0].mean()), gradient


def environments(cores: np.ndarray, vectors: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each cut from 0 to n, the chain to its left and to its right, indexed (bond, event)."""
    end = np.zeros((4, vectors.shape[2]))
    end[0] = 1
    lefts, rights = [end], [end]
    for core, vector in zip(cores, vectors, strict=True):
        lefts.append(core.reshape(16, 4).T @ (lefts[-1][:, None] * vector).reshape(16, -1))
    for core, vector in zip(cores[::-1], vectors[::-1], strict=True):
        rights.append(core.reshape(4, 16) @ (vector[:, None] * rights[-1]).reshape(16, -1))
    return lefts, rights[::-1]


def neighbour_chain(cnots: Sequence[tuple[int, ...]], qubits: int) -> list[int]:
    """The controls, in time order, of CNOTs (q, q + 1) that together do what the given ones do, each at most once."""

    def parities(gates: Sequence[tuple[int, ...]]) -> np.ndarray:
        matrix = np.eye(qubits, dtype=bool)
        for control, target in gates:
            matrix[target] ^= matrix[control]
        return matrix

    wanted = parities(cnots)
    chain: list[int] = []
    for control in range(qubits - 1):
        if wanted[control + 1, control]:
            passes_on = control > 0 and wanted[control + 1, control - 1]
            chain.insert(len(chain) if passes_on else 0, control)
    if not np.array_equal(parities([(control, control + 1) for control in chain]), wanted):
        raise InputError("a tensor train needs CNOTs that amount to at most one from each qubit to the next.")
    return chain


def _entangler(chain: list[int], qubits: int) -> np.ndarray:
    maps = np.zeros((qubits, 4, 4, 4, 4))
    maps[:, 0, :, :, 0] = np.eye(4)
    for control in chain:
        maps[control] = np.einsum("bij,ajk->aikb", _CONTROL, maps[control, :, :, :, 0])
        maps[control + 1] = np.einsum("aij,jkb->aikb", _TARGET, maps[control + 1, 0])
    return maps
