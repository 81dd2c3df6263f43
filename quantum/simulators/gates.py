"""Gates as matrices on one qubit: on its two amplitudes, or on its Bloch vector r = (1, x, y, z).

A CNOT is a sum of branches. Each branch is one such matrix on the control, times one on the target.
"""

import numpy as np

from qtrigger.quantum.circuit import AXES, Gate

PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])


def _bloch_branches(when_zero: np.ndarray, when_one: np.ndarray) -> np.ndarray:
    """A density matrix has a branch on each side: (0, 0), (1, 1), and the real and imaginary parts of (0, 1)."""

    def between(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.einsum("iab,bc,jcd,da->ij", PAULIS, left, PAULIS, right) / 2

    cross = between(when_zero, when_one)
    return np.array([between(when_zero, when_zero).real, between(when_one, when_one).real, cross.real, cross.imag])


# Both are indexed (control or target, branch, row, column). On amplitudes, CNOT = |0><0| 1 + |1><1| X.
AMPLITUDE_CNOT = np.array([[np.diag([1, 0]), np.diag([0, 1])], PAULIS[:2]])
BLOCH_CNOT = np.array([_bloch_branches(*branches) for branches in AMPLITUDE_CNOT])
# The branch (1, 0) is the conjugate of (0, 1), and together they give 2 Re(c t) = 2 Re c Re t - 2 Im c Im t.
BLOCH_CNOT[0] *= np.array([1, 1, 2, -2])[:, None, None]


def generator(gate: Gate) -> np.ndarray:
    """The derivative of a rotation's matrix on r, at angle 0."""
    first, second = (1 + (AXES.index(gate.name) + step) % 3 for step in (1, 2))
    matrix = np.zeros((4, 4))
    matrix[second, first], matrix[first, second] = 1, -1
    return matrix


def bloch_rotation(gate: Gate, angle: float) -> np.ndarray:
    derivative = generator(gate)
    return np.eye(4) + np.sin(angle) * derivative + (1 - np.cos(angle)) * derivative @ derivative


def apply_cnot(cores: list[np.ndarray], wires: tuple[int, ...], cnot: np.ndarray) -> None:
    """Applies one of the two CNOTs above to a batch of states, each a tensor train, in place and exactly.

    A core is indexed (state, left bond, component, right bond). Each bond between the two wires grows by an index that
    carries the branch from one to the other.
    """
    (first, last), (_, branches, size, _) = sorted(wires), cnot.shape
    for qubit in range(first, last + 1):
        matrices = cnot[wires.index(qubit)] if qubit in wires else np.tile(np.eye(size), (branches, 1, 1))
        left, right = (np.eye(branches) if grows else np.ones((branches, 1)) for grows in (qubit > first, qubit < last))
        grown = np.einsum("lrij,eajb->ealibr", np.einsum("vl,vr,vij->lrij", left, right, matrices), cores[qubit])
        cores[qubit] = grown.reshape(len(grown), grown.shape[1] * grown.shape[2], size, -1)
