"""A stated error holds far from the data, and `verify` holds model.json to it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pennylane as qml
import pytest
from click.testing import CliRunner
from small_triggers import features, small_trigger

import qtrigger
from qtrigger.cli import command
from qtrigger.kinds.detector import Importer
from qtrigger.kinds.quantum_autoencoder import AutoencoderSurrogate
from qtrigger.pipeline.compile_data import ModelData, model_data
from qtrigger.toolchain.lowering.probe import outputs_of
from qtrigger.toolchain.lowering.whole_range import InputRange
from qtrigger.toolchain.target import Target
from qtrigger.triggers.model_checks import ModelChecks
from qtrigger.triggers.trigger import Trigger
from support import random_codes

RELEASED = Path(__file__).parents[1] / "released" / "4947ecf"
RELEASED_TRIGGERS = sorted(str(file.parent.relative_to(RELEASED)) for file in RELEASED.glob("*/*/trigger.json"))


def lowered(model, data, error=None, inputs=None, **settings):
    given = model_data(inputs, False, data) if inputs else ModelData(events=data)
    return Importer.of(model, **settings).lower(model, given.events, Target(), error, 0, given.ports)


def scores(imported, values):
    codes, saturated = imported.model.inputs.digitise(values)
    assert not saturated.any()
    return outputs_of(imported.model.program)(codes)[:, 0]


def network(size, hidden=6, gain=1.0):
    """A float network with a ReLU, and the same in NumPy."""
    random = np.random.default_rng(0)
    first, second = (random.normal(0, 0.4, shape).astype(np.float32) for shape in ((size, hidden), (hidden, 1)))
    first *= gain
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["" : 13]>
        net (float[N, {size}] x) => (float[N, 1] y) {{ s = MatMul(x, a)  h = Relu(s)  y = MatMul(h, b) }}"""
    )
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, (first, second), "ab"))
    return model, lambda values: (np.maximum(values @ first, 0) @ second)[:, 0]


def chain(qubits, gain=1.0):
    @qml.qnode(qml.device("default.qubit", wires=qubits))
    def circuit(x):
        for wire in range(qubits):
            qml.RY(gain * x[..., wire], wire)
        for wire in range(qubits - 1):
            qml.CNOT([wire, wire + 1])
        return qml.expval(qml.Z(qubits - 1))

    return circuit


def passes(trigger, codes):
    checks = ModelChecks(trigger)
    checks.add(codes)
    held = checks.surrogate()[1]
    return not any(check.differing for check in checks.checks.values()) and (not held or held.passed)


def scramble(folder, keys=("parameters", "constant", "support", "centres", "weights", "bias", "spreads")):
    """Gives the head's trained values random ones."""
    random = np.random.default_rng(0)

    def changed(value, trained=False):
        if isinstance(value, dict):
            return {key: changed(each, key in keys) for key, each in value.items()}
        if isinstance(value, list):
            return [changed(each, trained) for each in value]
        return float(random.uniform(-3, 3)) if trained and isinstance(value, float) else value

    model = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(model | {"head": changed(model["head"])}))


def test_the_search_finds_an_error_that_needs_ten_inputs_at_their_ends():
    inputs = InputRange(np.zeros(10), np.ones(10), np.full((1, 10), 0.1))
    signs = np.arange(10) % 2

    def closeness(events):
        return np.prod(np.where(signs, events, 1 - events), axis=1)

    assert closeness(inputs.events(8192)).max() < 0.5 < 0.95 < inputs.largest(closeness) <= 1


@pytest.mark.parametrize("settings", [{}, {"sines": "cordic"}, {"form": "state-vector"}])
def test_a_chain_of_six_qubits_keeps_its_error_on_every_unsaturated_input(settings):
    random = np.random.default_rng(0)
    imported = lowered(chain(6), random.normal(np.pi / 2, 0.1, (1000, 6)), 0.01, **settings)
    inputs = imported.model.inputs
    low, high = inputs.values(inputs.low), inputs.values(inputs.high)
    far = np.vstack([random.normal(np.pi / 2, 1, (50_000, 6)).clip(low, high), random.uniform(low, high, (50_000, 6))])
    largest = np.abs(scores(imported, far) - np.cos(far).prod(axis=1)).max()
    assert imported.error.largest < 0.8 * largest <= imported.error.range_largest <= 0.01


