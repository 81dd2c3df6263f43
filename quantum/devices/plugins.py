"""Any PennyLane device. Its options and credentials come from PennyLane's config.toml or its provider's own store."""

import os
from collections.abc import Iterator
from importlib.metadata import entry_points

import numpy as np
import pennylane as qml

from qtrigger.core.errors import InputError
from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.devices.base import CircuitBatch, Immediate
from qtrigger.quantum.devices.counts import Counts
from qtrigger.quantum.devices.measurements import Footprint, Measurement
from qtrigger.quantum.devices.mitigation import calibration_bits, calibration_circuit
from qtrigger.quantum.devices.secrets import SECRET_NAME, provider_errors
from qtrigger.quantum.reference import apply_gates

_SIMULATORS = ("default.", "lightning.", "reference.", "null.")
# The most qubits that a simulator takes. Those not listed hold a state vector.
_MAX_QUBITS = {"default.mixed": 12, "default.tensor": 1000, "default.clifford": 1000}
_STATE_QUBITS = 24
# PennyLane cannot look up an earlier job, so killing the process loses the running one. Paid jobs are kept small.
_PAID_JOB_CIRCUITS, _JOB_SHOTS, _JOB_AMPLITUDES = 100, 1 << 22, 1 << 24


class PennyLaneDevice(Immediate):
    """Whatever is not one of PennyLane's own simulators is taken to be noisy, and to cost money."""

    def __init__(self, name: str) -> None:
        known = sorted({*qml.plugin_devices, *(point.name for point in entry_points(group="pennylane.plugins"))})
        if name not in known:
            raise InputError(
                f"there is no back end {name}. Name local, an IBM device (ibm_...), a fake one (fake_toronto), or a "
                f"PennyLane device; these are installed: {', '.join(known)}."
            )
        self.name = name
        self.paid = self.noisy = not name.startswith(_SIMULATORS)

    def footprint(self, measurement: Measurement) -> Footprint:
        circuit = measurement.circuit
        if not self.paid and circuit.qubits > (most := _MAX_QUBITS.get(self.name, _STATE_QUBITS)):
            raise InputError(f"{self.name} takes at most {most} qubits, not {circuit.qubits}. Try the local back end.")
        with provider_errors(self.name, _secrets()):
            qml.device(self.name, wires=circuit.qubits)
        return super().footprint(measurement)

    def most_circuits(self, measurement: Measurement, shots: int) -> int:
        states = _JOB_AMPLITUDES >> measurement.circuit.qubits
        return _PAID_JOB_CIRCUITS if self.paid else max(min(_JOB_SHOTS // shots, states), 1)

    def run(self, batch: CircuitBatch) -> Counts:
        written = batch.measurement.written_out
        read, parts = written.measured, [(written, batch.features)]
        if batch.calibrated:
            parts.append((calibration_circuit(written), calibration_bits(len(read))))

        def program(circuit: Circuit, features: np.ndarray) -> object:
            apply_gates(circuit, features)
            return qml.sample(wires=read)

        script = qml.tape.make_qscript(program, shots=batch.shots)
        seeded = {"seed": batch.seed} if self.name in ("default.qubit", "default.mixed", "lightning.qubit") else {}
        with provider_errors(self.name, _secrets()):
            device = qml.device(self.name, wires=written.qubits, **seeded)
            samples = qml.execute(
                [script(circuit, row) for circuit, rows in parts for row in rows], device, cache=False
            )
        return Counts.of_shots([np.reshape(each, (-1, len(read))).astype(np.uint8) for each in samples])


def _secrets() -> Iterator[str]:
    """The credentials that a plugin may have read: from the environment, or from PennyLane's configuration."""
    settings: list[tuple[str, object]] = [*os.environ.items(), *qml.default_config._config.items()]
    for key, value in settings:
        if isinstance(value, dict):
            settings += value.items()
        elif SECRET_NAME.search(key):
            yield str(value)
