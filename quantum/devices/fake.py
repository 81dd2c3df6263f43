"""IBM's fake devices: Aer, with the noise of a snapshot of a real device."""

import re
from functools import cached_property

import numpy as np
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel
from qiskit_ibm_runtime import fake_provider

from qtrigger.core.errors import InputError, ToolError
from qtrigger.quantum.devices.base import CircuitBatch, Immediate
from qtrigger.quantum.devices.counts import Counts
from qtrigger.quantum.devices.measurements import Measurement
from qtrigger.quantum.devices.transpiling import TranspilingDevice

# Aer's fastest exact method for up to this many qubits.
_METHODS = {10: "density_matrix", 16: "statevector"}
# Aer holds all of a job's circuits in memory, and killing the process loses the running job.
_JOB_CIRCUITS = 400


def _key(name: str) -> str:
    return re.sub("_|v2$", "", name.lower())


class FakeDevice(TranspilingDevice, Immediate):
    def __init__(self, name: str) -> None:
        kinds = [kind for kind in vars(fake_provider).values() if getattr(kind, "backend_name", None)]
        found = [kind for kind in kinds if _key(kind.backend_name) == _key(name)]
        if not found:
            names = ", ".join(sorted(kind.backend_name for kind in kinds))
            raise InputError(f"there is no fake device {name}. These exist: {names}.")
        self.backend, self.name = found[0](), found[0].backend_name

    @cached_property
    def _noise(self) -> NoiseModel:
        return NoiseModel.from_backend(self.backend)

    def most_circuits(self, measurement: Measurement, shots: int) -> int:
        return min(super().most_circuits(measurement, shots), _JOB_CIRCUITS)

    def run(self, batch: CircuitBatch) -> Counts:
        used, parts = self.footprint(batch.measurement), self.bound(batch)
        method = next((name for most, name in _METHODS.items() if used.qubits <= most), "matrix_product_state")
        # Fusing gates with their noise is four times faster, and Aer by itself does it only for wider circuits.
        simulator = AerSimulator(noise_model=self._noise, method=method, fusion_threshold=1, fusion_max_qubit=2)
        result = simulator.run(
            [circuit for circuit, _ in parts],
            parameter_binds=[dict(zip(circuit.parameters, rows.T, strict=True)) for circuit, rows in parts],
            shots=batch.shots,
            seed_simulator=batch.seed,
        ).result()
        if not result.success:
            raise ToolError(f"{self.name} cannot simulate the circuit: {result.status}")
        entries = [
            (row, int(number, 16), shots)
            for row, each in enumerate(result.results)
            for number, shots in each.data.counts.items()
        ]
        rows, numbers, shots = np.array(entries, object if len(used.read) > 62 else np.int64).T
        bits = numbers[:, None] >> np.arange(len(used.read)) & 1
        return Counts.of(rows.astype(int), bits.astype(np.uint8), shots)