def test_a_chain_of_24_qubits_keeps_its_error_in_the_rare_places_where_its_output_is_not_0():
    random = np.random.default_rng(3)
    imported = lowered(chain(24), random.normal(np.pi / 2, 0.4, (1000, 24)), 0.01)
    peaks = np.pi * random.integers(2, size=(20_000, 24)) + random.normal(0, 0.2, (20_000, 24))
    assert np.abs(scores(imported, peaks) - np.cos(peaks).prod(axis=1)).max() <= 0.01


def test_a_circuit_of_momenta_reads_a_five_tev_jet():
    imported = lowered(chain(2, 1e-3), np.random.default_rng(0).uniform(20, 391, (200, 2)), 0.01)
    assert scores(imported, np.array([[5000.0, 100.0]])) == pytest.approx(np.cos(5) * np.cos(0.1), abs=0.01)


@pytest.mark.parametrize("kind", ["qae", "reupload", "own", "kernel", "kmeans", "qkmedians"])
def test_each_kind_keeps_its_error_anywhere_and_fails_with_other_parameters(kind, tmp_path):
    trigger = small_trigger(kind, tmp_path)
    codes = random_codes(trigger.program, 20_000)
    assert passes(trigger, codes)
    scramble(trigger.folder)
    assert not passes(Trigger.open(trigger.folder), trigger.inputs.digitise(features(100))[0])


@pytest.mark.parametrize("bits", [3, 8, 14])
@pytest.mark.parametrize("form", [{"form": "gates"}, {"sines": "cordic"}])
def test_each_form_of_an_autoencoder_keeps_its_stated_error(form, bits, tmp_path):
    first = small_trigger("qae", tmp_path)
    head = replace(first.detector.head, surrogate=AutoencoderSurrogate(precision_bits=bits, **form))
    typical = [first.inputs.digitise(features(100))[0]]
    model = replace(first.detector, head=head).lower(first.inputs, Target(), typical)
    assert passes(Trigger.create(tmp_path / "other", "other", model), random_codes(model.program, 20_000))


@pytest.mark.parametrize("name", RELEASED_TRIGGERS)
def test_a_released_trigger_passes_on_any_events_and_fails_with_other_parameters(name, tmp_path):
    folder = shutil.copytree(RELEASED / name, tmp_path / "copy")
    trigger = Trigger.open(folder)
    codes = random_codes(trigger.program, 500)
    assert passes(trigger, codes)
    scramble(folder)
    assert not passes(Trigger.open(folder), codes)


@pytest.mark.parametrize("part", ["front", "head"])
def test_a_changed_encoding_fails(part, tmp_path):
    trigger = small_trigger("qae", tmp_path)
    model = json.loads((trigger.folder / "model.json").read_text())
    model[part]["encoding" if part == "front" else "angles"]["offsets"][0] += 0.25
    (trigger.folder / "model.json").write_text(json.dumps(model))
    assert not passes(Trigger.open(trigger.folder), random_codes(trigger.program, 100))


def test_verify_says_what_it_did_not_check_and_exits_1_on_an_error_over_its_limit(tmp_path):
    out, data = tmp_path / "chain", np.random.default_rng(0).normal(size=(300, 2))
    built = qtrigger.compile(chain(2), out, data=data)["models"]["chain"]["verification"]
    assert built["error_check"]["passed"] and built["surrogate"]["range_largest"] > built["surrogate"]["range_rms"] > 0
    assert "Not checked: timing" in (out / "report.html").read_text()
    scramble(out)
    done = CliRunner().invoke(command, ["verify", str(out)])
    said = " ".join(done.output.split())
    assert done.exit_code == 1
    assert "where its stated error is 0.0075" in said and "No bit differs" not in said
    assert "the model that it was compiled from" in said


def test_a_float_network_of_objects_in_mev_reads_a_five_tev_jet():
    model, exact = network(57, gain=2e-5)
    values = qtrigger.simulate("background", 2000, 0).reshape(-1, 57).astype(np.float64)
    values[:, 0::3] = 1000 * values[:, 0::3].clip(0, 60)
    imported, jets = lowered(model, values), values[:200]
    jets[:, 27] = 5e6
    np.testing.assert_allclose(scores(imported, jets), exact(jets), rtol=0.005)


