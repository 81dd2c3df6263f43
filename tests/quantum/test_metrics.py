import math
from fractions import Fraction

import numpy as np
import pennylane as qml
import pytest
from published import feature_gates, feature_states

from qtrigger.quantum.architectures import feature_map
from qtrigger.quantum.circuit import Angle, Circuit, Gate
from qtrigger.quantum.metrics import circuit_metrics, haar_log_shares, meyer_wallach


def uniform_metrics(circuit, events):
    random = np.random.default_rng(0)
    return circuit_metrics(circuit, random.uniform(0, 2 * np.pi, (events, circuit.features)), random)


def test_entanglement_is_that_of_pennylanes_purities():
    events = np.random.default_rng(0).uniform(0, 2 * np.pi, (6, 10))

    @qml.qnode(qml.device("default.qubit", wires=5))
    def purities():
        feature_gates(events, 2)
        return [qml.purity(wire) for wire in range(5)]

    found = meyer_wallach(np.ascontiguousarray(feature_states(events, 2)))
    np.testing.assert_allclose(found, 2 * (1 - np.mean(purities(), axis=0)), atol=1e-12)


@pytest.mark.parametrize(
    ("layers", "entanglement", "published"),
    [(1, "chain", 0.685), (2, "chain", 0.808), (3, "chain", 0.883), (3, "fe", 0.929), (3, "ne1", 0)],
)
def test_entanglement_capability_is_as_published(layers, entanglement, published):
    found = uniform_metrics(feature_map(16, layers, entanglement), 6000)
    assert found.entanglement_capability == pytest.approx(published, abs=0.007)
    assert found.entanglement_capability_error < 0.003


@pytest.mark.parametrize("qubits", [1, 3, 8])
def test_haars_shares_are_exact_where_floats_underflow(qubits):
    tails = [Fraction(75 - edge, 75) ** (2**qubits - 1) for edge in range(76)]
    shares = [tails[edge] - tails[edge + 1] for edge in range(75)]
    exact = [math.log(share.numerator) - math.log(share.denominator) for share in shares]
    np.testing.assert_allclose(haar_log_shares(qubits), exact, atol=1e-9)


def test_one_rotation_has_the_arcsine_law():
    found = uniform_metrics(Circuit(1, 1, 0, (Gate("RY", (0,), Angle(((0, 1.0),))),)), 6400)
    shares = np.diff(2 / np.pi * np.arcsin(np.sqrt(np.linspace(0, 1, 76))))
    assert found.expressibility == pytest.approx(shares @ np.log(75 * shares), rel=0.03)
    assert found.kernel_variance == pytest.approx(1 / 8, abs=4 * found.kernel_variance_error)
    assert 0 < found.kernel_variance_error < 1e-3


def test_parameters_are_drawn_and_an_idle_circuit_is_the_least_expressive():
    gates = Gate("RY", (0,), Angle(parameters=((0, 1.0),))), Gate("CNOT", (0, 1))
    found = uniform_metrics(Circuit(2, 1, 1, gates), 25_600)
    assert found.entanglement_capability == pytest.approx(0.5, abs=4 * math.sqrt(1 / 8 / 400))
    assert found.entanglement_capability_error == pytest.approx(math.sqrt(1 / 8 / 400), rel=0.1)
    assert found.expressibility == pytest.approx(3 * math.log(75)) and found.kernel_variance < 1e-20
