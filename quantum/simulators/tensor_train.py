"""A shallow circuit as an exact tensor train over each qubit's Bloch vector, at a cost linear in the qubits.

A qubit's state is r = (1, x, y, z). A CNOT acts on two such vectors as a sum of four products of one-qubit maps, so
when each pair of neighbours shares at most one, the probability of the vacuum is a chain of 4 x 4 matrices, each
linear in one qubit's r. Bond index 0 is the branch in which the control is 0.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.quantum.circuit import FACTORS, Circuit, Gate
from qtrigger.quantum.simulators.chain import (
    PAULIS,
    Chain,
    ProductState,
    generator,
    left_environments,
    right_environments,
    rotation,
)
from qtrigger.quantum.simulators.contraction import contract

_SHAPE = "this tensor train needs rotations by features, CNOTs, rotations by parameters, and one product as its output."


def _branches(when_zero: np.ndarray, when_one: np.ndarray) -> np.ndarray:
    """One wire's maps on r for the CNOT's branches (0, 0), (1, 1) and the real and imaginary part of (0, 1)."""

    def between(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.einsum("iab,bc,jcd,da->ij", PAULIS, left, PAULIS, right) / 2

    cross = between(when_zero, when_one)
    return np.array([between(when_zero, when_zero).real, between(when_one, when_one).real, cross.real, cross.imag])


_CONTROL = _branches(np.diag([1, 0]), np.diag([0, 1])) * np.array([1, 1, 2, -2])[:, None, None]
_TARGET = _branches(PAULIS[0], PAULIS[1])


@dataclass(frozen=True)
class TensorTrain:
    """A circuit in three parts: rotations by features, CNOTs, and rotations by parameters.

    Its one output is `offset` less the chain, which is a multiple of a product of `readouts`, one for each qubit.
    `entangler[q]` has the indices (left bond, r after the CNOTs, r before them, right bond).
    """

    state: ProductState
    entangler: np.ndarray
    closing: tuple[tuple[Gate, ...], ...]
    readouts: np.ndarray
    offset: float

    @staticmethod
    def of(circuit: Circuit) -> "TensorTrain":
        encoding, later = circuit.split()
        cnots = [gate.wires for gate in later if gate.name == "CNOT"]
        closing: list[list[Gate]] = [[] for _ in range(circuit.qubits)]
        for gate in later:
            if gate.name != "CNOT":
                closing[gate.wires[0]].append(gate)
            if (
                gate.angle.features
                or gate.angle.scaled
                or (gate.name == "CNOT" and any(closing[at] for at in gate.wires))
            ):
                raise InputError(_SHAPE)
        products = [term for terms in circuit.outputs for term in terms if term.factors]
        if len(circuit.outputs) * len(products) != 1 or any(
            gate.angle.parameters or gate.angle.scaled for gate in encoding
        ):
            raise InputError(_SHAPE)
        factors: dict[int, str] = dict(products[0].factors)
        readouts = np.array([FACTORS[factors.get(qubit, "I")] for qubit in range(circuit.qubits)], np.float64)
        readouts[0] *= -products[0].weight
        offset = sum(term.weight for term in circuit.outputs[0] if not term.factors)
        entangler = _entangler(neighbour_chain(cnots, circuit.qubits), circuit.qubits)
        return TensorTrain(ProductState(circuit, encoding), entangler, tuple(map(tuple, closing)), readouts, offset)

    @property
    def circuit(self) -> Circuit:
        return self.state.circuit

    def cores(self, parameters: np.ndarray) -> np.ndarray:
        """Indexed (qubit, left bond, r, right bond). Both ends of the chain take bond index 0."""
        readouts = [
            reduce(np.matmul, (rotation(gate, gate.angle.fixed_part(parameters)) for gate in reversed(gates)), readout)
            for readout, gates in zip(self.readouts, self.closing, strict=True)
        ]
        return np.ascontiguousarray(np.einsum("qj,qajkb->qakb", np.array(readouts), self.entangler))

    def chain(self, parameters: np.ndarray) -> Chain:
        first, *others = self.cores(parameters)
        return Chain(self.state, [-first[:1], *others], np.array([self.offset]))

    def scores(self, parameters: np.ndarray, features: np.ndarray, threads: int | None = None) -> np.ndarray:
        """The score of each row of features, which are in radians."""
        return self.scorer(parameters)(features, threads)

    def scorer(self, parameters: np.ndarray) -> Callable[[np.ndarray, int | None], np.ndarray]:
        """`scores` for fixed parameters, whose cores are worked out once."""
        rotations, cores, checked = self.state.rotations, self.cores(parameters), self.circuit.checked
        return lambda features, threads: self.offset - contract(rotations, cores, checked(features), threads)

    def mean_score_and_gradient(self, parameters: np.ndarray, features: np.ndarray) -> tuple[float, np.ndarray]:
        vectors, cores = self.state.bloch_vectors(features), list(self.cores(parameters))
        lefts, rights = left_environments(cores, vectors), right_environments(cores, vectors)
        gradient = np.zeros(self.circuit.parameters)
        for qubit, (readout, gates) in enumerate(zip(self.readouts, self.closing, strict=True)):
            pairs = (lefts[qubit][:, None] * vectors[qubit]).reshape(16, -1)
            by_core = (pairs @ rights[qubit + 1].T).reshape(4, 4, 4) / len(features)
            states = [np.einsum("akb,ajkb->j", by_core, self.entangler[qubit])]
            maps = [rotation(gate, gate.angle.fixed_part(parameters)) for gate in gates]
            for matrix in maps:
                states.append(matrix @ states[-1])
            for gate, matrix, state in zip(reversed(gates), reversed(maps), reversed(states), strict=False):
                for index, coefficient in gate.angle.parameters:
                    gradient[index] -= coefficient * readout @ generator(gate) @ state
                readout = readout @ matrix
        return self.offset - float(lefts[-1][0].mean()), gradient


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
