"""Heads that compare an event with stored ones: the two kernel machines, and the clusters."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from qtrigger.core.arrays import Reals
from qtrigger.kinds.base import Head, HeadInput, Tapped, Taps
from qtrigger.models.clusters import squared_distances
from qtrigger.quantum.architectures import Entanglement, feature_map
from qtrigger.quantum.circuit import hadamard
from qtrigger.quantum.distances import DistanceCircuit
from qtrigger.quantum.kernel import KernelMachine
from qtrigger.toolchain.lowering.circuits import require_room
from qtrigger.toolchain.lowering.kernels import lower_clusters, lower_factor, lower_radial
from qtrigger.toolchain.lowering.settings import Surrogate
from qtrigger.toolchain.lowering.state_vector import frames_of, lower_state
from qtrigger.toolchain.lowering.word_lengths import lower_within
from qtrigger.toolchain.program import Draft

# Of the asked error, the rows of the factor that are left out may take this share.
_RANK_SHARE = 0.4


@dataclass(frozen=True)
class KernelHead(Head):
    """`offset` less the weighted quantum kernels with the `support` vectors."""

    kind: Literal["quantum-kernel"]
    layers: int
    entanglement: Entanglement
    support: Reals
    weights: Reals
    offset: float
    surrogate: Surrogate

    @cached_property
    def machine(self) -> KernelMachine:
        circuit = feature_map(self.support.shape[1], self.layers, self.entanglement)
        return KernelMachine(circuit, self.support, self.weights, self.offset)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.machine.scores(features, threads=1)

    def lower(self, lowering: HeadInput) -> Taps:
        features, target, plain = lowering.features, lowering.target, self.machine.circuit
        # The firmware's loop ends in Hadamard gates. The factor can take them in, since they change no overlap.
        closing = tuple(gate for qubit in range(plain.qubits) for gate in hadamard(qubit))
        machine = replace(self.machine, circuit=replace(plain, gates=plain.gates + closing))
        qubits, cordic = machine.circuit.qubits, self.surrogate.sines == "cordic"
        require_room(qubits, 1, 0, target)
        frames, shares = frames_of(machine.circuit, features), machine.shares(lowering.values)
        left_out = np.cumsum(shares[:, ::-1], axis=1)[:, ::-1].max(axis=0)
        rank = max(int(np.sum(left_out > _RANK_SHARE * self.surrogate.error)), 1)
        require_room(qubits, frames.turns, math.ceil(2 * rank / target.interval) * (2 << qubits), target)

        def lower(draft: Draft, bits: int) -> None:
            lower_factor(
                draft, lower_state(draft, features, frames, bits, cordic), machine.factor[:rank], self.offset, bits
            )

        lower_within(
            lowering.draft, lower, lowering.codes, self.offset - shares.sum(axis=1)[:, None], self.surrogate.error
        )
        return {"state-vector": []}

    def reference(self, tapped: Tapped) -> tuple[str, np.ndarray]:
        from qtrigger.quantum.reference import affordable, in_batches, state_function

        circuit = self.machine.circuit
        events, states = tapped["features"][0][: affordable(circuit)], state_function(circuit)
        bras, kets = (in_batches(states, circuit, rows) for rows in (self.support, events))
        return "PennyLane", self.offset - np.abs(kets @ bras.conj().T) ** 2 @ self.weights


@dataclass(frozen=True)
class RadialHead(Head):
    """`offset` less the weighted exp(-gamma |x - s|^2) of the `support` vectors."""

    kind: Literal["rbf"]
    gamma: float
    support: Reals
    weights: Reals
    offset: float
    surrogate: Surrogate

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.offset - np.exp(-self.gamma * squared_distances(features, self.support)) @ self.weights

    def lower(self, lowering: HeadInput) -> Taps:
        def lower(draft: Draft, bits: int) -> None:
            lower_radial(draft, lowering.features, self.support, self.weights, self.gamma, self.offset, bits)

        lower_within(lowering.draft, lower, lowering.codes, self(lowering.values)[:, None], self.surrogate.error)
        return {}

    def reference(self, tapped: Tapped) -> tuple[str, np.ndarray]:
        return "float model", self(tapped["features"][0])


@dataclass(frozen=True)
class ClusterHead(Head):
    """The least, over an event's jets, of the summed squared distances to all centres.

    The published score is the root of this, which orders events alike and would cost a table.
    """

    kind: Literal["clusters"]
    centres: Reals
    medians: bool
    quantum: bool
    surrogate: Surrogate

    @cached_property
    def distances(self) -> DistanceCircuit:
        return DistanceCircuit("interference" if self.medians else "swap-test", self.centres.shape[1])

    def jets(self, features: np.ndarray) -> np.ndarray:
        return features.reshape(-1, self.centres.shape[1])

    def scores_from(self, squares: np.ndarray, events: int) -> np.ndarray:
        """From the squared distances, indexed (jet, centre)."""
        return squares.sum(axis=1).reshape(events, -1).min(axis=1)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.scores_from(squared_distances(self.jets(features), self.centres), len(features))

    def lower(self, lowering: HeadInput) -> Taps:
        def lower(draft: Draft, bits: int) -> None:
            lower_clusters(draft, lowering.features, self.centres, bits)

        lower_within(lowering.draft, lower, lowering.codes, self(lowering.values)[:, None], self.surrogate.error)
        return {}

    def reference(self, tapped: Tapped) -> tuple[str, np.ndarray]:
        features = tapped["features"][0]
        if not self.quantum:
            return "float model", self(features)
        from qtrigger.quantum.reference import reference_outputs

        angles, factors = self.distances.features(self.jets(features), self.centres)
        squares = factors * reference_outputs(self.distances.circuit, np.zeros(0), angles)[:, 0]
        return "PennyLane", self.scores_from(squares.reshape(-1, len(self.centres)), len(features))
