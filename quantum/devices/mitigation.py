"""Error mitigation: readout errors are measured and inverted, and gate errors are extrapolated to zero noise."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from qtrigger.quantum.circuit import Angle, Circuit, Gate, vacuum
from qtrigger.quantum.devices.counts import Counts

Mitigation = Literal["none", "readout", "gates"]
# The weight of the result with each two-qubit gate applied n times. 1.5 f(1) - 0.5 f(3) extrapolates a line to n = 0.
REPEAT_WEIGHTS: dict[Mitigation, dict[int, float]] = {"none": {1: 1}, "readout": {1: 1}, "gates": {1: 1.5, 3: -0.5}}
CALIBRATION_CIRCUITS = 8
# A qubit's two error rates add up to 1 when its readings carry no information.
_MAX_ERROR = 0.9


def extrapolation_pays(gate_error: float, shots: int) -> bool:
    """Whether `gates` beats `readout` with twice the shots. docs/qpu.md has the measurements.

    Gates bias a score by about a third of their summed errors, and extrapolating adds noise of up to 0.7 / sqrt(shots).
    """
    return gate_error > max(0.05, 3 / shots**0.5)


def calibration_bits(bits: int) -> np.ndarray:
    """All 0, all 1 and the two alternations, twice: each qubit is prepared both ways, beside both kinds of bit."""
    alternating = np.arange(bits) % 2
    return np.resize([0 * alternating, 0 * alternating + 1, alternating, 1 - alternating], (CALIBRATION_CIRCUITS, bits))


def calibration_circuit(circuit: Circuit) -> Circuit:
    """Prepares its features, which are bits, on the qubits that the given circuit measures."""
    gates = tuple(Gate("RX", (qubit,), Angle(((at, np.pi),))) for at, qubit in enumerate(circuit.measured))
    return Circuit(circuit.qubits, len(gates), 0, gates, ((vacuum(circuit.measured),),))


@dataclass(frozen=True)
class ReadoutErrors:
    """`rates[b, t]` is the probability that bit b is misread when it is t. `deviations` are their standard errors."""

    rates: np.ndarray
    deviations: np.ndarray

    @staticmethod
    def none(bits: int) -> "ReadoutErrors":
        return ReadoutErrors(np.zeros((bits, 2)), np.zeros((bits, 2)))

    @staticmethod
    def of(calibration: Counts) -> "ReadoutErrors":
        prepared, shots = calibration_bits(calibration.strings.shape[1]), calibration.shots[:, None]
        ones = calibration.table @ calibration.strings.astype(np.int64)
        tried = np.column_stack([np.sum(shots * (prepared == bit), axis=0) for bit in (0, 1)])
        wrong = np.column_stack([np.sum(ones * (1 - prepared), axis=0), np.sum((shots - ones) * prepared, axis=0)])
        rates = wrong / tried
        # The correction diverges as the sum nears 1, so it is capped. Such a qubit's intervals are very wide.
        rates *= _MAX_ERROR / np.maximum(rates.sum(axis=1, keepdims=True), _MAX_ERROR)
        return ReadoutErrors(rates, np.sqrt(rates * (1 - rates) / tried))

    def corrections(self) -> np.ndarray:
        """For each bit, the matrix that takes a function of its true value to one of its reading with the same mean."""
        when_zero, when_one = self.rates.T
        return np.linalg.inv(np.array([[1 - when_zero, when_zero], [when_one, 1 - when_one]]).transpose(2, 0, 1))

    def stepped(self, share: float) -> Iterator["ReadoutErrors"]:
        """With each uncertain rate in turn raised by that share of its deviation."""
        for place in np.argwhere(self.deviations):
            rates = self.rates.copy()
            rates[*place] += share * self.deviations[*place]
            yield ReadoutErrors(rates, self.deviations)
