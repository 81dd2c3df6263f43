"""A circuit's outputs as a tensor train: a product of matrices, each linear in one qubit's Bloch vector.

The Bloch vectors r = (1, x, y, z) are those of the product state that the features prepare. The cost is linear in the
number of qubits. The innermost loops run over events, so that they vectorise.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qtrigger.core.parallel import over_rows
from qtrigger.quantum.circuit import AXES, Circuit
from qtrigger.quantum.simulators.lanes import compiled, sines_and_cosines

_BLOCK_EVENTS = 128


class _Rotations(NamedTuple):
    """For each gate in time order: (qubit, axis), and its angle `features @ weights + constant`."""

    places: np.ndarray
    weights: np.ndarray
    constants: np.ndarray


class _Sweep(NamedTuple):
    """The cores' non-zero entries, from one end of the train to the other.

    A row of `indices` is (bond index written, bond index read, qubit, component of r). The indices of all bonds are
    numbered end to end: there are `size` of them, and the sweep starts with a 1 at `start`.
    """

    indices: np.ndarray
    values: np.ndarray
    size: int
    start: int


@dataclass(frozen=True)
class TensorTrain:
    """Output o is `offsets[o]` plus entry (o, 0) of the product of the qubits' matrices.

    `encoding` holds the rotations that prepare the product state. A qubit's core is indexed (left bond, r, right bond),
    and its matrix is the core summed with its r. Cut c lies just before qubit c.
    """

    encoding: Circuit
    cores: list[np.ndarray]
    offsets: np.ndarray

    def outputs(self, features: np.ndarray, threads: int | None = None) -> np.ndarray:
        """Indexed (event, output), from features in radians."""
        features, results = self.encoding.checked(features), np.empty((len(features), len(self.offsets)))
        plan = self._rotations, self._leftward, len(self.cores), self.offsets
        over_rows(lambda rows: _outputs(*plan, features[rows], results[rows]), len(features), threads)
        return results

    def bloch_vectors(self, features: np.ndarray) -> np.ndarray:
        """Indexed (qubit, r, event)."""
        vectors = np.empty((len(self.cores), 4, len(features)))
        _encode(self._rotations, self.encoding.checked(features), vectors)
        return vectors

    def left_environments(self, vectors: np.ndarray, output: int = 0) -> list[np.ndarray]:
        """For each cut from 0 to n, the product of the matrices to its left, indexed (bond, event)."""
        indices, values, size, _ = self._leftward
        order = np.argsort(indices[:, 2], kind="stable")
        return self._environments(
            _Sweep(indices[order].take([1, 0, 2, 3], axis=1), values[order], size, output), vectors
        )

    def right_environments(self, vectors: np.ndarray) -> list[np.ndarray]:
        """The same for the matrices to its right."""
        return self._environments(self._leftward, vectors)

    def _environments(self, sweep: _Sweep, vectors: np.ndarray) -> list[np.ndarray]:
        environments = np.empty((sweep.size, vectors.shape[2]))
        _contract(sweep, vectors, environments)
        return np.split(environments, self._cuts[1:-1])

    @cached_property
    def _cuts(self) -> np.ndarray:
        """The number of the first bond index at each cut, and then their total."""
        return np.cumsum([0, *map(len, self.cores), self.cores[-1].shape[2]])

    @cached_property
    def _leftward(self) -> _Sweep:
        cuts, indices, values = self._cuts, [], []
        for qubit, core in reversed(list(enumerate(self.cores))):
            left, component, right = np.nonzero(core)
            indices.append([cuts[qubit] + left, cuts[qubit + 1] + right, np.full_like(left, qubit), component])
            values.append(core[left, component, right])
        return _Sweep(np.hstack(indices).T.copy(), np.concatenate(values), cuts[-1], cuts[-2])

    @cached_property
    def _rotations(self) -> _Rotations:
        gates, features = self.encoding.gates, self.encoding.features
        return _Rotations(
            np.array([(gate.wires[0], AXES.index(gate.name)) for gate in gates], np.int64).reshape(-1, 2),
            np.array([gate.angle.feature_weights(features) for gate in gates]).reshape(-1, features),
            np.array([gate.angle.constant for gate in gates]),
        )


@compiled
def _encode(rotations: _Rotations, features: np.ndarray, vectors: np.ndarray) -> None:
    (places, weights, constants), count = rotations, len(features)
    angles, sines, cosines = np.empty(count), np.empty(count), np.empty(count)
    for qubit in range(len(vectors)):
        for component in range(4):
            start = 1.0 if component in (0, 3) else 0.0
            for event in range(count):
                vectors[qubit, component, event] = start
    for gate in range(len(places)):
        angles[:] = constants[gate]
        for feature in range(features.shape[1]):
            weight = weights[gate, feature]
            if weight != 0:
                for event in range(count):
                    angles[event] += weight * features[event, feature]
        qubit, axis = places[gate, 0], places[gate, 1]
        first, second = vectors[qubit, 1 + (axis + 1) % 3], vectors[qubit, 1 + (axis + 2) % 3]
        sines_and_cosines(angles, sines, cosines)
        for event in range(count):
            sine, cosine, a, b = sines[event], cosines[event], first[event], second[event]
            first[event], second[event] = cosine * a - sine * b, sine * a + cosine * b


@compiled
def _contract(sweep: _Sweep, vectors: np.ndarray, environments: np.ndarray) -> None:
    indices, values, _, start = sweep
    environments[:] = 0.0
    environments[start] = 1.0
    for entry, value in enumerate(values):
        written, read, qubit, component = indices[entry, 0], indices[entry, 1], indices[entry, 2], indices[entry, 3]
        for event in range(environments.shape[1]):
            environments[written, event] += value * (environments[read, event] * vectors[qubit, component, event])


@compiled
def _outputs(
    rotations: _Rotations, sweep: _Sweep, qubits: int, offsets: np.ndarray, features: np.ndarray, results: np.ndarray
) -> None:
    """Works on blocks of events that fit the cache."""
    vectors, environments = np.zeros((qubits, 4, _BLOCK_EVENTS)), np.empty((sweep.size, _BLOCK_EVENTS))
    for start in range(0, len(features), _BLOCK_EVENTS):
        block = features[start : start + _BLOCK_EVENTS]
        _encode(rotations, block, vectors)
        _contract(sweep, vectors, environments)
        for output, offset in enumerate(offsets):
            for event in range(len(block)):
                results[start + event, output] = offset + environments[output, event]
