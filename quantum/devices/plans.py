"""The circuits that score some events on a device, and how their outputs make the scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.devices.measurements import Measurement, measured_circuits
from qtrigger.quantum.devices.mitigation import REPEAT_WEIGHTS, Mitigation

Readout = Literal["direct", "swap-test"]


@dataclass(frozen=True)
class DevicePlan:
    """A score is the least of `per_score` sums, each `offset` plus the weighted outputs of `per_sum` circuit runs.

    `runs` gives the features and the weights of the runs with the given numbers. `ideal` gives the exact scores.
    Unless the plan is `weighted`, a score is simply the output of one run.
    """

    circuit: Circuit
    scores: int
    runs: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
    ideal: Callable[[], np.ndarray]
    per_sum: int = 1
    per_score: int = 1
    offset: float = 0.0
    weighted: bool = True

    @staticmethod
    def one_run_each(circuit: Circuit, features: np.ndarray, ideal: Callable[[], np.ndarray]) -> "DevicePlan":
        return DevicePlan(
            circuit, len(features), lambda runs: (features[runs], np.ones(len(runs))), ideal, weighted=False
        )

    def measurements(self, mitigation: Mitigation) -> list[Measurement]:
        circuits = measured_circuits(self.circuit)
        return [Measurement(circuit, repeats) for repeats in REPEAT_WEIGHTS[mitigation] for circuit in circuits]

    @property
    def run_count(self) -> int:
        return self.scores * self.per_score * self.per_sum
