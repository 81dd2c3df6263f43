"""K-means and k-medians of single jets, with classical distances or with circuits that measure them.

The score is the least, over an event's jets, of the summed squared distances to all centres. The published score is the
root of this, which orders events alike and would cost a table.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from qtrigger.core.arrays import Reals
from qtrigger.core.errors import InputError
from qtrigger.core.settings import Count
from qtrigger.kinds.base import Fitted, HeadInput, LatentModel, Probed, Probes, QuantumHead
from qtrigger.models.clusters import fit_centres, nearest_centres, squared_distances
from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.devices.plans import DevicePlan, Readout
from qtrigger.quantum.distances import DistanceCircuit
from qtrigger.quantum.minimum import find_minima
from qtrigger.toolchain.lowering.kernels import lower_clusters
from qtrigger.toolchain.lowering.settings import Surrogate
from qtrigger.toolchain.lowering.word_lengths import StatedError
from qtrigger.toolchain.program import Draft


def _distance_circuit(medians: bool, size: int) -> DistanceCircuit:
    return DistanceCircuit("interference" if medians else "swap-test", size)


class Clusters(LatentModel):
    kind: Literal["clusters"]
    centres: Literal["means", "medians"] = "means"
    quantum: bool = False
    shots: Count | None = None
    clusters: int = Field(default=2, ge=1, le=32)
    jets: Count = 2
    events: int = Field(default=600, ge=32, le=1_000_000)
    surrogate: Surrogate = Surrogate()

    @property
    def is_quantum(self) -> bool:
        return self.quantum

    def fit_features(self, features: np.ndarray, random: np.random.Generator) -> Fitted:
        if features.shape[1] % self.jets:
            raise InputError(f"{features.shape[1]} features do not make {self.jets} jets; set the model's `jets`.")
        jets, medians = features.reshape(len(features) * self.jets, -1), self.centres == "medians"
        circuit = _distance_circuit(medians, jets.shape[1])

        def by_circuit(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
            squares = circuit.squared_distances(points, centres, self.shots, random)
            return find_minima(squares, random, exact=self.shots is None)

        centres, losses = fit_centres(
            jets, self.clusters, medians, random, by_circuit if self.quantum else nearest_centres
        )
        return ClusterHead(self.kind, centres, medians, self.quantum, self.surrogate), losses


@dataclass(frozen=True)
class ClusterHead(QuantumHead):
    kind: Literal["clusters"]
    centres: Reals
    medians: bool
    quantum: bool
    surrogate: Surrogate

    def as_quantum(self) -> QuantumHead | None:
        return self if self.quantum else None

    @cached_property
    def distances(self) -> DistanceCircuit:
        return _distance_circuit(self.medians, self.centres.shape[1])

    def encoding_circuit(self) -> Circuit:
        return self.distances.circuit

    def radians(self, features: np.ndarray) -> np.ndarray:
        """A row for each jet with each centre."""
        return self.distances.features(self._jets(features), self.centres)[0]

    def _jets(self, features: np.ndarray) -> np.ndarray:
        return features.reshape(-1, self.centres.shape[1])

    def _scores(self, squares: np.ndarray, events: int) -> np.ndarray:
        """From the squared distance of each jet to each centre."""
        return squares.reshape(events, -1, len(self.centres)).sum(axis=2).min(axis=1)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self._scores(squared_distances(self._jets(features), self.centres), len(features))

    def limited_scores(
        self, features: np.ndarray, rank: int | None, shots: int | None, random: np.random.Generator
    ) -> np.ndarray:
        if not self.quantum:
            return self(features)
        squares = self.distances.squared_distances(self._jets(features), self.centres, shots, random)
        return self._scores(squares, len(features))

    def lower(self, given: HeadInput) -> Probes:
        def lower(draft: Draft, bits: int) -> None:
            lower_clusters(draft, given.features, self.centres, bits)

        given.lower_within(self.surrogate.error, self, lower)
        return {}

    def stated_error(self) -> StatedError:
        return StatedError(self.surrogate.error)

    def reference(self, probed: Probed) -> tuple[str, np.ndarray]:
        if not self.quantum:
            return super().reference(probed)
        from qtrigger.quantum.reference import reference_outputs

        features = probed["features"][0]
        angles, factors = self.distances.features(self._jets(features), self.centres)
        squares = factors * reference_outputs(self.distances.circuit, np.zeros(0), angles)[:, 0]
        return "PennyLane", self._scores(squares, len(features))

    def device_plan(self, features: np.ndarray, readout: Readout = "direct", gram: bool = False) -> DevicePlan:
        jets, centres = self._jets(features), len(self.centres)

        def with_centres(runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            wanted, places = np.unique(runs // centres, return_inverse=True)
            angles, factors = self.distances.features(jets[wanted], self.centres)
            return angles[places * centres + runs % centres], factors[places * centres + runs % centres]

        circuit, jets_each = self.distances.circuit, len(jets) // len(features)
        return DevicePlan(circuit, len(features), with_centres, lambda: self(features), centres, jets_each)
