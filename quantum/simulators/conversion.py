"""Writes a circuit as a tensor train. Each qubit's features must enter before its first CNOT."""

from collections import defaultdict
from itertools import pairwise, product

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.quantum.circuit import Circuit, Gate
from qtrigger.quantum.simulators.gates import BLOCH_CNOT, bloch_rotation
from qtrigger.quantum.simulators.shallow import ShallowCircuit
from qtrigger.quantum.simulators.tensor_train import TensorTrain

MAX_WORDS = 600
_TOO_MANY_WORDS = f"as a tensor train, its outputs spread over more than {MAX_WORDS} products of Pauli operators."
_CNOT_MATRIX = np.einsum("vij,vkl->ikjl", *BLOCH_CNOT).reshape(16, 16)

# A Pauli word has one of (1, X, Y, Z) on each qubit, numbered from 0 to 3. This is each word's weight in each output.
Words = dict[tuple[int, ...], np.ndarray]


def tensor_train(circuit: Circuit) -> TensorTrain:
    """As `find_tensor_train`, but refuses a circuit that has none."""
    if isinstance(found := find_tensor_train(circuit), str):
        raise InputError(found)
    return found


def find_tensor_train(circuit: Circuit) -> TensorTrain | str:
    """The narrowest tensor train that we can make of a circuit without parameters, or the reason why there is none.

    Unless the circuit is shallow, its outputs are carried back through the gates as sums of Pauli words.
    """
    if shallow := ShallowCircuit.of(circuit):
        return shallow.tensor_train(np.zeros(0))
    encoding, later = circuit.split()
    if any(gate.angle.features for gate in later):
        return "a tensor train needs each qubit's features to enter before its first CNOT."
    # Each projector is a sum of two Pauli operators.
    if any(1 << sum(factor in "01" for _, factor in term.factors) > MAX_WORDS for _, term in circuit.terms):
        return _TOO_MANY_WORDS
    words = _output_words(circuit)
    for gate in reversed(later):
        if len(words := _words_before(gate, words)) > MAX_WORDS:
            return _TOO_MANY_WORDS
    offsets = words.pop((0,) * circuit.qubits, np.zeros(len(circuit.outputs)))
    return TensorTrain(encoding, _cores(words, circuit), offsets)


def _output_words(circuit: Circuit) -> Words:
    words: Words = defaultdict(lambda: np.zeros(len(circuit.outputs)))
    for output, term in circuit.terms:
        sums = term.pauli_sums(circuit.qubits)
        for word in product(*(np.flatnonzero(each).tolist() for each in sums)):
            words[word][output] += term.weight * np.prod([each[at] for each, at in zip(sums, word, strict=True)])
    return words


def _words_before(gate: Gate, words: Words) -> Words:
    """The same outputs, as words that are measured just before the gate."""
    matrix = _CNOT_MATRIX if gate.name == "CNOT" else bloch_rotation(gate, gate.angle.constant)
    letters = list(product(range(4), repeat=len(gate.wires)))
    before: Words = {}
    for word, weights in words.items():
        row, changed = matrix[letters.index(tuple(word[wire] for wire in gate.wires))], list(word)
        for column in np.flatnonzero(np.abs(row) > 1e-13):
            for wire, letter in zip(gate.wires, letters[column], strict=True):
                changed[wire] = letter
            before[tuple(changed)] = before.get(tuple(changed), 0.0) + row[column] * weights
    return {word: weights for word, weights in before.items() if np.abs(weights).max() > 1e-13}


def _cores(words: Words, circuit: Circuit) -> list[np.ndarray]:
    """Each bond has an index for each distinct ending of the words. The first core holds the weights."""
    endings = [
        {ending: index for index, ending in enumerate(sorted({word[cut:] for word in words} or {()}))}
        for cut in range(1, circuit.qubits + 1)
    ]
    cores = [np.zeros((len(circuit.outputs), 4, len(endings[0])))]
    for word, weights in words.items():
        cores[0][:, word[0], endings[0][word[1:]]] = weights
    for longer, shorter in pairwise(endings):
        cores.append(np.zeros((len(longer), 4, len(shorter))))
        for ending in filter(None, longer):
            cores[-1][longer[ending], ending[0], shorter[ending[1:]]] = 1
    return cores
