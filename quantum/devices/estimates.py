"""From counts to a circuit's outputs, to weighted sums of them, and to their 95% intervals."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import gammaincinv, ndtri

from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.devices.counts import Counts
from qtrigger.quantum.devices.mitigation import ReadoutErrors

Z_95 = float(ndtri(0.975))
_BY_BIT = {"Z": (1.0, -1.0), "0": (1.0, 0.0), "1": (0.0, 1.0)}
# Pseudo-counts at each end of an output's range, so that the interval has a width even if all shots agree.
_PSEUDO_COUNTS = 1e-3
_STEP = 1e-3


@dataclass(frozen=True)
class Estimate:
    """Estimates and the second and third cumulants of their shot noise, each indexed (number, output)."""

    mean: np.ndarray
    variance: np.ndarray
    third: np.ndarray

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """The values v with (v - mean)^2 <= z^2 (variance + slope (v - mean)): a score interval, as Wilson's is.

        The slope, third / variance, is how the variance grows with the true value.
        """
        slope = self.third / np.maximum(self.variance, 1e-300)
        shift = Z_95**2 * slope / 2
        half = np.sqrt(shift**2 + Z_95**2 * self.variance)
        # With only a few rare outcomes, this interval's near end covers too little, so Poisson's limit replaces it.
        rare = np.clip(self.variance / np.maximum(slope**2, 1e-300), 1e-9, 10)
        near, far = np.maximum(half - abs(shift), abs(slope) * (rare - gammaincinv(rare, 0.05))), half + abs(shift)
        return self.mean - np.where(slope > 0, near, far), self.mean + np.where(slope > 0, far, near)


def summed(circuit: Circuit, counts: Counts, errors: ReadoutErrors, weights: sparse.csr_array) -> Estimate:
    """Sums of the outputs of one job's circuits. `weights` is indexed (sum, circuit)."""
    shots, entries = counts.shots[:, None], counts.table.tocoo()
    values = _values(circuit, counts.strings, errors)
    means = counts.table @ values / shots
    ends = output_range(circuit, errors)[:, None] - means
    off = values[entries.col] - means[entries.row]
    by_circuit = sparse.csr_array((entries.data, (entries.row, np.arange(entries.nnz))))
    second, third = ((by_circuit @ off**k + _PSEUDO_COUNTS * np.sum(ends**k, axis=0)) / shots**k for k in (2, 3))
    variance = weights.power(2) @ second
    # One calibration serves all the circuits, so its errors add up before they are squared.
    for stepped in errors.stepped(_STEP):
        moved = counts.table @ (_values(circuit, counts.strings, stepped) - values) / shots
        variance += (weights @ moved / _STEP) ** 2
    return Estimate(weights @ means, variance, weights.power(3) @ third)


def output_range(circuit: Circuit, errors: ReadoutErrors) -> np.ndarray:
    """Bounds on what one shot can give, indexed (low or high, output)."""
    ends = np.zeros((2, len(circuit.outputs)))
    for output, weight, factors in _terms(circuit, errors):
        extremes = np.full(2, weight)
        for _, by_bit in factors:
            extremes = np.sort(np.outer(extremes, by_bit), axis=None)[[0, -1]]
        ends[:, output] += extremes
    return ends


def _values(circuit: Circuit, strings: np.ndarray, errors: ReadoutErrors) -> np.ndarray:
    """Each output's estimate from one shot, indexed (string, output)."""
    values = np.zeros((len(strings), len(circuit.outputs)))
    for output, weight, factors in _terms(circuit, errors):
        product = np.full(len(strings), weight)
        for bit, by_bit in factors:
            product *= by_bit[strings[:, bit]]
        values[:, output] += product
    return values


def _terms(circuit: Circuit, errors: ReadoutErrors) -> list[tuple[int, float, list[tuple[int, np.ndarray]]]]:
    """Each term's output and weight, and for each of its bits, the factor when that reads 0 and when it reads 1."""
    bits, corrections = {qubit: bit for bit, qubit in enumerate(circuit.measured)}, errors.corrections()
    return [
        (output, float(term.weight), [(bits[at], corrections[bits[at]] @ _BY_BIT[name]) for at, name in term.factors])
        for output, term in circuit.terms
    ]
