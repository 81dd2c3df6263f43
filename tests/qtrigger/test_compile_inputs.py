"""`compile --inputs` and `--codes`, against recorded trigger bits, plain loops and PennyLane."""

import json
import math

import numpy as np
import onnx
import pennylane as qml
import pytest
from click.testing import CliRunner

import qtrigger
from qtrigger.cli import command
from qtrigger.core.errors import InputError
from qtrigger.events.formats import file_columns
from qtrigger.events.input_formats import shipped_format
from qtrigger.kinds.detector import Importer
from qtrigger.pipeline.compile_data import model_data
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.target import Target
from qtrigger.triggers.trigger import Trigger

AXOL1TL_CUTS = {421: 2010, 422: 2375, 423: 2801, 424: 3318, 425: 4762, 426: 22628, 427: 26375}
RUN3 = shipped_format("cms-run3")
SMALL = """
format: cms-run3
collections: {electron: {slots: 0}, muon: {slots: 2}, jet: {slots: 2}}
"""
FLOORS = "floors: {muon: {pt: 3, quality: 8}, jet: {pt: 30}}"


def copying(count):
    """A network whose outputs are what it reads."""
    return onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["" : 13]>
        copy (float[N, {count}] x) => (float[N, {count}] y) {{ y = Identity(x) }}"""
    )


def lowered(model, inputs=None, codes=False, data=None, error=None, **settings):
    found = model_data(inputs, codes, data)
    ports, typical = found.ports, found.events
    return Importer.of(model, codes=codes, **settings).lower(model, typical, Target(), error, 0, ports)


def emulated(imported, codes):
    return imported.model.program.score_values(Emulator(imported.model.program).run(codes))


def random_codes(inputs, count=1000):
    return np.random.default_rng(0).integers(inputs.low, inputs.high + 1, (count, len(inputs.fields)))


def written(path, text):
    path.write_text(text if isinstance(text, str) else json.dumps(text))
    return path


@pytest.fixture
def axol1tl(shared_data):
    return shared_data / "models" / "axol1tl_v5.onnx"


@pytest.fixture
def collisions(shared_data):
    return shared_data / "cms" / "collisions-2025.txt.gz"


def recorded_bits(collisions):
    reader = file_columns(collisions).select([f"bit_{bit}" for bit in AXOL1TL_CUTS])
    return np.column_stack(reader.read(0, reader.count))


def test_axol1tl_gives_its_seven_recorded_bits_straight_from_test_vectors(axol1tl, collisions, tmp_path):
    options = ["--inputs", "cms-run3", "--codes", "--threshold-ports", "7", "--out", str(tmp_path / "axo"), "--json"]
    done = CliRunner().invoke(command, ["compile", str(axol1tl), *options])
    assert done.exit_code == 0, done.output
    assert json.loads(done.stdout)["models"]["axo"]["details"]["exact"]
    trigger, recorded = Trigger.open(tmp_path / "axo"), recorded_bits(collisions)
    assert (trigger.inputs, len(trigger.thresholds)) == (RUN3, 7)
    assert recorded[:, 0].any()
    for engine in ("emulator", "float", "rtl"):
        scores = qtrigger.score(trigger, collisions, engine=engine)
        np.testing.assert_array_equal(16 * scores[:, None] >= list(AXOL1TL_CUTS.values()), recorded)


def test_axol1tl_gives_the_same_bits_with_its_scaling_as_json(axol1tl, collisions, tmp_path):
    whole, model = lowered(axol1tl, "cms-run3", True), onnx.load(axol1tl)
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
    halving, subtracting, shifting = (constants[model.graph.node[at].input[1]] for at in (1, 3, 4))
    scaling = {"truncate": -np.log2(halving), "offset": subtracting, "shift": -np.log2(shifting)}
    file = written(
        tmp_path / "scaling.json", {key: each.tolist() for key, each in scaling.items()} | {"fraction_bits": 5}
    )
    del model.graph.node[:6]
    model.graph.node[0].input[0] = "x"
    cut = lowered(model, "cms-run3", True, scaling=file)
    codes = np.vstack([model_data("cms-run3", True, collisions).events, random_codes(RUN3)]).astype(np.int16)
    assert cut.details["exact"]
    np.testing.assert_array_equal(emulated(cut, codes), emulated(whole, codes))


def test_each_input_is_truncated_offset_shifted_and_floored_in_that_order(tmp_path):
    steps = {"truncate": [1, 0, 3], "offset": [18, -2.5, 7], "shift": [3, 6, -1], "fraction_bits": [2, 5, 24]}
    codes = np.random.default_rng(0).integers(-500, 500, (300, 3))
    imported = lowered(copying(3), None, True, codes, scaling=written(tmp_path / "scaling.json", steps))
    expected = [
        [
            math.floor(((code >> truncate) - offset) / 2**shift * 2**bits) / 2**bits
            for code, truncate, offset, shift, bits in zip(row, *steps.values(), strict=True)
        ]
        for row in codes.tolist()
    ]
    assert imported.details["exact"] and not imported.model.inputs.layout
    np.testing.assert_array_equal(emulated(imported, codes), expected)
    np.testing.assert_array_equal(imported.model.detector.outputs(codes), expected)


@pytest.mark.parametrize(
    ("scaling", "codes", "cause"),
    [
        ({"mean": 0, "std": 1, "shift": 2}, True, "cannot be mixed"),
        ({"shifts": 2}, True, 'unknown key "shifts"'),
        ({"shift": [1, 2]}, True, "57 inputs; it has 2"),
        ({"shift": 0.5}, True, "a whole number"),
        ({"shift": None}, True, "a whole number"),
        ({"offset": 0.1}, True, "a multiple of 1/16"),
        ({"truncate": 1}, False, "pass --codes"),
    ],
)
def test_a_wrong_scaling_is_refused(scaling, codes, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        lowered(copying(57), "cms-run3", codes, scaling=written(tmp_path / "scaling.json", scaling))


def test_a_wrong_count_and_missing_data_are_refused():
    with pytest.raises(InputError, match="reads 6 values an event, but the layout has 57"):
        lowered(copying(6), "cms-run3", True)
    with pytest.raises(InputError, match="pass --inputs, or --data"):
        lowered(copying(6), None, True)
    scaled = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 13]>
        scaled (float[N, 57] x) => (float[N, 57] y) { y = Tanh(x) }"""
    )
    with pytest.raises(InputError, match="has to be rounded, so give --data"):
        lowered(scaled, "cms-run3", True)


