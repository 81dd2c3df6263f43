"""The compile and export commands, from a user's file to firmware and back to ONNX."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import onnx
import onnxruntime
import pytest
from click.testing import CliRunner

import qtrigger
from qtrigger.cli import command
from qtrigger.kinds.imported_network import NetworkImporter
from qtrigger.toolchain.target import Target

CLASSIC = Path(__file__).parents[1] / "models" / "classic"


def invoke(*arguments):
    return CliRunner().invoke(command, [str(argument) for argument in arguments])


@pytest.fixture(scope="module")
def trigger(tmp_path_factory):
    out = tmp_path_factory.mktemp("compiled") / "my tagger"
    done = invoke("compile", CLASSIC / "dense.h5", "--out", out, "--output", 2, "--json")
    assert done.exit_code == 0, done.output
    (model,) = json.loads(done.stdout)["models"].values()
    assert (model["details"]["exact"], model["verification"]["passed"], model["compared"]) == (True, True, 2)
    return out


@pytest.fixture(scope="module")
def recorded():
    found = np.load(CLASSIC / "recorded.npz")
    return found["dense_events"], found["dense_outputs"]


@pytest.mark.parametrize("engine", ["emulator", "float"])
def test_a_compiled_classic_file_scores_as_classic_qkeras_did(trigger, recorded, engine):
    np.testing.assert_array_equal(qtrigger.score(trigger, recorded[0], engine=engine), recorded[1])


def test_the_export_scores_as_classic_qkeras_did_and_replaces_only_its_own_files(trigger, recorded, tmp_path):
    out = tmp_path / "trigger.onnx"
    for options in (["--format", "QONNX"], ["--codes"], []):
        assert invoke("export", trigger, "--out", out, *options).exit_code == 0
    scores, _, fire = onnxruntime.InferenceSession(out).run(None, {"events": recorded[0].astype(np.float64)})
    np.testing.assert_array_equal(scores, recorded[1])
    assert not fire.any()
    theirs = shutil.copy(CLASSIC / "dense.h5", out)
    assert "did not write it" in invoke("export", trigger, "--out", theirs).stderr


def test_bad_input_exits_2_with_the_cause_and_writes_nothing(tmp_path):
    model, out = CLASSIC / "dense.h5", tmp_path / "out"
    np.save(tmp_path / "wide.npy", np.ones((200, 7)))
    (tmp_path / "notes.txt").write_text("no model")
    for arguments, cause in [
        ([tmp_path / "absent.h5"], "no such file"),
        ([tmp_path / "notes.txt"], "no .keras, .h5, JSON or ONNX model"),
        ([model, "--data", tmp_path / "wide.npy"], "reads 6 values an event, but the data have 7"),
        ([model, "--output", 3], "no output 3"),
        ([model, "--score", "reconstruction-error"], "no copy of its 6 inputs"),
        ([model, "--layer", "last"], "has no layer 'last'"),
        ([model, "--scaling", tmp_path / "notes.txt"], '"mean" and "std"'),
        ([model, "--log-pt"], "19 objects"),
    ]:
        done = invoke("compile", *arguments, "--out", out)
        assert (done.exit_code, cause in done.stderr, out.exists()) == (2, True, False), done.output


def test_a_model_of_objects_reads_events_as_objects_and_leaves_phi_as_it_is(events_file):
    model = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 13]>
        total (float[N, 19, 3] x) => (float[N, 3] y) <int64[1] axes = {1}> { y = ReduceSum<keepdims = 0>(x, axes) }"""
    )
    with h5py.File(events_file) as file:
        values = file["Particles"][:500, :, :3].reshape(-1, 57).astype(np.float64)
    compiled = NetworkImporter().lower(model, values, Target(), error=1e-3).model
    assert compiled.inputs.layout
    values[:, 2] = 4
    found = compiled.detector.outputs(compiled.inputs.digitise(values)[0])
    np.testing.assert_allclose(found, values.reshape(-1, 19, 3).sum(axis=1), atol=0.01)
    assert not NetworkImporter().lower(model, values - 1, Target()).model.inputs.layout


def test_a_model_that_was_trained_in_mev_gives_its_own_scores_in_either_unit(tmp_path):
    model = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 13]>
        total (float[N, 19, 3] x) => (float[N, 3] y) <int64[1] axes = {1}> { y = ReduceSum<keepdims = 0>(x, axes) }"""
    )
    in_gev = qtrigger.simulate("background", 600, seed=2)
    in_mev = (in_gev * [1000, 1, 1]).astype(np.float32)
    qtrigger.compile(model, tmp_path / "total", data=in_mev, error=20)
    scores = qtrigger.score(tmp_path / "total", in_mev)
    np.testing.assert_allclose(scores, in_mev.sum(axis=1, dtype=np.float64), atol=20)
    assert np.array_equal(qtrigger.score(tmp_path / "total", in_mev, unit="MeV"), scores)
    assert np.array_equal(qtrigger.score(tmp_path / "total", in_gev), scores)
    assert qtrigger.export(tmp_path / "total", tmp_path / "total.onnx").unit == "MeV"
    rows = in_mev.reshape(-1, 57).astype(np.float64)
    assert np.array_equal(onnxruntime.InferenceSession(tmp_path / "total.onnx").run(None, {"events": rows})[0], scores)
    (tmp_path / "menu.yaml").write_text("input_rate: 1MHz\nseeds: {A: total > 150000}\ntriggers: {total: total}")
    assert qtrigger.menu_rates(tmp_path / "menu.yaml", in_mev)["total"]["passed"] == np.sum(scores[:, 0] > 150_000) > 0


def test_data_may_be_a_table_of_features_whose_names_the_trigger_keeps(tmp_path):
    model = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 13]>
        difference (float[N, 2] x) => (float[N, 1] y) <float[2, 1] w = {1, -2}> { y = MatMul(x, w) }"""
    )
    rows = np.random.default_rng(0).normal(size=(300, 2))
    np.savetxt(tmp_path / "data.csv", np.c_[np.arange(300), rows], delimiter=",", header="event,a,b", comments="")
    np.savetxt(tmp_path / "turned.csv", rows[:, ::-1], delimiter=";", header="B;A", comments="")
    qtrigger.compile(model, tmp_path / "difference", data=tmp_path / "data.csv", error=0.01)
    np.testing.assert_allclose(
        qtrigger.score(tmp_path / "difference", tmp_path / "turned.csv"), rows @ [1, -2], atol=0.01
    )
