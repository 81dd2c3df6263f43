import json

import numpy as np
import pytest

import qtrigger
from qtrigger.recipes.recipe import Recipe
from support import run


def test_robustness_measures_what_a_plain_loop_does(built, events_file, tmp_path):
    qtrigger.simulate_to_file(tmp_path / "lq.h5", 2000, sample="lq")
    files = ["--background", events_file, "--signal", f"lq={tmp_path / 'lq.h5'}", "--out", tmp_path / "study"]
    done = run(
        "study",
        "robustness",
        built / "ae",
        built / "qae-wide",
        *files,
        "--strength",
        1e-4,
        "--strength",
        10,
        "--realisations",
        3,
        "--json",
    )
    results = json.loads(done.stdout)
    assert results == json.loads((tmp_path / "study" / "robustness.json").read_text())
    assert len(list((tmp_path / "study").glob("*.png"))) == 5

    events, trigger = qtrigger.simulate("background", 70_000, 5), qtrigger.Trigger.open(built / "ae")
    before, cut = qtrigger.score(trigger, events), trigger.record.thresholds[0].threshold_value
    shifted = qtrigger.score(trigger, events * np.float32([1.2, 1, 1]))
    scale = results["scale"]["triggers"]["ae"]["fixed"]["background"]
    assert scale["efficiency"]["mean"][4::4] == [np.mean(before >= cut), np.mean(shifted >= cut)]
    assert scale["delta_squared"]["mean"][4::4] == [0, pytest.approx(np.mean((shifted - before) ** 2))]

    for engine in ("fixed", "float"):
        smearing = results["smearing"]["triggers"]["qae-wide"][engine]
        deviation, area = smearing["background"]["delta_squared"], smearing["signals"]["lq"]["auc"]
        assert (
            deviation["mean"][1] > 100 * deviation["mean"][0] and deviation["mean"][1] > deviation["deviation"][1] > 0
        )
        assert area["mean"][0] > 0.85
    dead = results["dead_region"]["triggers"]["ae"]["fixed"]["signals"]["lq"]["auc"]["mean"]
    assert dead[-1] < dead[0] - 0.005


def test_robustness_defaults_to_the_builds_own_test_events(built, tmp_path):
    results = qtrigger.study_robustness(built / "vae", tmp_path, strengths=[1.0], realisations=1)
    report = json.loads((built / "report.json").read_text())["models"]["vae"]
    unchanged = results["dead_region"]["triggers"]["vae"]["fixed"]
    assert unchanged["background"]["efficiency"]["mean"][0] == report["test"]["efficiency"]
    assert unchanged["signals"]["h0"]["auc"]["mean"][0] == pytest.approx(
        report["fixed"]["signals"]["h0"]["auc"], abs=1e-4
    )


def test_a_dead_region_without_bounds_is_refused(built, tmp_path):
    with pytest.raises(qtrigger.InputError, match="--dead-eta and --dead-phi are finite numbers"):
        qtrigger.study_robustness(built / "vae", tmp_path / "out", dead_phi=np.nan)
    assert not (tmp_path / "out").exists()


def test_more_training_events_steady_the_auc(tmp_path):
    model = {
        "kind": "quantum-autoencoder",
        "embedded": False,
        "training": {"steps": 3},
        "surrogate": {"precision_bits": 6},
    }
    sizes = {"data": {"training_events": 30_000}, "synthetic": {"test_events": 20_000, "signal_events": 2000}}
    recipe = Recipe.model_validate({"encoding": {"kind": "surprise"}, "models": {"wide": model}, **sizes})
    area = qtrigger.study_training_size(recipe, tmp_path, sizes=[20_000, 100], seeds=3)["models"]["wide"]["mean_auc"]
    assert area["mean"][1] > max(area["mean"][0], 0.8) and area["deviation"][1] < area["deviation"][0]
    assert (tmp_path / "training-size-auc.png").stat().st_size > 10_000
    with pytest.raises(qtrigger.InputError, match="sizes from 100 to the 30,000 training events"):
        qtrigger.study_training_size(recipe, tmp_path, sizes=[40_000])


def test_the_tensor_train_beats_gate_by_gate_at_a_smaller_error(built, tmp_path):
    done = run("study", "surrogates", built / "qae-local", "--bits", 8, "--out", tmp_path, "--json")
    (tables,), (cordic,), (gates,) = json.loads(done.stdout)["forms"].values()
    assert tables["relative_rms"] < gates["relative_rms"]
    assert tables["latency_ns"] < cordic["latency_ns"] and 3 * tables["latency_ns"] < gates["latency_ns"]
    assert 5 * tables["lut"] < gates["lut"]
