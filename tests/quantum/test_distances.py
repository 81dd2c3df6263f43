import numpy as np
import pennylane as qml
import pytest
from scipy.stats import chisquare

from qtrigger.quantum.distances import DistanceCircuit
from qtrigger.quantum.minimum import find_minima, grover_circuit
from qtrigger.quantum.state_vector import StateVector

METHODS = ["swap-test", "interference"]


def published_distance(method, u, v, shots=None):
    """|u - v|^2 from the paper's circuit. With shots, 400 estimates of it."""
    u, v = (np.pad(each, (0, 2 ** int(np.ceil(np.log2(len(each)))) - len(each))) for each in (u, v))
    total, loaded = u @ u + v @ v, int(np.log2(len(u))) + 1
    lengths = np.linalg.norm([u, v], axis=1)

    @qml.qnode(qml.device("default.qubit", seed=1))
    def circuit():
        if method == "interference":
            qml.StatePrep(np.append(u, v) / np.sqrt(total), range(loaded))
            qml.Hadamard(0)
        else:
            # A vector of no length has no direction, and any will do.
            units = [
                each / length if length else np.eye(len(u))[-1] for each, length in zip((u, v), lengths, strict=True)
            ]
            qml.StatePrep(np.concatenate(units) / np.sqrt(2), range(loaded))
            qml.StatePrep(lengths * [1, -1] / np.sqrt(total), ["lengths"])
            qml.Hadamard("ancilla")
            qml.CSWAP(["ancilla", 0, "lengths"])
            qml.Hadamard("ancilla")
        read = [0 if method == "interference" else "ancilla"]
        return qml.sample(wires=read) if shots else qml.probs(wires=read)

    ones = qml.set_shots(circuit, 400 * shots)().reshape(400, shots).mean(axis=1) if shots else circuit()[1]
    return 2 * total * ones if method == "interference" else 4 * total * (1 - ones - 0.5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [1, 2, 3, 5, 8])
def test_distances_are_pennylanes_for_negative_zero_and_padded_vectors(method, size):
    centres = np.random.default_rng(size).normal(size=(2, size))
    points = np.array([-np.abs(centres[0]), np.zeros(size), centres[1], -centres[1], -3 * np.eye(size)[-1]])
    circuit = DistanceCircuit(method, size)
    found = circuit.squared_distances(points, centres)
    np.testing.assert_allclose(found, [[published_distance(method, u, v) for v in centres] for u in points], atol=1e-11)
    np.testing.assert_allclose(found, np.linalg.norm(points[:, None] - centres, axis=2) ** 2, atol=1e-11)
    for shots in (None, 10):
        assert circuit.squared_distances(points[1:2], points[1:2], shots, np.random.default_rng(0)) == 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("u", [(-0.3, 0.8, -0.1), (0.0, 0.0, 0.0)])
def test_shots_scatter_as_pennylanes_do(method, u):
    u, v = np.array(u), np.array([0.5, 0.4, -0.6])
    expected = published_distance(method, u, v, shots=100)
    found = DistanceCircuit(method, 3).squared_distances(np.tile(u, (4000, 1)), v[None], 100, np.random.default_rng(0))
    assert found.mean() == pytest.approx(np.sum((u - v) ** 2), abs=4 * expected.std() / np.sqrt(4000))
    assert found.std() == pytest.approx(expected.std(), rel=0.12)
    assert np.isin(expected.round(9), found.round(9)).mean() > 0.98


@pytest.mark.parametrize(("qubits", "iterations"), [(1, 1), (2, 0), (2, 1), (3, 2), (4, 3)])
def test_the_grover_circuit_gives_pennylanes_state(qubits, iterations):
    marks = np.random.default_rng(qubits).random((5, 1 << qubits)) < 0.3

    @qml.qnode(qml.device("default.qubit", wires=qubits))
    def grover(marked):
        for wire in range(qubits):
            qml.Hadamard(wire)
        for _ in range(iterations):
            qml.DiagonalQubitUnitary(np.where(marked, -1.0, 1.0), range(qubits))
            qml.GroverOperator(range(qubits)) if qubits > 1 else qml.X(0)
        return qml.state()

    states = StateVector(grover_circuit(qubits, iterations)).states(np.pi * marks)
    overlaps = [np.vdot(grover(marked), state) for marked, state in zip(marks, states, strict=True)]
    np.testing.assert_allclose(np.abs(overlaps), 1, atol=1e-12)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("count", [1, 2, 3, 8, 11])
def test_the_search_finds_the_least_value(count, exact):
    random = np.random.default_rng(count)
    values = np.vstack([random.normal(size=(300, count)), random.integers(-1, 2, (100, count))])
    found = find_minima(values, random, exact)
    assert np.array_equal(values[np.arange(400), found], values.min(axis=1))


@pytest.mark.parametrize("exact", [True, False])
def test_the_search_favours_none_of_equal_minima(exact):
    found = find_minima(np.tile([0.0, 5, 0, 7, 0], (3000, 1)), np.random.default_rng(0), exact)
    assert chisquare(np.bincount(found)[::2]).pvalue > 0.001
