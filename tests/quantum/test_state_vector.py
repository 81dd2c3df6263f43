import numpy as np
import pennylane as qml
import pytest

from circuits import random_circuit
from qtrigger.core.errors import InputError
from qtrigger.quantum.architectures import reuploading_circuit
from qtrigger.quantum.reference import reference_outputs, score_function, state_function
from qtrigger.quantum.simulators.conversion import tensor_train
from qtrigger.quantum.state_vector import StateVector
from qtrigger.quantum.training import CircuitTraining, train_classifier


def example(circuit, events=11):
    random = np.random.default_rng(len(circuit.gates))
    return (
        random.normal(size=(events, circuit.features)),
        random.normal(size=circuit.parameters),
        random.integers(2, size=events),
    )


def test_states_and_outputs_of_random_circuits_match_pennylane():
    for seed in range(60):
        circuit = random_circuit(seed, trained=seed % 2)
        (features, parameters, _), simulator = example(circuit), StateVector(circuit)
        assert (
            np.abs(simulator.states(features, parameters) - state_function(circuit)(features, parameters)).max() < 1e-12
        ), seed
        assert (
            np.abs(simulator.outputs(features, parameters) - reference_outputs(circuit, parameters, features)).max()
            < 1e-12
        ), seed


@pytest.mark.parametrize(
    "circuit", [reuploading_circuit(7, 2), *(random_circuit(seed, trained=True) for seed in range(8))]
)
def test_adjoint_gradients_match_pennylanes(circuit):
    (features, parameters, labels), logits_of = example(circuit), score_function(circuit)

    def loss(each):
        logits = logits_of(features, each)
        return qml.numpy.mean(qml.numpy.log(1 + qml.numpy.exp(logits)) - labels * logits)

    found, gradient = StateVector(circuit).cross_entropy_and_gradient(features, labels, parameters)
    assert found == pytest.approx(loss(parameters), abs=1e-12)
    assert np.abs(gradient - qml.grad(loss)(qml.numpy.array(parameters))).max() < 1e-12


@pytest.mark.parametrize(("layers", "count"), [(1, 64), (4, 211)])
def test_the_classifier_is_the_published_one(layers, count):
    circuit = reuploading_circuit(7, layers)
    (features,), parameters, _ = example(circuit, 1)

    @qml.qnode(qml.device("default.qubit"))
    def by_hand():
        for layer in parameters[:-15].reshape(layers, 7, 7):
            for wire, (w, b, other_w, other_b, *_) in enumerate(layer):
                qml.RY(w * features[wire] + b, wire)
                qml.RZ(other_w * features[wire] + other_b, wire)
            for wire in range(7):
                qml.CNOT([wire, (wire + 1) % 7])
            for wire, angles in enumerate(layer[:, 4:]):
                for gate, angle in zip((qml.RX, qml.RY, qml.RZ), angles, strict=True):
                    gate(angle, wire)
        return [qml.expval(qml.Z(wire)) for wire in range(7)] + [
            qml.expval(qml.Z(wire) @ qml.Z((wire + 1) % 7)) for wire in range(7)
        ]

    assert circuit.parameters == count
    expected = np.dot(by_hand(), parameters[-15:-1]) + parameters[-1]
    assert StateVector(circuit).outputs(features[None], parameters)[0, 0] == pytest.approx(expected, abs=1e-12)


def test_results_do_not_depend_on_blocks_or_threads():
    circuit = reuploading_circuit(7, 2)
    (features, parameters, labels), simulator = example(circuit, 2500), StateVector(circuit)
    assert np.array_equal(
        simulator.outputs(features, parameters)[1021:1030], simulator.outputs(features[1021:1030], parameters, 1)
    )
    one, many = (
        simulator.cross_entropy_and_gradient(features, labels, parameters, threads)[1] for threads in (1, None)
    )
    assert np.array_equal(one, many)


def test_one_layer_is_a_tensor_train_and_two_are_not():
    circuit = reuploading_circuit(7, 1)
    features, parameters, _ = example(circuit)
    found = tensor_train(circuit.bound(parameters)).outputs(features)
    assert np.abs(found - reference_outputs(circuit, parameters, features)).max() < 1e-12
    with pytest.raises(InputError, match="features to enter before its first CNOT"):
        tensor_train(reuploading_circuit(7, 2).bound(np.ones(113)))


def test_training_learns_what_no_line_can():
    random, simulator = np.random.default_rng(0), StateVector(reuploading_circuit(2, 2))
    features = random.uniform(0, np.pi, (3000, 2))
    labels = (features[:, 0] > np.pi / 2) ^ (features[:, 1] > np.pi / 2)
    settings = CircuitTraining(steps=150, batch=256, learning_rate=0.15, events=2000)
    parameters, losses = train_classifier(simulator, features, labels, lambda rows: rows, settings, random)
    assert np.mean((simulator.outputs(features, parameters)[:, 0] > 0) == labels) > 0.95
    assert losses[-1] < 0.2 < losses[0]
