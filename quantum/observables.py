"""A circuit's outputs as sums of products of the real and imaginary parts of its amplitudes."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qtrigger.quantum.circuit import Circuit

# What each factor multiplies |0> and |1> by. X and Y also flip the bit.
_WHEN_CLEAR_AND_SET = {"X": (1, 1), "Y": (1j, -1j), "Z": (1, -1), "0": (1, 0), "1": (0, 1)}


@dataclass(frozen=True)
class QuadraticForm:
    """Part 2b is the real part of amplitude b, and part 2b + 1 its imaginary part.

    A row of `pairs` is (output, part, part). `multiples[pair, term]` is that product's coefficient in a term of
    `Circuit.terms`. A term without factors is a constant, and has no products.
    """

    pairs: np.ndarray
    multiples: sparse.csr_array


def quadratic_form(circuit: Circuit) -> QuadraticForm:
    basis, parts, terms = np.arange(1 << circuit.qubits), 2 << circuit.qubits, circuit.terms
    keys, columns, values = [basis[:0]], [basis[:0]], [np.zeros(0)]
    for column, (output, term) in enumerate(terms):
        # The term takes |b> to entries[b] |b ^ flipped>.
        entries, flipped = np.full(len(basis), complex(bool(term.factors))), 0
        for qubit, factor in term.factors:
            entries *= np.array(_WHEN_CLEAR_AND_SET[factor])[np.sign(basis & circuit.bit(qubit))]
            flipped ^= circuit.bit(qubit) if factor in "XY" else 0
        by_parts = {(0, 0): entries.real, (1, 1): entries.real, (1, 0): entries.imag, (0, 1): -entries.imag}
        for (after, before), weights in by_parts.items():
            used = np.flatnonzero(weights)
            left, right = np.sort([2 * (used ^ flipped) + after, 2 * used + before], axis=0)
            keys.append((output * parts + left) * parts + right)
            columns.append(np.full(len(used), column))
            values.append(weights[used])
    distinct, rows = np.unique(np.concatenate(keys), return_inverse=True)
    multiples = sparse.csr_array((np.concatenate(values), (rows, np.concatenate(columns))), (len(distinct), len(terms)))
    pairs = np.column_stack([distinct // parts**2, distinct // parts % parts, distinct % parts])
    return QuadraticForm(pairs, multiples)