def measured_by_loop(row, names, circle_end):
    values = []
    for code, name in zip(row, names, strict=True):
        muon, bins = name.startswith("muon"), 576 if name.startswith("muon") else 144
        if name.endswith("pt"):
            values.append(max(code - muon, 0) / 2)
        elif name.endswith("eta"):
            values.append(code * (0.010875 if muon else 0.0435))
        else:
            values.append((code - bins * (circle_end * bins <= code < bins)) * math.tau / bins)
    return values


@pytest.mark.parametrize("data", ["codes", "signed", "unsigned"])
def test_a_model_of_measured_values_gets_them_with_the_phi_of_its_data(data, tmp_path):
    layout = written(tmp_path / "layout.yaml", SMALL)
    inputs = model_data(layout, False, None).ports.format
    codes = random_codes(inputs)
    codes[:3, inputs.names.index("muon1_pt")] = 0, 1, 2
    codes[:4, inputs.names.index("met_phi")] = 71, 72, 143, 144
    expected = np.array([measured_by_loop(row, inputs.names, 1 if data == "unsigned" else 0.5) for row in codes])
    imported = lowered(copying(15), layout, False, codes if data == "codes" else expected, error=1e-3)
    np.testing.assert_allclose(emulated(imported, codes), expected, atol=2e-3)
    np.testing.assert_allclose(imported.model.detector.outputs(codes), expected, atol=1e-5)


