"""Any circuit whose features come before its CNOTs, as a tensor train over each qubit's r = (1, x, y, z)."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

import numpy as np
from scipy import sparse

from qtrigger.core.errors import InputError
from qtrigger.quantum.circuit import AXES, FACTORS, Circuit, Gate
from qtrigger.quantum.simulators.contraction import Rotations, bloch_vectors

MAX_WORDS = 600
PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
_PAIRS = np.einsum("iab,jcd->ijacbd", PAULIS, PAULIS).reshape(16, 4, 4)
_CNOT = np.eye(4)[[0, 1, 3, 2]]
_CNOT_MAP = np.einsum("iab,bc,jcd,da->ij", _PAIRS, _CNOT, _PAIRS, _CNOT).real / 4
_EVENTS = 4096

# The weight in each output of each product of Pauli operators, numbered as r is.
Words = dict[tuple[int, ...], np.ndarray]


def generator(gate: Gate) -> np.ndarray:
    """The derivative of a rotation's map on r, at angle 0."""
    first, second = (1 + (AXES.index(gate.name) + step) % 3 for step in (1, 2))
    matrix = np.zeros((4, 4))
    matrix[second, first], matrix[first, second] = 1, -1
    return matrix


def rotation(gate: Gate, angle: float) -> np.ndarray:
    turn = generator(gate)
    return np.eye(4) + np.sin(angle) * turn + (1 - np.cos(angle)) * turn @ turn


@dataclass(frozen=True)
class ProductState:
    """The rotations by features that come first."""

    circuit: Circuit
    gates: tuple[Gate, ...]

    @cached_property
    def rotations(self) -> Rotations:
        return Rotations(
            np.array([(gate.wires[0], AXES.index(gate.name)) for gate in self.gates], np.int64).reshape(-1, 2),
            np.array([gate.angle.feature_weights(self.circuit.features) for gate in self.gates]).reshape(
                -1, self.circuit.features
            ),
            np.array([gate.angle.constant for gate in self.gates]),
        )

    def bloch_vectors(self, features: np.ndarray) -> np.ndarray:
        """Indexed (qubit, r, event)."""
        return bloch_vectors(self.rotations, self.circuit.qubits, self.circuit.checked(features))


@dataclass(frozen=True)
class Chain:
    """The outputs are `offsets` plus a product of matrices, each linear in one qubit's r.

    A core is indexed (left bond, r, right bond). The first bond numbers the outputs, and the last ends in index 0.
    """

    state: ProductState
    cores: list[np.ndarray]
    offsets: np.ndarray

    def outputs(self, features: np.ndarray) -> np.ndarray:
        """Indexed (event, output)."""
        parts = np.split(features, range(_EVENTS, len(features), _EVENTS))
        ends = [right_environments(self.cores, self.state.bloch_vectors(part))[0] for part in parts]
        return np.hstack(ends)[: len(self.offsets)].T + self.offsets


def left_environments(cores: list[np.ndarray], vectors: np.ndarray, output: int = 0) -> list[np.ndarray]:
    """For each cut from 0 to n, the chain to its left, indexed (bond, event)."""
    lefts = [np.outer(np.eye(len(cores[0]))[output], np.ones(vectors.shape[2]))]
    for core, vector in zip(cores, vectors, strict=True):
        lefts.append(_applied(core.reshape(-1, core.shape[2]).T, lefts[-1][:, None] * vector))
    return lefts


def right_environments(cores: list[np.ndarray], vectors: np.ndarray) -> list[np.ndarray]:
    rights = [np.outer(np.eye(cores[-1].shape[2])[0], np.ones(vectors.shape[2]))]
    for core, vector in zip(cores[::-1], vectors[::-1], strict=True):
        rights.append(_applied(core.reshape(len(core), -1), vector[:, None] * rights[-1]))
    return rights[::-1]


def _applied(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The large cores are nearly all zeros."""
    return (sparse.csr_array(matrix) if matrix.size > 256 else matrix) @ columns.reshape(matrix.shape[1], -1)


def pauli_chain(circuit: Circuit) -> Chain:
    """Carries the outputs back through the gates as sums of Pauli words, whose shared endings make the bonds."""
    encoding, later = circuit.split()
    if any(gate.angle.features for gate in later):
        raise InputError("a tensor train needs each qubit's features to enter before its first CNOT.")
    words = _pauli_words(circuit)
    for gate in reversed(later):
        words = _carried_back(words, gate)
    offsets = words.pop((0,) * circuit.qubits, np.zeros(len(circuit.outputs)))
    endings = [
        {ending: bond for bond, ending in enumerate(sorted({word[cut:] for word in words} or {()}))}
        for cut in range(1, circuit.qubits + 1)
    ]
    cores = [np.zeros((len(offsets), 4, len(endings[0])))]
    for word, weights in words.items():
        cores[0][:, word[0], endings[0][word[1:]]] = weights
    for longer, shorter in pairwise(endings):
        cores.append(np.zeros((len(longer), 4, len(shorter))))
        for ending in filter(None, longer):
            cores[-1][longer[ending], ending[0], shorter[ending[1:]]] = 1
    return Chain(ProductState(circuit, encoding), cores, offsets)


def _pauli_words(circuit: Circuit) -> Words:
    words: Words = defaultdict(lambda: np.zeros(len(circuit.outputs)))
    for output, term in ((output, term) for output, terms in enumerate(circuit.outputs) for term in terms):
        factors: dict[int, str] = dict(term.factors)
        _require_few(1 << sum(factor in "01" for factor in factors.values()))
        sums = [FACTORS[factors.get(qubit, "I")] for qubit in range(circuit.qubits)]
        for word in product(*(np.flatnonzero(each).tolist() for each in sums)):
            words[word][output] += term.weight * np.prod([each[at] for each, at in zip(sums, word, strict=True)])
    return dict(words)


def _carried_back(words: Words, gate: Gate) -> Words:
    matrix = _CNOT_MAP if gate.name == "CNOT" else rotation(gate, gate.angle.constant)
    letters = list(product(range(4), repeat=len(gate.wires)))
    before: Words = {}
    for word, weights in words.items():
        row, changed = matrix[letters.index(tuple(word[wire] for wire in gate.wires))], list(word)
        for column in np.flatnonzero(np.abs(row) > 1e-13):
            for wire, letter in zip(gate.wires, letters[column], strict=True):
                changed[wire] = letter
            before[tuple(changed)] = before.get(tuple(changed), 0.0) + row[column] * weights
    kept = {word: weights for word, weights in before.items() if np.abs(weights).max() > 1e-13}
    _require_few(len(kept))
    return kept


def _require_few(count: int) -> None:
    if count > MAX_WORDS:
        raise InputError(
            f"as a tensor train, its outputs spread over more than {MAX_WORDS} products of Pauli operators."
        )
