"""What every device does. It either answers at once, or keeps a queue of jobs that can be looked up."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from qtrigger.quantum.devices.counts import Counts
from qtrigger.quantum.devices.measurements import Footprint, Measurement


@dataclass(frozen=True)
class CircuitBatch:
    """One job: a measurement for each row of features, and then, if `calibrated`, the calibration circuits."""

    measurement: Measurement
    features: np.ndarray
    shots: int
    calibrated: bool
    seed: int


@dataclass(frozen=True)
class Failure:
    reason: str


class Device(ABC):
    """`account` identifies the paying account, and is not a secret."""

    name: str
    paid = False
    noisy = False
    account = ""
    job_overhead_seconds = 0.0

    def footprint(self, measurement: Measurement) -> Footprint:
        """Refuses a circuit that the device cannot run."""
        return Footprint.of(measurement.written_out)

    def gate_error(self, measurement: Measurement, excitation: float) -> float:
        """The errors of the two-qubit gates added up, if a qubit is 1 with that probability; 0 if none are listed."""
        return 0.0

    @abstractmethod
    def most_circuits(self, measurement: Measurement, shots: int) -> int:
        """How many circuits one job may hold."""


class Immediate(Device):
    @abstractmethod
    def run(self, batch: CircuitBatch) -> Counts: ...


class Queued(Device):
    """An interrupted submission counts as lost if its job is still not listed after `settling_seconds`."""

    settling_seconds = 120.0

    @abstractmethod
    def send(self, batch: CircuitBatch, tag: str) -> str:
        """Makes at most one job, and gives its id."""

    @abstractmethod
    def find(self, tag: str) -> str | None:
        """The id of the job that has this tag."""

    @abstractmethod
    def fetch(self, job_id: str) -> Counts | Failure | None:
        """None while the job waits or runs."""
