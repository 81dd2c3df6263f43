"""Users' QNodes, against PennyLane's own results for them."""

import json
from functools import partial

import numpy as np
import pennylane as qml
import pytest

import qtrigger
from circuits import flat, random_qnode
from qtrigger.kinds.qnode import QNodeImporter
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.target import Target
from support import run

DATA = np.random.default_rng(0).uniform(-1, 2, (40, 3))
OTHERS = np.random.default_rng(1).uniform(-0.8, 1.8, (10, 3))


def compile_circuit(*given, **settings):
    return QNodeImporter(**settings).lower(*given)


def emulated(compiled, events):
    return compiled.model.program.score_values(
        Emulator(compiled.model.program).run(compiled.model.inputs.digitise(events)[0])
    )


def qnode(body, wires=3):
    return qml.QNode(body, qml.device("default.qubit", wires=wires))


def layered(inputs, weights):
    qml.AngleEmbedding(inputs, range(len(inputs)))
    qml.BasicEntanglerLayers(weights, range(len(inputs)))
    return [qml.expval(qml.Z(wire)) for wire in range(len(inputs))]


@pytest.mark.parametrize("seed", range(21))
def test_random_qnodes_keep_the_asked_error(seed):
    circuit, error = random_qnode(seed), [0.03, 0.004, 3e-4][seed // 7]
    compiled = compile_circuit(circuit, DATA, Target(), error, form="tensor-train" if seed % 4 == 0 else "auto")
    assert np.abs(emulated(compiled, OTHERS) - [flat(circuit(event)) for event in OTHERS]).max() <= error
    assert 0 < compiled.error.largest <= error


def test_a_wide_shallow_circuit_becomes_a_tensor_train():
    random = np.random.default_rng(0)
    data = random.uniform(-0.3, 0.3, (50, 30))

    def fidelity(x):
        qml.AngleEmbedding(x, range(30), "Y")
        for wire in range(29):
            qml.CNOT([wire, wire + 1])
        return qml.expval(qml.Projector([0] * 30, range(30)))

    compiled = compile_circuit(qnode(fidelity, 30), data, Target(), 0.01)
    assert compiled.details == {"form": "tensor-train", "qubits": 30}
    assert np.abs(emulated(compiled, data)[:, 0] - np.prod(np.cos(data / 2) ** 2, axis=1)).max() < 0.01


def test_trained_values_may_come_by_name_by_place_or_in_a_partial():
    circuit, weights = qnode(layered), np.array([[0.1, 0.7, -1.0]])
    swapped = qnode(lambda weights, x: layered(x, weights))
    ways = [
        (circuit, {"weights": weights}),
        (circuit, (weights,)),
        (partial(swapped, weights), ()),
        (swapped, {"weights": weights}),
    ]
    assert (
        len({compile_circuit(model, DATA, Target(), arguments=given).model.program.hash for model, given in ways}) == 1
    )
    with pytest.raises(qtrigger.InputError, match=r"layered\(inputs, weights\) cannot be called with features alone"):
        compile_circuit(circuit, DATA, Target())


@pytest.mark.parametrize(
    ("gates", "message"),
    [
        (lambda x: qml.RY(np.arccos(x[0] / 9), 1), r"angle of RY \(gate 0, on wires \[1\]\) is not affine"),
        (lambda x: qml.RX(x[0] * x[1], 0), "angle of RX .* is not affine"),
        (lambda x: qml.RX(np.abs(x[2]), 0), "angle of RX .* is not affine"),
        (lambda x: qml.IQPEmbedding(x, range(3)), "IQPEmbedding .* is not affine"),
        (lambda x: qml.AmplitudeEmbedding(x, range(2), pad_with=0, normalize=True), "AmplitudeEmbedding"),
        (lambda x: qml.DepolarizingChannel(0.1, 0), "DepolarizingChannel .* is not supported"),
        (lambda x: qml.measure(0), "MidMeasure.* is not supported"),
        (lambda x: x[0] > 0 and qml.X(0), "which gates or measurements the circuit has depends on the features"),
        (lambda x: qml.RX(x[5], 0), "cannot be built for 3 features"),
    ],
)
def test_what_cannot_be_compiled_is_refused_by_name(gates, message):
    def body(x):
        gates(x)
        return qml.expval(qml.Z(0))

    with pytest.raises(qtrigger.InputError, match=message):
        compile_circuit(qnode(body), DATA, Target())


def test_a_variance_is_refused():
    with pytest.raises(qtrigger.InputError, match=r"measurement var\(Z\(0\)\) is not supported"):
        compile_circuit(qnode(lambda x: qml.var(qml.Z(0))), DATA, Target())


@pytest.mark.parametrize(
    ("qubits", "message"), [(24, "24 qubits.*the VU13P has 12,288"), (10, r"initiation_interval of \d+ would fit")]
)
def test_a_circuit_too_large_for_the_part_is_refused(qubits, message):
    def deep(x):
        for _ in range(8):
            qml.AngleEmbedding(np.resize(x, qubits), range(qubits))
            qml.StronglyEntanglingLayers(np.ones((1, qubits, 3)), range(qubits))
        return qml.expval(qml.Z(0))

    with pytest.raises(qtrigger.InputError, match=message):
        compile_circuit(qnode(deep, qubits), DATA, Target())


def test_a_compiled_qnode_is_a_trigger_like_any_other(tmp_path):
    def deep(x, weights):
        for layer in weights:
            qml.AngleEmbedding(x, list("abc"), "Y")
            qml.StronglyEntanglingLayers(layer, list("abc"))
        return qml.expval(qml.Z("a")), qml.expval(qml.X("c"))

    circuit, weights = qnode(deep, list("abc")), np.random.default_rng(0).normal(size=(2, 1, 3, 3))
    out = tmp_path / "1 'odd' <name>"
    report = qtrigger.compile(
        circuit, out, data=DATA, arguments=(weights,), error=0.02, output=1, initiation_interval=3
    )
    (model,) = report["models"].values()
    assert (model["details"]["form"], model["hardware"]["estimate"]["initiation_interval"]) == ("state-vector", 3)
    assert model["verification"]["passed"]
    assert model["error"]["largest"] <= 0.02
    np.save(tmp_path / "events.npy", events := np.random.default_rng(2).uniform(-1, 2, (1000, 3)))
    assert run("score", out, tmp_path / "events.npy", "--out", tmp_path / "scores.npy").returncode == 0
    scores = np.load(tmp_path / "scores.npy")
    assert np.abs(scores - np.transpose(circuit(events, weights))).max() <= 0.02
    assert np.abs(qtrigger.score(out, events, engine="float") - scores).max() <= 0.02
    cut = json.loads(run("calibrate", out, tmp_path / "events.npy", "--efficiency", 0.1, "--json").stdout)
    assert cut["passed"] == np.sum(scores[:, 1] >= cut["threshold_value"]) > 90