def test_a_float_network_keeps_the_asked_error_at_fifty_times_the_spread(tmp_path):
    (model, exact), random = network(5), np.random.default_rng(1)
    imported = lowered(model, random.normal(size=(1000, 5)), 0.01)
    far = random.uniform(-150, 150, (50_000, 5))
    assert np.abs(scores(imported, far) - exact(far)).max() <= 0.01
    assert imported.error.largest < imported.error.range_largest <= 0.01
    assert passes(Trigger.create(tmp_path / "net", "net", imported.model), random_codes(imported.model.program, 20_000))


def test_an_error_that_holds_only_near_the_data_is_refused():
    with pytest.raises(qtrigger.InputError, match="over the whole range of its inputs, it can hold an error of"):
        lowered(network(5)[0], np.random.default_rng(1).normal(size=(1000, 5)), 1e-7)


def test_a_sum_of_squares_too_large_for_an_absolute_error_states_a_relative_one_too(tmp_path):
    (model, exact), random = network(5), np.random.default_rng(1)
    imported = lowered(model, random.normal(size=(1000, 5)), 1e-3, score="sum-of-squares")
    stated, far = imported.model.detector.head.stated_error(), random.uniform(-150, 150, (50_000, 5))
    assert 0 < stated.relative <= 2**-16 and imported.details["stated_error"] == str(stated)
    assert (
        np.abs(scores(imported, far) - exact(far) ** 2) <= np.maximum(1e-3, stated.relative * exact(far) ** 2)
    ).all()


@pytest.mark.parametrize(
    ("size", "inputs", "error", "score"),
    [
        (57, None, None, "output"),
        (57, None, 0.01, "output"),
        (57, "default", None, "output"),
        (57, "default", 0.01, "sum-of-squares"),
        (28, None, None, "output"),
        (28, None, None, "sum-of-squares"),
    ],
)
def test_a_float_network_scores_a_five_tev_jet_though_its_data_are_soft(size, inputs, error, score):
    model, exact = network(size, gain=0.02)
    values = qtrigger.simulate("background", 2000, 0).reshape(-1, 57).astype(np.float64)
    values[:, 0::3] = values[:, 0::3].clip(0, 391 if size == 57 else 60)
    imported = lowered(model, values[:, :size], error, inputs, score=score)
    jets = values[:200, :size]
    jets[:, 27] = 5000
    if inputs:
        jets = imported.model.inputs.values(imported.model.inputs.digitise(jets)[0])
    expected = exact(jets) ** (2 if score == "sum-of-squares" else 1)
    assert np.abs(expected).min() > 5
    np.testing.assert_allclose(scores(imported, jets), expected, atol=error or 0, rtol=0 if error else 0.005)


def test_a_sigmoid_keeps_its_error_on_its_slope_in_the_far_corners():
    random, size = np.random.default_rng(0), 24
    weights = random.normal(0, 0.05, (size, 1)).astype(np.float32)
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["" : 13]>
        net (float[N, {size}] x) => (float[N, 1] y) {{ s = MatMul(x, w)  y = Sigmoid(s) }}"""
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    imported = lowered(model, random.exponential(30, (2000, size)) * random.choice([-1, 1], (2000, size)), error=0.01)
    inputs, steepest = imported.model.inputs, np.abs(weights).argmax()
    reach = 0.999 * inputs.values(inputs.high)
    # Every value but one is at an end, and that one puts the sum at 0.
    corners = reach * random.choice([-1.0, 1.0], (200_000, size))
    corners[:, steepest] -= (corners @ weights)[:, 0] / weights[steepest, 0]
    corners = corners[np.abs(corners[:, steepest]) < reach[steepest]]
    assert len(corners) > 10_000 and np.abs(scores(imported, corners) - 0.5).max() <= 0.01


def test_angles_of_many_turns_are_not_refused_for_looking_like_momenta(caplog):
    imported = lowered(chain(2), np.random.default_rng(0).uniform(0, 4 * np.pi, (500, 2)), error=0.01)
    far = np.random.default_rng(1).uniform(0, 25, (1000, 2))
    assert np.abs(scores(imported, far) - np.cos(far).prod(axis=1)).max() <= 0.01 and "saturates" in caplog.text


def test_an_angle_with_a_narrow_window_that_the_data_avoid_is_refused():
    @qml.qnode(qml.device("default.qubit", wires=1))
    def circuit(x):
        qml.RY(np.where(np.abs(x[..., 0] - 1.505) < 0.03, 0, x[..., 0]), 0)
        return qml.expval(qml.Z(0))

    with pytest.raises(qtrigger.InputError, match="not affine"):
        lowered(circuit, np.array([[-2.5], [2.5]]))
