"""A circuit's outputs as sums of products of the real and imaginary parts of its amplitudes."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qtrigger.quantum.circuit import Circuit

_WHEN_CLEAR_AND_SET = {"X": (1, 1), "Y": (1j, -1j), "Z": (1, -1), "0": (1, 0), "1": (0, 1)}


@dataclass(frozen=True)
class QuadraticForm:
    """Part 2b is the real part of amplitude b, and part 2b + 1 its imaginary part.

    A row of `pairs` is (output, part, part). `multiples[pair, term]` is how much of that product the term holds, with
    the terms of all outputs counted end to end. A term without factors holds none: it is a constant.
    """

    pairs: np.ndarray
    multiples: sparse.csr_array


def quadratic_form(circuit: Circuit) -> QuadraticForm:
    basis, parts = np.arange(1 << circuit.qubits), 2 << circuit.qubits
    terms = [(output, term) for output, each in enumerate(circuit.outputs) for term in each]
    keys, columns, values = [basis[:0]], [basis[:0]], [np.zeros(0)]
    for column, (output, term) in enumerate(terms):
        # The term takes |b> to entries[b] |b ^ flipped>.
        entries, flipped = np.full(len(basis), complex(bool(term.factors))), 0
        for qubit, factor in term.factors:
            entries *= np.array(_WHEN_CLEAR_AND_SET[factor])[np.sign(basis & circuit.bit(qubit))]
            flipped ^= circuit.bit(qubit) * (factor in "XY")
        for after, before, weights in (
            (0, 0, entries.real),
            (1, 1, entries.real),
            (1, 0, entries.imag),
            (0, 1, -entries.imag),
        ):
            used = np.flatnonzero(weights)
            left, right = np.sort([2 * (used ^ flipped) + after, 2 * used + before], axis=0)
            keys.append((output * parts + left) * parts + right)
            columns.append(np.full(len(used), column))
            values.append(weights[used])
    distinct, rows = np.unique(np.concatenate(keys), return_inverse=True)
    multiples = sparse.csr_array((np.concatenate(values), (rows, np.concatenate(columns))), (len(distinct), len(terms)))
    return QuadraticForm(
        np.column_stack([distinct // parts**2, distinct // parts % parts, distinct % parts]), multiples
    )
