"""The default device: shots drawn from the exact state.

Wide and shallow circuits hold their amplitudes in tensor-train cores. Cores of Bloch vectors, as in `TensorTrain`,
would need the square of the bond dimension, and could not take features after a CNOT.
"""

from dataclasses import replace

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.quantum.circuit import AXES, Circuit
from qtrigger.quantum.devices.base import CircuitBatch, Immediate
from qtrigger.quantum.devices.counts import Counts
from qtrigger.quantum.devices.measurements import Footprint, Measurement
from qtrigger.quantum.simulators.gates import AMPLITUDE_CNOT, PAULIS, apply_cnot
from qtrigger.quantum.state_vector import MAX_QUBITS, StateVector

# A tensor train's bond doubles with each CNOT that crosses it.
MAX_CROSSINGS = 5
_SMALL_QUBITS = 10
_BLOCK_NUMBERS, _JOB_STRINGS = 1 << 21, 1 << 22


class LocalDevice(Immediate):
    name = "local"

    def footprint(self, measurement: Measurement) -> Footprint:
        circuit = measurement.circuit
        if circuit.qubits > MAX_QUBITS and _crossings(circuit) > MAX_CROSSINGS:
            raise InputError(
                f"the local back end simulates {MAX_QUBITS} qubits, or more if at most {MAX_CROSSINGS} CNOTs cross any "
                f"cut; this circuit has {circuit.qubits} and {_crossings(circuit):,}. "
                "Read an autoencoder directly, or name another back end."
            )
        return super().footprint(measurement)

    def most_circuits(self, measurement: Measurement, shots: int) -> int:
        return min(_JOB_STRINGS // min(shots, 1 << len(measurement.circuit.measured)), 100_000)

    def run(self, batch: CircuitBatch) -> Counts:
        circuit, random = batch.measurement.circuit, np.random.default_rng(batch.seed)

        def blocks(numbers: int) -> list[np.ndarray]:
            step = max(_BLOCK_NUMBERS // numbers, 1)
            return np.split(batch.features, range(step, len(batch.features), step))

        if circuit.qubits > _SMALL_QUBITS and (crossings := _crossings(circuit)) <= MAX_CROSSINGS:
            parts = blocks(max(batch.shots, circuit.qubits) << 2 * crossings)
            return Counts.joined([_sample_cores(circuit, part, batch.shots, random) for part in parts])
        simulator = StateVector(replace(circuit, outputs=()))
        states = map(simulator.states, blocks(1 << circuit.qubits))
        return Counts.joined([_sample_states(circuit, part, batch.shots, random) for part in states])


def _sample_states(circuit: Circuit, states: np.ndarray, shots: int, random: np.random.Generator) -> Counts:
    unread = tuple(1 + qubit for qubit in set(range(circuit.qubits)) - set(circuit.measured))
    by_qubit = (np.abs(states) ** 2).reshape(-1, *[2] * circuit.qubits)
    probabilities = by_qubit.sum(axis=unread).reshape(len(states), -1)
    drawn = random.multinomial(shots, probabilities / probabilities.sum(axis=1, keepdims=True))
    rows, numbers = np.nonzero(drawn)
    return Counts.of(rows, numbers[:, None] >> np.arange(len(circuit.measured))[::-1] & 1, drawn[rows, numbers])


def _crossings(circuit: Circuit) -> int:
    """The most CNOTs that cross any cut between neighbouring qubits."""
    cuts = [cut for gate in circuit.gates for cut in range(min(gate.wires), max(gate.wires))]
    return int(np.bincount(cuts, minlength=1).max())


def _state_cores(circuit: Circuit, features: np.ndarray) -> list[np.ndarray]:
    """The state's cores, indexed (event, left bond, bit, right bond). Nothing is truncated."""
    cores = [np.tile(np.array([[1], [0j]]), (len(features), 1, 1, 1))] * circuit.qubits
    for gate in circuit.gates:
        if gate.name == "CNOT":
            apply_cnot(cores, gate.wires, AMPLITUDE_CNOT)
        else:
            half = (features @ gate.angle.feature_weights(circuit.features) + gate.angle.constant)[:, None, None] / 2
            matrices = np.cos(half) * PAULIS[0] - 1j * np.sin(half) * PAULIS[1 + AXES.index(gate.name)]
            cores[gate.wires[0]] = matrices[:, None] @ cores[gate.wires[0]]
    return cores


def _sample_cores(circuit: Circuit, features: np.ndarray, shots: int, random: np.random.Generator) -> Counts:
    """Qubit by qubit, the shots that agree so far are split by the probability that the next bit is 1."""
    cores = _state_cores(circuit, features)
    # Once the cores to its right are orthonormal, the probability of a prefix is its vector's squared length.
    for qubit in range(circuit.qubits - 1, 0, -1):
        basis, rest = np.linalg.qr(cores[qubit].reshape(*cores[qubit].shape[:2], -1).mT)
        cores[qubit] = basis.mT.reshape(len(features), -1, *cores[qubit].shape[2:])
        cores[qubit - 1] = cores[qubit - 1] @ rest.mT[:, None]
    events, counts = np.arange(len(features)), np.full(len(features), shots)
    vectors, bits = np.ones((len(features), 1), complex), np.zeros((len(features), circuit.qubits), np.uint8)
    for qubit, core in enumerate(cores):
        grown = np.einsum("sa,saib->sib", vectors, core[events])
        probabilities = np.sum(grown.real**2 + grown.imag**2, axis=2)
        ones = random.binomial(counts, probabilities[:, 1] / probabilities.sum(axis=1))
        split = np.column_stack([counts - ones, ones])
        kept, bit = np.nonzero(split)
        events, counts, vectors, bits = events[kept], split[kept, bit], grown[kept, bit], bits[kept]
        bits[:, qubit] = bit
    return Counts.of(events, bits[:, circuit.measured], counts)
