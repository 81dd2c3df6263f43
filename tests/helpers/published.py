"""The latent-space paper's feature map in plain PennyLane, and its latent dijets."""

from itertools import combinations

import h5py
import numpy as np
import pennylane as qml

LATENT_FILES = ("latentrep_QCD_sig.h5", "latentrep_QCD_sig_testclustering.h5", "latentrep_RSGraviton_WW_NA_35.h5")


def feature_gates(x, layers, entanglement="chain"):
    """`qml.Rot(m, t, p)` is Rz(m), then Ry(t), then Rz(p)."""
    qubits = range(x.shape[-1] // 2)
    pairs = {"chain": [(q, q + 1) for q in qubits[:-1]], "fe": list(combinations(qubits, 2)), "ne0": [], "ne1": []}
    for _ in range(layers):
        for q in qubits:
            qml.Rot(x[..., 2 * q + 1], np.pi / 2, x[..., 2 * q], q)
        for pair in pairs[entanglement]:
            qml.CNOT(pair)
        for q in qubits if entanglement != "ne0" else ():
            qml.Rot(0.0, x[..., 2 * q], x[..., 2 * q + 1], q)


def feature_states(x, layers, entanglement="chain"):
    @qml.qnode(qml.device("default.qubit", wires=x.shape[-1] // 2))
    def states():
        feature_gates(x, layers, entanglement)
        return qml.state()

    return states()


def latent_dijets(data):
    """The training background, the test background and the signal."""
    arrays = []
    for name in LATENT_FILES:
        with h5py.File(data / "latent" / name) as file:
            arrays.append(file["latent_space"][:].reshape(-1, 16).astype(np.float64))
    return arrays
