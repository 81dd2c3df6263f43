import numpy as np
import pennylane as qml
import pytest

from qtrigger.quantum.architectures import autoencoder_circuit, with_swap_test
from qtrigger.quantum.circuit import Angle, Circuit, Gate, Term, vacuum
from qtrigger.quantum.reference import reference_outputs, score_function
from qtrigger.quantum.simulators.conversion import find_tensor_train, tensor_train
from qtrigger.quantum.simulators.shallow import ShallowCircuit, neighbour_chain
from qtrigger.quantum.training import CircuitTraining, train_circuit

ENTANGLERS = pytest.mark.parametrize("entangler", ["local", "nonlocal"])


def example(features, entangler, events=5):
    circuit, random = autoencoder_circuit(features, entangler), np.random.default_rng(features)
    return circuit, random.uniform(-3, 3, circuit.parameters), random.uniform(-7, 7, (events, features))


def scores(circuit, parameters, angles, threads=None):
    return tensor_train(circuit.bound(parameters)).outputs(angles, threads)[:, 0]


def cnots(pairs):
    return [Gate("CNOT", pair) for pair in pairs]


@ENTANGLERS
@pytest.mark.parametrize("features", [3, 4, 8, 9, 16, 21])
def test_values_and_gradients_match_pennylane(features, entangler):
    circuit, parameters, angles = example(features, entangler)
    # Small angles keep the fidelity of a wide circuit, and so its gradient, far above the tolerance.
    parameters, angles = (array / (1 if features < 10 else 6) for array in (parameters, angles))
    shallow, reference = ShallowCircuit.of(circuit), score_function(circuit)
    expected = qml.grad(lambda each: qml.numpy.mean(reference(angles, each)))(qml.numpy.array(parameters))
    mean, gradient = shallow.tensor_train(parameters).outputs(angles).mean(), shallow.gradient(parameters, angles)
    assert np.abs(scores(circuit, parameters, angles) - reference(angles, parameters)).max() < 1e-12
    assert mean == pytest.approx(reference(angles, parameters).mean(), abs=1e-12)
    assert np.abs(gradient - expected).max() < 1e-12 < 1e-3 < np.abs(expected).max()


@ENTANGLERS
def test_the_swap_test_gives_the_direct_readouts_score(entangler):
    circuit, parameters, angles = example(8, entangler)
    direct, swapped = (score_function(each)(angles, parameters) for each in (circuit, with_swap_test(circuit)))
    assert np.abs(direct - swapped).max() < 1e-12


@ENTANGLERS
def test_the_circuit_is_the_published_one(entangler):
    circuit, parameters, angles = example(8, entangler, events=1)
    pairs = {"local": [(0, 1), (2, 3), (1, 2)], "nonlocal": [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]}[entangler]

    @qml.qnode(qml.device("default.qubit"))
    def by_hand(x):
        for wire in range(4):
            qml.RY(x[2 * wire + 1], wire)
            qml.RX(x[2 * wire], wire)
        for pair in pairs:
            qml.CNOT(pair)
        for wire in range(4):
            qml.Rot(*parameters[4 * wire : 4 * wire + 3], wire)
            qml.RX(parameters[4 * wire + 3], wire)
        return qml.probs([1, 2, 3])

    assert scores(circuit, parameters, angles)[0] == pytest.approx(1 - by_hand(angles[0])[0], abs=1e-12)


def test_angles_may_be_any_affine_function():
    gates = (
        Gate("RY", (0,), Angle(((0, 0.5), (1, -2.0)), constant=0.3)),
        Gate("RZ", (0,), Angle(((1, 1.0),))),
        Gate("RX", (1,), Angle(((0, 1.5),))),
        Gate("CNOT", (0, 1)),
        Gate("RY", (0,), Angle(parameters=((0, 2.0),), constant=1.0)),
    )
    circuit, angles, parameters = (
        Circuit(2, 2, 1, gates, ((Term(1.0), vacuum((0, 1), -1.0)),)),
        np.random.default_rng(0).normal(size=(9, 2)),
        np.array([0.4]),
    )
    assert np.abs(scores(circuit, parameters, angles) - score_function(circuit)(angles, parameters)).max() < 1e-12


def test_scores_do_not_depend_on_blocks_or_threads():
    circuit, parameters, angles = example(57, "local", events=40_000)
    assert np.array_equal(
        scores(circuit, parameters, angles / 50, threads=2)[127:390], scores(circuit, parameters, angles[127:390] / 50)
    )


def test_all_pairs_are_the_descending_chain_and_a_ring_has_none():
    all_pairs = cnots((i, j) for i in range(29) for j in range(i + 1, 29))
    assert neighbour_chain(all_pairs, 29) == cnots((control, control + 1) for control in range(27, -1, -1))
    assert neighbour_chain(cnots([(0, 1), (1, 2), (2, 0)]), 3) is None


def test_every_cut_of_a_train_with_several_outputs_gives_pennylanes_values():
    random = np.random.default_rng(0)
    encoding = [Gate("RY", (qubit,), Angle(((qubit, 1.0),))) for qubit in range(4)]
    layer = [
        *cnots([(0, 1), (1, 2), (2, 3), (3, 0)]),
        *(Gate("RX", (at,), Angle(constant=0.3 + at)) for at in range(4)),
    ]
    outputs = (Term(0.5), Term(2.0, ((0, "Z"), (2, "X")))), (vacuum((1, 3)),)
    circuit, angles = Circuit(4, 4, 0, (*encoding, *layer, *layer), outputs), random.normal(size=(130, 4))
    train, exact = tensor_train(circuit), reference_outputs(circuit, np.zeros(0), angles)
    assert max(map(len, train.cores)) > 4
    assert np.abs(train.outputs(angles) - exact).max() < 1e-12
    vectors = train.bloch_vectors(angles)
    for output, offset in enumerate(train.offsets):
        for left, right in zip(
            train.left_environments(vectors, output), train.right_environments(vectors), strict=True
        ):
            assert np.abs(offset + np.sum(left * right, axis=0) - exact[:, output]).max() < 1e-12


def test_a_circuit_without_a_tensor_train_gives_the_reason():
    ring = cnots((qubit, (qubit + 1) % 10) for qubit in range(10))
    assert "more than 600 products" in find_tensor_train(Circuit(10, 1, 0, tuple(ring), ((vacuum(range(10)),),)))


def test_training_rotates_a_fixed_trash_qubit_back_to_the_vacuum():
    circuit, random = autoencoder_circuit(4, "local"), np.random.default_rng(0)
    angles = random.normal([0, 0, 0.7, -0.9], 0.01, (1000, 4))
    settings = CircuitTraining(events=500, batch=500, steps=60, learning_rate=0.15)
    parameters, losses = train_circuit(circuit, angles, lambda rows: rows, settings, random)
    assert scores(circuit, np.zeros(8), angles).mean() > 0.25
    assert max(scores(circuit, parameters, angles).mean(), losses[-1]) < 1e-3
