"""The circuits by which QK-means and QK-medians measure the distance between two vectors.

Their features are the angles that load the vectors as amplitudes, which the host works out.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from qtrigger.quantum.circuit import Angle, Circuit, Gate, Term, controlled_swap, hadamard, multiplexed
from qtrigger.quantum.state_vector import StateVector

Method = Literal["swap-test", "interference"]


@dataclass(frozen=True)
class DistanceCircuit:
    """For vectors of `size` numbers. Its output times |u|^2 + |v|^2 is |u - v|^2.

    The `swap-test` compares the index qubit of (|0>|u/|u|> + |1>|v/|v|>) / sqrt 2 with a qubit that holds the two
    lengths. `interference` loads (u, v) as it is, and applies a Hadamard gate to its index qubit.
    """

    method: Method
    size: int

    @cached_property
    def circuit(self) -> Circuit:
        loaded = (self.size - 1).bit_length() + 1
        features = (1 << loaded) - 1
        levels = np.split(np.eye(features), (2 << np.arange(loaded - 1)) - 1)
        gates = [gate for qubit, angles in enumerate(levels) for gate in multiplexed("RY", qubit, angles)]
        if self.method == "interference":
            return Circuit(loaded, features, 0, (*gates, *hadamard(0)), ((Term(0.0), Term(2.0, ((0, "1"),))),))
        lengths, ancilla = loaded, loaded + 1
        gates.append(Gate("RY", (lengths,), Angle(((features, 1.0),))))
        gates += [*hadamard(ancilla), *controlled_swap(ancilla, 0, lengths), *hadamard(ancilla)]
        return Circuit(loaded + 2, features + 1, 0, tuple(gates), ((Term(2.0), Term(-4.0, ((ancilla, "1"),))),))

    @cached_property
    def _simulator(self) -> StateVector:
        return StateVector(self.circuit)

    def features(self, points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A row of angles for each point with each centre, point by point; and the factor on each row's output."""
        pairs = np.zeros((len(points), len(centres), 2, 1 << (self.size - 1).bit_length()))
        pairs[:, :, 0, : self.size], pairs[:, :, 1, : self.size] = points[:, None], centres
        vectors = pairs.reshape(len(points) * len(centres), -1)
        levels = []
        while vectors.shape[1] > 1:
            levels.append(2 * np.arctan2(vectors[:, 1::2], vectors[:, ::2]))
            vectors = np.hypot(vectors[:, ::2], vectors[:, 1::2])
        angles = np.hstack(levels[::-1])
        if self.method == "swap-test":
            # The index qubit's own angle is that of the two lengths, which go to their qubit with a minus sign.
            angles = np.column_stack([np.full(len(angles), np.pi / 2), angles[:, 1:], -angles[:, 0]])
        return angles, vectors[:, 0] ** 2

    def squared_distances(
        self,
        points: np.ndarray,
        centres: np.ndarray,
        shots: int | None = None,
        random: np.random.Generator | None = None,
    ) -> np.ndarray:
        """Indexed (point, centre): exact, or estimated from `shots` shots. An estimate may be negative."""
        angles, factors = self.features(points, centres)
        outputs = self._simulator.outputs(angles)[:, 0]
        if shots:
            constant, slope = (term.weight for term in self.circuit.outputs[0])
            ones = np.random.default_rng(random).binomial(shots, np.clip((outputs - constant) / slope, 0, 1))
            outputs = constant + slope * ones / shots
        return (factors * outputs).reshape(len(points), len(centres))
