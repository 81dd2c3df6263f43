import numpy as np
import pennylane as qml
import pytest
from published import feature_gates, feature_states, latent_dijets
from sklearn.metrics import roc_auc_score
from sklearn.svm import OneClassSVM

from qtrigger import InputError
from qtrigger.quantum import kernel
from qtrigger.quantum.architectures import feature_map, overlap_circuit
from qtrigger.quantum.kernel import KernelMachine, gram_matrix
from qtrigger.quantum.state_vector import StateVector


def plain_kernels(first, second, layers):
    return np.abs(feature_states(first, layers).conj() @ feature_states(second, layers).T) ** 2


@pytest.mark.parametrize(("layers", "value"), [(1, 0.52987624), (3, 0.33854217)])
def test_the_kernel_has_its_known_values(layers, value):
    pair = np.array([[0.1, -0.2, 0.3, 0.4], [-0.5, 0.6, 0.7, -0.8]])

    @qml.qnode(qml.device("default.qubit", wires=2))
    def returns():
        feature_gates(pair[1], layers)
        qml.adjoint(feature_gates)(pair[0], layers)
        return qml.probs()

    circuit = feature_map(4, layers)
    on_a_device = StateVector(overlap_circuit(circuit)).outputs(pair.reshape(1, 8))[0, 0]
    assert [returns()[0], gram_matrix(circuit, pair)[0, 1], on_a_device] == pytest.approx([value] * 3, abs=5e-9)


@pytest.mark.parametrize("entanglement", ["chain", "ne0", "ne1", "fe"])
@pytest.mark.parametrize(("qubits", "layers"), [(1, 2), (4, 1), (5, 3)])
def test_the_feature_map_gives_pennylanes_states(qubits, layers, entanglement):
    events = np.random.default_rng(qubits).uniform(-4, 4, (11, 2 * qubits))
    states = StateVector(feature_map(2 * qubits, layers, entanglement)).states(events)
    np.testing.assert_allclose(states, feature_states(events, layers, entanglement), atol=1e-12)


def test_sixteen_qubits_give_pennylanes_kernel():
    events = np.random.default_rng(0).normal(0, 0.2, (2, 32))
    np.testing.assert_allclose(gram_matrix(feature_map(32, 1), events), plain_kernels(events, events, 1), atol=1e-12)


def test_a_gram_matrix_in_ragged_blocks_is_whole(monkeypatch):
    monkeypatch.setattr(kernel, "_MAX_ROWS", 7)
    events = np.random.default_rng(0).uniform(-1, 1, (24, 6))
    np.testing.assert_allclose(gram_matrix(feature_map(6, 2), events), plain_kernels(events, events, 2), atol=1e-12)


# At 2 qubits there are more support vectors than amplitudes, and at 6 fewer.
@pytest.mark.parametrize("qubits", [2, 6])
def test_the_factor_scores_as_the_sum_of_kernels_and_scikit_learn(qubits, monkeypatch):
    monkeypatch.setattr(kernel, "_SCORED_AMPLITUDES", 1)
    training, test = np.split(np.random.default_rng(1).normal(0, 0.4, (230, 2 * qubits)), [60])
    machine = KernelMachine.fit(feature_map(2 * qubits, 2), training, nu=0.2)
    assert len(machine.support) > 4 and len(machine.factor) == min(len(machine.support), 1 << qubits)

    plain = machine.offset - plain_kernels(test, machine.support, 2) @ machine.weights
    for threads in (1, None):
        np.testing.assert_allclose(machine.scores(test, threads=threads), plain, atol=1e-11)
    np.testing.assert_allclose(machine.offset - machine.shares(test).sum(axis=1), plain, atol=1e-11)
    # The solver stops within 1e-3 of the optimum, at a place that the last bit of a kernel can change.
    peer = OneClassSVM(kernel="precomputed", nu=0.2, tol=1e-9).fit(plain_kernels(training, training, 2))
    np.testing.assert_allclose(
        machine.scores(test), -peer.decision_function(plain_kernels(test, training, 2)), atol=3e-3
    )

    kets = feature_states(machine.support, 2)
    values, vectors = np.linalg.eigh(kets.T * machine.weights @ kets.conj())
    largest = np.abs(feature_states(test, 2) @ vectors[:, -3:].conj()) ** 2 @ values[-3:]
    np.testing.assert_allclose(machine.scores(test, rank=3), machine.offset - largest, atol=1e-10)


def test_sizes_past_the_limits_are_refused(monkeypatch):
    with pytest.raises(InputError, match="up to 16 qubits and 12,000 training events; 17 and 2 were"):
        KernelMachine.fit(feature_map(34, 1), np.zeros((2, 34)))
    with pytest.raises(InputError, match="1 and 12,001 were"):
        KernelMachine.fit(feature_map(2, 1), np.zeros((12_001, 2)))
    monkeypatch.setattr(kernel, "_MAX_FACTOR_AMPLITUDES", 32)
    with pytest.raises(InputError, match="became support vectors, and 4 qubits allow 2"):
        KernelMachine.fit(feature_map(8, 3), np.random.default_rng(0).normal(size=(20, 8)))


def test_real_dijets_give_66_support_vectors_and_rank_16_keeps_the_auc(shared_data):
    training, background, signal = latent_dijets(shared_data)
    machine, events = KernelMachine.fit(feature_map(16, 3), training[:600]), np.vstack([background, signal])
    areas = [roc_auc_score(np.arange(20_000) >= 10_000, machine.scores(events, rank)) for rank in (None, 16)]
    assert len(machine.support) == 66 and np.round(areas, 4).tolist() == [0.9961, 0.9960]
