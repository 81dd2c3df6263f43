"""How evenly a circuit's states fill their space, how entangled they are, and how much their overlaps vary."""

import math
from dataclasses import dataclass

import numba
import numpy as np

from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.kernel import overlaps
from qtrigger.quantum.state_vector import StateVector

BINS = 75
LEAST_EVENTS = 32
_GROUP_EVENTS, _LEAST_GROUPS = 64, 8


@dataclass(frozen=True)
class Metrics:
    """Each `_error` is a standard error. `fidelities` is the share of the pairs of states in each bin."""

    events: int
    expressibility: float
    entanglement_capability: float
    entanglement_capability_error: float
    kernel_variance: float
    kernel_variance_error: float
    fidelities: list[float]


def circuit_metrics(circuit: Circuit, features: np.ndarray, random: np.random.Generator) -> Metrics:
    """States are compared in pairs within small random groups. Each group draws its own uniform parameters."""
    simulator, fidelities, measures = StateVector(circuit), [], []
    groups = max(math.ceil(len(features) / _GROUP_EVENTS), _LEAST_GROUPS)
    for group in np.array_split(random.permutation(features), groups):
        states = simulator.states(group, random.uniform(0, 2 * np.pi, circuit.parameters))
        fidelities.append(overlaps(states, states)[np.triu_indices(len(group), 1)])
        measures.append(meyer_wallach(states).mean())
    pooled = np.concatenate(fidelities)
    shares = np.histogram(np.minimum(pooled, 1), BINS, (0, 1))[0] / len(pooled)
    variances = [np.mean((each - pooled.mean()) ** 2) for each in fidelities]
    figures = *_mean_and_error(measures), *_mean_and_error(variances)
    return Metrics(len(features), expressibility(shares, circuit.qubits), *figures, shares.tolist())


def _mean_and_error(values: list[float]) -> tuple[float, float]:
    return float(np.mean(values)), float(np.std(values, ddof=1)) / math.sqrt(len(values))


def haar_log_shares(qubits: int) -> np.ndarray:
    """The logarithm of each bin's share of the fidelities of random states. The share itself underflows at 8 qubits."""
    tails = np.append(((1 << qubits) - 1) * np.log1p(-np.arange(BINS) / BINS), -np.inf)
    return tails[:-1] + np.log1p(-np.exp(np.diff(tails)))


def expressibility(shares: np.ndarray, qubits: int) -> float:
    """The Kullback-Leibler divergence of a histogram of fidelities from Haar's. The most expressive circuit has 0."""
    filled = shares > 0
    return float(shares[filled] @ (np.log(shares[filled]) - haar_log_shares(qubits)[filled]))


@numba.njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def meyer_wallach(states: np.ndarray) -> np.ndarray:
    """For each state, 2 (1 - the mean purity of its qubits): 4 times their density matrices' mean determinant."""
    size, measures = states.shape[1], np.zeros(len(states))
    qubits = round(np.log2(size))
    for event, state in enumerate(states):
        for qubit in range(qubits):
            step, one, coherence = 1 << qubit, 0.0, 0j
            for pair in range(size // 2):
                place = pair + (pair & -step)
                high = state[place + step]
                one += high.real**2 + high.imag**2
                coherence += state[place] * high.conjugate()
            measures[event] += 4 * max(one * (1 - one) - abs(coherence) ** 2, 0.0) / qubits
    return measures
