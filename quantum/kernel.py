"""The one-class machine on a quantum kernel, the squared overlap of two events' states."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.blas import zgemm

from qtrigger.core.errors import InputError
from qtrigger.core.parallel import ordered_map
from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.state_vector import StateVector

MAX_QUBITS = 16
MAX_TRAINING_EVENTS = 12_000
# States are made in blocks of this many amplitudes, for the Gram matrix and for scoring.
_GRAM_AMPLITUDES, _SCORED_AMPLITUDES, _MAX_ROWS = 1 << 25, 1 << 18, 1024
_MAX_FACTOR_AMPLITUDES = 1 << 26


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The squared overlap of each of some states with each of some others."""
    # BLAS conjugates as it reads, where NumPy would copy states that may fill half a gigabyte.
    return _squared(zgemm(1.0, second.T, first.T, trans_a=2).T)


def gram_matrix(circuit: Circuit, features: np.ndarray) -> np.ndarray:
    if circuit.qubits > MAX_QUBITS or len(features) > MAX_TRAINING_EVENTS:
        raise InputError(
            f"the quantum kernel takes up to {MAX_QUBITS} qubits and {MAX_TRAINING_EVENTS:,} training events; "
            f"{circuit.qubits} and {len(features):,} were asked for."
        )
    simulator, gram = StateVector(circuit), np.empty((len(features), len(features)))
    step = min(_GRAM_AMPLITUDES >> circuit.qubits, _MAX_ROWS)
    for start in range(0, len(features), step):
        rows, states = slice(start, start + step), simulator.states(features[start : start + step])
        for other in range(start, len(features), step):
            kets = states if other == start else simulator.states(features[other : other + step])
            block = overlaps(states, kets)
            gram[rows, other : other + step], gram[other : other + step, rows] = block, block.T
    return gram


def one_class(gram: np.ndarray, nu: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The numbers of the support vectors, their weights, and the offset rho."""
    from sklearn.svm import OneClassSVM

    machine = OneClassSVM(kernel="precomputed", nu=nu).fit(gram)
    return machine.support_, machine.dual_coef_[0], float(machine.offset_[0])


@dataclass(frozen=True)
class KernelMachine:
    """The score is `offset` minus the weighted kernels with the `support` vectors.

    That sum is the expectation of one observable, M = factor^+ factor, which is never formed.
    """

    circuit: Circuit
    support: np.ndarray
    weights: np.ndarray
    offset: float

    @staticmethod
    def fit(circuit: Circuit, features: np.ndarray, nu: float = 0.01) -> "KernelMachine":
        rows, weights, offset = one_class(gram_matrix(circuit, features), nu)
        if len(rows) << circuit.qubits > _MAX_FACTOR_AMPLITUDES:
            raise InputError(
                f"{len(rows):,} of the training events became support vectors, and {circuit.qubits} qubits allow "
                f"{_MAX_FACTOR_AMPLITUDES >> circuit.qubits:,}. Train on fewer events, or with fewer layers."
            )
        return KernelMachine(circuit, features[rows], weights, offset)

    @cached_property
    def simulator(self) -> StateVector:
        return StateVector(self.circuit)

    @cached_property
    def factor(self) -> np.ndarray:
        """M's eigenvectors as bras, each times the root of its eigenvalue, the largest first."""
        bras = self.simulator.states(self.support)
        # Only an edited model.json has negative weights, and `verify` must get as far as failing it.
        bras *= np.sqrt(self.weights.clip(0))[:, None]
        values, vectors = np.linalg.eigh(bras.conj() @ bras.T)
        np.conjugate(bras, out=bras)
        return vectors[:, values > 1e-14 * values[-1]][:, ::-1].conj().T @ bras

    def shares(self, features: np.ndarray, threads: int | None = None) -> np.ndarray:
        """What each row of the factor subtracts from the score, indexed (event, row)."""
        return _squared(self.simulator.states(features, threads=threads) @ self.factor.T)

    def scores(self, features: np.ndarray, rank: int | None = None, threads: int | None = None) -> np.ndarray:
        """With the first `rank` rows of the factor, or all. With `threads` of 1, work stays on the calling thread."""
        step, factor = max(_SCORED_AMPLITUDES >> self.circuit.qubits, 64), self.factor[:rank]
        blocks = np.split(features, range(step, len(features), step))

        def scored(block: np.ndarray) -> np.ndarray:
            return self.offset - _squared(self.simulator.states(block, threads=1) @ factor.T).sum(axis=1)

        if threads == 1:
            return np.concatenate(list(map(scored, blocks)))
        # BLAS's own threads would spin while the states are made.
        # Importing it sets an environment variable, so it waits until it is needed.
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1, "blas"):
            return np.concatenate(list(ordered_map(scored, blocks)))


def _squared(amplitudes: np.ndarray) -> np.ndarray:
    return amplitudes.real**2 + amplitudes.imag**2
