from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats

from circuits import random_circuit
from qtrigger.core.errors import InputError
from qtrigger.quantum.architectures import autoencoder_circuit, feature_map, overlap_circuit, with_swap_test
from qtrigger.quantum.circuit import Angle, Circuit, Gate, Term, fixed_rotation, vacuum
from qtrigger.quantum.devices import local
from qtrigger.quantum.devices.base import CircuitBatch
from qtrigger.quantum.devices.counts import Counts
from qtrigger.quantum.devices.estimates import summed
from qtrigger.quantum.devices.measurements import Footprint, Measurement, measured_circuits
from qtrigger.quantum.devices.mitigation import ReadoutErrors, calibration_bits
from qtrigger.quantum.devices.names import open_device
from qtrigger.quantum.reference import reference_outputs
from qtrigger.quantum.simulators.conversion import tensor_train

ONE_BIT = Circuit(1, 1, 0, (), ((Term(1.0, ((0, "1"),)),),))


def each_alone(circuit, counts, errors=None):
    errors = errors or ReadoutErrors.none(len(circuit.measured))
    return summed(circuit, counts, errors, sparse.eye_array(len(counts.shots), format="csr"))


def sampled(name, circuit, features, shots):
    device, parts = open_device(name), measured_circuits(circuit)
    return sum(
        each_alone(part, device.run(CircuitBatch(Measurement(part), features, shots, False, 1))).mean for part in parts
    )


def one_bit_counts(ones, shots):
    return Counts(np.array([[0], [1]]), sparse.csr_array(np.column_stack([shots - ones, ones])))


@pytest.mark.parametrize("small_qubits", [0, 10], ids=["tensor train", "state vector"])
def test_many_local_shots_of_random_circuits_give_pennylanes_outputs(small_qubits, monkeypatch):
    monkeypatch.setattr(local, "_SMALL_QUBITS", small_qubits)
    monkeypatch.setattr(local, "_BLOCK_NUMBERS", 64)
    for seed in range(30):
        circuit = random_circuit(seed)
        features = np.random.default_rng(seed).normal(size=(3, circuit.features))
        exact = reference_outputs(circuit, np.zeros(0), features)
        assert np.abs(sampled("local", circuit, features, 10**10) - exact).max() < 3e-4, seed


def test_seventy_qubits_are_sampled_exactly():
    circuit, random = autoencoder_circuit(139, "nonlocal"), np.random.default_rng(0)
    parameters, features = random.normal(0, 0.05, circuit.parameters), random.normal(0, 0.1, (4, 139))
    exact = tensor_train(circuit.bound(parameters)).outputs(features)[:, 0]
    assert exact.min() > 0.2
    assert np.abs(sampled("local", circuit.bound(parameters), features, 20_000)[:, 0] - exact).max() < 0.012
    with pytest.raises(InputError, match="Read an autoencoder directly"):
        open_device("local").footprint(Measurement(with_swap_test(circuit.bound(parameters))))


@pytest.mark.parametrize("name", ["local", "default.qubit", "lightning.qubit", "FakeManila"])
def test_bits_and_features_keep_their_order(name):
    # Features 1, 2 and 10 sort otherwise by name. Qubit 2 is not read, and the CNOT from 0 to 4 must be routed.
    flips = [Gate("RX", (qubit,), Angle(((feature, np.pi),))) for qubit, feature in ((0, 10), (1, 2), (2, 1))]
    cnots = [Gate("CNOT", pair) for pair in ((0, 4), (2, 3), (0, 3), (3, 4))]
    circuit = Circuit(5, 11, 0, (*flips, *cnots), ((vacuum([4, 0, 3, 1]),),))
    counts = open_device(name).run(
        CircuitBatch(Measurement(circuit, 3), np.eye(11)[[10, 2, 1]], 200, name != "local", 1)
    )
    commonest = counts.strings[counts.table.argmax(axis=1)].tolist()
    assert commonest[:3] == [[1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 1, 1]]
    assert commonest[3:] == ([] if name == "local" else calibration_bits(4).tolist())
    assert set(counts.shots) == {200}


