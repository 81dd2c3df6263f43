"""The minimum search of Durr and Hoyer, by Grover iterations on a simulated register."""

import math
from functools import cache

import numpy as np

from qtrigger.quantum.circuit import Angle, Circuit, Gate, hadamard, multiplexed
from qtrigger.quantum.state_vector import StateVector

# Each search finds the minimum at least half of the time.
_SEARCHES = 4


def grover_circuit(qubits: int, iterations: int) -> Circuit:
    """Feature b is the phase that the oracle gives to basis state b: pi if it is marked, and 0 if not."""
    states, hadamards = 1 << qubits, [gate for qubit in range(qubits) for gate in hadamard(qubit)]
    oracle = _diagonal(qubits)
    about_zero = [
        Gate(gate.name, gate.wires, Angle(constant=np.pi * gate.angle.feature_weights(states)[0])) for gate in oracle
    ]
    return Circuit(qubits, states, 0, tuple(hadamards + (oracle + hadamards + about_zero + hadamards) * iterations))


def _diagonal(qubits: int) -> list[Gate]:
    """For each value of the qubits before it, a qubit is rotated by its mean phase at 1 less its mean phase at 0."""
    gates = []
    for qubit in range(qubits):
        run = 1 << qubits - 1 - qubit
        differences = np.kron(np.eye(1 << qubit), np.repeat([-1, 1], run) / run)
        gates += multiplexed("RZ", qubit, differences)
    return gates


@cache
def _simulator(qubits: int, iterations: int) -> StateVector:
    return StateVector(grover_circuit(qubits, iterations))


def find_minima(values: np.ndarray, random: np.random.Generator, exact: bool = True) -> np.ndarray:
    """The place of the least value in each row. A reading is the likeliest one if `exact`, and otherwise one shot.

    The register has a spare qubit, since Grover's iteration does nothing when half of the states are marked.
    """
    qubits, rows = (values.shape[1] - 1).bit_length() + 1, np.arange(len(values))
    padded = np.pad(values, ((0, 0), (0, (1 << qubits) - values.shape[1])), constant_values=np.inf)
    best, root = random.integers(values.shape[1], size=len(values)), math.sqrt(1 << qubits)
    budget, max_iterations = _SEARCHES * (22.5 * root + 1.4 * qubits**2), 1.0
    # A row with nothing marked has found its minimum, so it is no longer simulated.
    while budget > 0 and (marked := padded[rows] < padded[rows, best[rows], None]).any():
        rows, marked = rows[marked.any(axis=1)], marked[marked.any(axis=1)]
        iterations = int(random.integers(math.ceil(max_iterations)))
        probabilities = np.abs(_simulator(qubits, iterations).states(np.pi * marked)) ** 2
        noise = random.random(probabilities.shape) * 1e-9 if exact else random.gumbel(size=probabilities.shape)
        readings = np.argmax(np.log(probabilities + 1e-300) + noise, axis=1)
        best[rows] = np.where(marked[np.arange(len(rows)), readings], readings, best[rows])
        budget, max_iterations = budget - iterations - qubits, min(1.2 * max_iterations, root)
    return best