def test_a_model_that_quantises_measured_values_is_exact_without_data(tmp_path):
    model = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 13]>
        coarse (float[N, 15] x) => (float[N, 15] y) <float step = {0.125}, int8 zero = {0}>
        { q = QuantizeLinear(x, step, zero)  y = DequantizeLinear(q, step, zero) }"""
    )
    imported = lowered(model, written(tmp_path / "layout.yaml", SMALL))
    inputs = imported.model.inputs
    codes = random_codes(inputs)
    values = np.array([measured_by_loop(row, inputs.names, 0.5) for row in codes])
    assert imported.details["exact"]
    np.testing.assert_array_equal(emulated(imported, codes), np.rint(values * 8).clip(-128, 127) / 8)


def test_a_signed_phi_is_moved_for_a_model_that_was_trained_from_zero():
    inputs = shipped_format("default")
    values = np.random.default_rng(0).uniform(0, 3, (300, 57))
    values[:, 0::3], values[:, 1] = 50, 0
    values[:, 2::3] *= 2
    imported = lowered(copying(57), "default", False, values, error=1e-3)
    np.testing.assert_allclose(emulated(imported, inputs.digitise(values)[0]), values, atol=0.025)


def test_floors_drop_objects_before_the_model_as_a_plain_loop_does(collisions, tmp_path):
    layout = written(tmp_path / "layout.yaml", SMALL + FLOORS)
    qtrigger.compile(copying(15), tmp_path / "cut", inputs=layout, codes=True, data=collisions)
    trigger = Trigger.open(tmp_path / "cut")
    codes = random_codes(trigger.inputs)
    codes[:, trigger.inputs.pt_columns] %= np.where(np.arange(11) < 9, 14, 120)
    expected = []
    for row in codes.tolist():
        muons = [row[at : at + 3] for at in range(3, 35, 4) if row[at] >= 7 and row[at + 3] >= 8]
        jets = [row[at : at + 3] if row[at] >= 60 else [0] * 3 for at in (35, 38)]
        expected.append(np.ravel([row[:3], *[*muons, [0] * 3, [0] * 3][:2], *jets]))
    for engine in ("emulator", "float", "rtl"):
        np.testing.assert_array_equal(qtrigger.score(trigger, codes, codes=True, engine=engine), expected)
    np.testing.assert_array_equal(model_data(layout, True, np.array(expected)).events, expected)
    assert qtrigger.score(trigger, collisions).shape[1] == 15


def circuit_of(columns, gains):
    @qml.qnode(qml.device("default.qubit", wires=2))
    def circuit(features):
        for wire in range(2):
            qml.RY(features[columns[wire]] * gains[wire], wire)
        qml.CNOT([0, 1])
        return qml.expval(qml.Z(1))

    return circuit


@pytest.mark.parametrize(
    ("codes", "columns", "gains", "floors"), [(True, (3, 11), (0.01, 0.02), FLOORS), (False, (9, 10), (0.005, 0.4), "")]
)
def test_a_qnode_reads_a_layout(codes, columns, gains, floors, tmp_path):
    plain = model_data(written(tmp_path / "plain.yaml", SMALL), codes, None).ports.format
    circuit, events = circuit_of(columns, gains), random_codes(plain, 200)
    imported = lowered(circuit, written(tmp_path / "layout.yaml", SMALL + floors), codes, events)
    front = imported.model.detector.front
    seen = front.floors(imported.codes[:20]) if codes else plain.values(imported.codes[:20])
    expected = [circuit(event) for event in seen.astype(float)]
    np.testing.assert_allclose(emulated(imported, imported.codes[:20])[:, 0], expected, atol=0.01)


@pytest.mark.parametrize(("column", "name"), [(2, "met_phi"), (15, "muon1_pt")])
def test_a_qnode_of_values_that_are_not_linear_in_their_codes_is_refused(column, name):
    with pytest.raises(InputError, match=f"reads {name}.*codes=True"):
        lowered(circuit_of((0, column), (0.01, 0.5)), "cms-run3", False, random_codes(RUN3, 200))
