"""For each kind of head: the circuits that score its events, and how their outputs make the scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.kinds.circuits import CircuitHead, QuantumHead
from qtrigger.kinds.detector import AnyHead
from qtrigger.kinds.kernels import ClusterHead, KernelHead
from qtrigger.quantum.architectures import overlap_circuit, with_swap_test
from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.devices.measurements import Measurement, measured_circuits
from qtrigger.quantum.devices.mitigation import REPEAT_WEIGHTS, Mitigation
from qtrigger.quantum.kernel import gram_matrix
from qtrigger.triggers.trigger import Trigger
from qtrigger.triggers.verification import Probe

Readout = Literal["direct", "swap-test"]
DeviceHead = QuantumHead | CircuitHead | KernelHead | ClusterHead


@dataclass(frozen=True)
class DevicePlan:
    """A score is the least of `per_score` sums, each `offset` plus the weighted outputs of `per_sum` circuit runs.

    `runs` gives the features and the weights of the runs with some numbers. `ideal` gives the exact scores.
    """

    circuit: Circuit
    scores: int
    runs: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
    ideal: Callable[[], np.ndarray]
    per_sum: int = 1
    per_score: int = 1
    offset: float = 0.0

    def measurements(self, mitigation: Mitigation) -> list[Measurement]:
        circuits = measured_circuits(self.circuit)
        return [Measurement(circuit, repeats) for repeats in REPEAT_WEIGHTS[mitigation] for circuit in circuits]

    @property
    def run_count(self) -> int:
        return self.scores * self.per_score * self.per_sum


def device_head(trigger: Trigger) -> DeviceHead:
    head: AnyHead = trigger.detector.head
    if not isinstance(head, DeviceHead) or (isinstance(head, ClusterHead) and not head.quantum):
        raise InputError(f"{trigger.folder}: {trigger.name} is a classical model, so it has no circuit for a device.")
    return head


def head_features(trigger: Trigger, codes: np.ndarray) -> np.ndarray:
    """What the firmware's front end gives its circuit, to the bit. Angles are in radians."""
    (index,) = trigger.record.taps.get("angles") or trigger.record.taps["features"]
    reader = Probe(trigger.program, [index])
    return reader.values(reader.codes(codes), index) * (np.pi if isinstance(trigger.detector.head, QuantumHead) else 1)


def make_plan(head: DeviceHead, features: np.ndarray, readout: Readout = "direct", gram: bool = False) -> DevicePlan:
    """With `gram`, the scores are the kernels of each event with each later one."""
    if readout != "direct" and not isinstance(head, QuantumHead):
        raise InputError("--readout swap-test is for quantum autoencoders; other models have one way to be read.")
    if isinstance(head, KernelHead):
        return _gram_plan(head, features) if gram else _kernel_plan(head, features)
    if isinstance(head, ClusterHead):
        return _cluster_plan(head, features)

    def ideal() -> np.ndarray:
        return head.outputs(features) if isinstance(head, CircuitHead) else head.train.scores(head.parameters, features)

    circuit = head.circuit if readout == "direct" else with_swap_test(head.circuit)
    return DevicePlan(circuit, len(features), lambda numbers: (features[numbers], np.ones(len(numbers))), ideal)


def _kernel_plan(head: KernelHead, features: np.ndarray) -> DevicePlan:
    def runs(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        events, vectors = np.divmod(numbers, len(head.support))
        return np.hstack([features[events], head.support[vectors]]), -head.weights[vectors]

    circuit = overlap_circuit(head.machine.circuit)
    return DevicePlan(circuit, len(features), runs, lambda: head(features), len(head.support), offset=head.offset)


def _gram_plan(head: KernelHead, features: np.ndarray) -> DevicePlan:
    # Event i's pairs start at this number.
    starts = np.cumsum([0, *range(len(features) - 1, 0, -1)])

    def runs(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first = np.searchsorted(starts, numbers, side="right") - 1
        return np.hstack([features[first], features[first + 1 + numbers - starts[first]]]), np.ones(len(numbers))

    def ideal() -> np.ndarray:
        return gram_matrix(head.machine.circuit, features)[np.triu_indices(len(features), 1)]

    return DevicePlan(overlap_circuit(head.machine.circuit), int(starts[-1]), runs, ideal)


def _cluster_plan(head: ClusterHead, features: np.ndarray) -> DevicePlan:
    jets, centres = head.jets(features), len(head.centres)

    def runs(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        wanted, places = np.unique(numbers // centres, return_inverse=True)
        angles, factors = head.distances.features(jets[wanted], head.centres)
        return angles[places * centres + numbers % centres], factors[places * centres + numbers % centres]

    return DevicePlan(
        head.distances.circuit, len(features), runs, lambda: head(features), centres, len(jets) // len(features)
    )