def test_a_circuit_that_reads_no_feature_still_runs_once_for_each_event():
    circuit = replace(ONE_BIT, gates=(fixed_rotation("RY", 0, 2.0),))
    assert np.abs(sampled("fake_manila", circuit, np.zeros((3, 1)), 2000) - [[np.sin(1) ** 2]] * 3).max() < 0.06


def test_all_pairs_of_cnots_become_a_chain():
    for circuit, cnots in (
        (autoencoder_circuit(8, "nonlocal").bound(np.linspace(0, 2, 16)), 3),
        (overlap_circuit(feature_map(8, 1, "fe")), 6),
    ):
        (part,), features = measured_circuits(circuit), np.random.default_rng(0).normal(size=(4, circuit.features))
        assert Footprint.of(part).two_qubit_gates == cnots
        assert np.allclose(*(reference_outputs(each, np.zeros(0), features) for each in (part, circuit)))


@pytest.mark.parametrize("shots", [100, 4096])
def test_an_interval_covers_a_binomial_rate_however_near_zero_or_one(shots):
    ones = np.arange(shots + 1)
    low, high = each_alone(ONE_BIT, one_bit_counts(ones, shots)).interval()
    rates = np.geomspace(1e-7, 0.5, 150)
    rates = np.concatenate([rates, 1 - rates])
    covered = np.sum(stats.binom.pmf(ones[:, None], shots, rates) * ((low <= rates) & (rates <= high)), axis=0)
    assert covered.min() > 0.925
    assert 0.945 < covered[np.minimum(rates, 1 - rates) * shots > 5].mean() < 0.96
    assert high[0, 0] == pytest.approx(stats.binomtest(0, shots).proportion_ci(method="wilson").high, rel=0.06)


def test_mitigation_has_no_bias_and_its_interval_holds_the_noise_of_the_calibration():
    random, misread = np.random.default_rng(0), np.array([[0.03, 0.2], [0.12, 0.05]])
    circuit = Circuit(2, 1, 0, (), ((Term(1.0, ((0, "1"), (1, "Z"))), Term(0.5, ((1, "0"),))),))
    strings, probabilities = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0.5, 0.1, 0.4, 0])
    reads = np.kron(*([[1 - zero, zero], [one, 1 - one]] for zero, one in misread))
    means, covered = [], []
    for _ in range(400):
        calibration = random.multinomial(200, reads[calibration_bits(2) @ [2, 1]])
        errors = ReadoutErrors.of(Counts(strings, sparse.csr_array(calibration)))
        # The mean of so many circuits has less shot noise than the calibration that they share.
        counts = Counts(strings, sparse.csr_array(random.multinomial(200, probabilities @ reads, 50)))
        estimate = summed(circuit, counts, errors, sparse.csr_array(np.full((1, 50), 1 / 50)))
        low, high = estimate.interval()
        means.append(estimate.mean.item())
        covered.append(low.item() < 0.85 < high.item())
    assert np.mean(means) == pytest.approx(0.85, abs=0.004)
    assert 0.925 < np.mean(covered) < 0.975


def test_a_qubit_that_always_reads_zero_gives_a_finite_and_wide_interval():
    errors = ReadoutErrors.of(one_bit_counts(np.zeros(8, int), 100))
    low, high = each_alone(ONE_BIT, one_bit_counts(np.zeros(1, int), 100), errors).interval()
    assert 0.3 < (high - low).item() < np.inf


@pytest.mark.parametrize(
    ("name", "message"), [("fake_nowhere", "These exist: .*fake_toronto"), ("qubit", "installed: .*default.qubit")]
)
def test_an_unknown_device_is_refused_with_the_known_ones(name, message):
    with pytest.raises(InputError, match=message):
        open_device(name)
