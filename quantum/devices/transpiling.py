"""Circuits in the gates and on the qubits of an IBM device, with their features left as parameters."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from qiskit import QiskitError, QuantumCircuit, transpile
from qiskit.circuit import CircuitInstruction, ParameterVector
from qiskit.transpiler import InstructionProperties, Target, TranspilerError

from qtrigger.core.errors import InputError
from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.devices.base import CircuitBatch, Device
from qtrigger.quantum.devices.measurements import Footprint, Measurement
from qtrigger.quantum.devices.mitigation import calibration_bits, calibration_circuit

# IBM's limits on one job. An operation is counted as ten control instructions, which is more than gates take.
MAX_EXECUTIONS, MAX_INSTRUCTIONS, MAX_TWO_QUBIT_GATES = 10_000_000, 26_800_000, 5_000_000
# A third of the time after which the service cancels a job.
_MAX_JOB_SECONDS = 3600
_USUAL_REST_SECONDS = 250e-6
_ATTEMPTS = 8


def to_qiskit(circuit: Circuit) -> QuantumCircuit:
    """Classical bit b of the register `c` reads the b-th lowest measured qubit."""
    features, built = ParameterVector("x", circuit.features), QuantumCircuit(circuit.qubits, len(circuit.measured))
    for gate in circuit.gates:
        if gate.name == "CNOT":
            built.cx(*gate.wires)
        else:
            angle = sum((weight * features[at] for at, weight in gate.angle.features), gate.angle.constant)
            getattr(built, gate.name.lower())(angle, gate.wires[0])
    built.measure(circuit.measured, range(len(circuit.measured)))
    return built


@dataclass(frozen=True)
class Transpiled:
    """A circuit, and the calibration circuit for the same physical qubits."""

    circuit: QuantumCircuit
    calibration: QuantumCircuit
    footprint: Footprint


class TranspilingDevice(Device):
    noisy = True
    job_overhead_seconds = 2.0
    backend: Any

    @cached_property
    def _target(self) -> Target:
        return _with_decoherence(self.backend.target)

    @cached_property
    def _placed(self) -> Callable[[Circuit], QuantumCircuit]:
        return cache(partial(_best_placed, target=self._target, name=self.name))

    @cached_property
    def transpiled(self) -> Callable[[Measurement], Transpiled]:
        """Gates are repeated last, so that nothing cancels them, and so that the qubits stay the same."""
        return cache(lambda measurement: _finished(measurement, self._placed(measurement.circuit), self.backend))

    def footprint(self, measurement: Measurement) -> Footprint:
        return self.transpiled(measurement).footprint

    def gate_error(self, measurement: Measurement, excitation: float) -> float:
        circuit = self.transpiled(measurement).circuit
        listed, decohered = (
            sum(_error(step, circuit, target) for step in circuit.data if len(step.qubits) == 2)
            for target in (self.backend.target, self._target)
        )
        # Decoherence leaves a qubit in 0 alone, and its error is an average over all states.
        return listed + min(2 * excitation, 1) * (decohered - listed)

    def most_circuits(self, measurement: Measurement, shots: int) -> int:
        used = self.footprint(measurement)
        return min(
            MAX_EXECUTIONS // shots,
            MAX_INSTRUCTIONS // (10 * used.depth),
            MAX_TWO_QUBIT_GATES // max(used.two_qubit_gates, 1),
            int(_MAX_JOB_SECONDS / (shots * (used.shot_seconds or 1e-9))),
        )

    def bound(self, batch: CircuitBatch) -> list[tuple[QuantumCircuit, np.ndarray]]:
        """Each circuit of the job, with a row of values for each run of it, in the order of its parameters."""
        done = self.transpiled(batch.measurement)
        parts = [(done.circuit, batch.features)]
        if batch.calibrated:
            parts.append((done.calibration, calibration_bits(len(done.footprint.read)).astype(float)))
        return [(circuit, rows[:, [each.index for each in circuit.parameters]]) for circuit, rows in parts]


def _with_decoherence(target: Target) -> Target:
    """No gate is better than its qubits' T1 and T2 allow in the time that it takes, whatever its listed error."""
    raised = copy.deepcopy(target)
    for name in set(target.operation_names) - {"measure", "reset"}:
        for qubits, listed in target[name].items():
            if not (qubits and listed and listed.duration and target.qubit_properties):
                continue
            times = [(each.t1 or np.inf, each.t2 or np.inf) for each in (target.qubit_properties[at] for at in qubits)]
            fidelity = np.prod((1 + np.exp(-listed.duration / np.array(times)) @ [1, 2]) / 4)
            error = max(listed.error or 0, (1 - fidelity) / (1 + 0.5 ** len(qubits)))
            raised.update_instruction_properties(name, qubits, InstructionProperties(listed.duration, error))
    return raised


def _places(step: CircuitInstruction, placed: QuantumCircuit) -> tuple[int, ...]:
    return tuple(placed.find_bit(qubit).index for qubit in step.qubits)


def _error(step: CircuitInstruction, placed: QuantumCircuit, target: Target) -> float:
    known = target[step.name].get(_places(step, placed)) if step.name in target else None
    return (known and known.error) or 0.0


def _best_placed(circuit: Circuit, target: Target, name: str) -> QuantumCircuit:
    """Of several layouts and routings, the one with the least error by the device's own calibration."""
    if circuit.qubits > target.num_qubits:
        raise InputError(f"{name} has {target.num_qubits} qubits, and the circuit needs {circuit.qubits}.")

    def loss(placed: QuantumCircuit) -> float:
        return -sum(math.log(max(1 - _error(step, placed, target), 1e-9)) for step in placed.data)

    written = to_qiskit(circuit)
    attempts = (transpile(written, target=target, optimization_level=3, seed_transpiler=at) for at in range(_ATTEMPTS))
    try:
        return min(attempts, key=loss)
    except TranspilerError as error:
        raise InputError(
            f"{name}: Qiskit cannot map the circuit onto it: {error.message} Name another device."
        ) from None


def _finished(measurement: Measurement, placed: QuantumCircuit, backend: Any) -> Transpiled:
    readings = {step.clbits[0]: _places(step, placed)[0] for step in placed.get_instructions("measure")}
    read, circuit = [readings[bit] for bit in placed.clbits], placed.copy_empty_like()
    if not placed.parameters:
        # A job makes one run for each row of values, so a circuit that reads no feature gets a harmless RZ.
        circuit.rz(ParameterVector("x", 1)[0], read[0])
    for step in placed.data:
        # The two-qubit gates of these devices, CX, CZ and ECR, are their own inverses.
        for _ in range(measurement.repeats if len(step.qubits) == 2 else 1):
            circuit.append(step)
    prepared = to_qiskit(calibration_circuit(measurement.circuit).trimmed())
    calibration = transpile(prepared, target=backend.target, initial_layout=read, optimization_level=0)
    circuit.global_phase = calibration.global_phase = 0
    rest_seconds = getattr(backend.configuration(), "default_rep_delay", None) or _USUAL_REST_SECONDS
    qubits = len({qubit for step in circuit.data for qubit in step.qubits})
    try:
        seconds = circuit.estimate_duration(backend.target) + rest_seconds
    except QiskitError:
        # The oldest snapshots do not say how long a measurement takes.
        seconds = None
    footprint = Footprint(qubits, read, circuit.depth(), circuit.num_nonlocal_gates(), seconds)
    return Transpiled(circuit, calibration, footprint)
