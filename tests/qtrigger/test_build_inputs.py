"""Builds on other inputs, and what is refused before any training."""

import json
import os
from pathlib import Path

import h5py
import numpy as np
import pytest

import qtrigger
from qtrigger.events.sources import Source
from qtrigger.pipeline.datasets import open_datasets
from qtrigger.pipeline.training import Trainer
from qtrigger.recipes.recipe import Recipe
from support import run

EXAMPLES = Path(__file__).parents[2] / "examples"
WIDE = {
    "encoding": {"kind": "surprise"},
    "models": {"wide": {"kind": "quantum-autoencoder", "embedded": False, "training": {"steps": 5}}},
}


def test_real_dijets_build_without_an_embedding_and_names_stay_text(shared_data, tmp_path):
    latent, name = shared_data / "latent", "<b>$G_$ [red]"
    signal = f"{name}={latent / 'latentrep_RSGraviton_WW_NA_35.h5'}"
    done = run(
        "build",
        EXAMPLES / "dijets.yaml",
        "--background",
        latent / "latentrep_QCD_sig.h5",
        "--signal",
        signal,
        "--model",
        "qae-local",
        "--out",
        tmp_path,
    )
    assert done.returncode == 0, done.stderr
    assert name in done.stdout and "synthetic" not in done.stdout
    assert "&lt;b&gt;$G_$" in (tmp_path / "report.html").read_text()
    for model, found in json.loads((tmp_path / "report.json").read_text())["models"].items():
        assert found["verification"]["passed"] and found["fixed"]["mean_auc"] > 0.98
        unseen = qtrigger.score(tmp_path / model, latent / "latentrep_QCD_sig_testclustering.h5")
        assert 0.005 < np.mean(unseen >= found["threshold"]["threshold_value"]) < 0.02
    assert qtrigger.Trigger.open(tmp_path / "qae-local").detector.head.circuit.qubits == 8


def test_delphes_events_build_and_their_training_file_cannot_store_a_threshold(shared_data, tmp_path):
    background, signals = shared_data / "delphes" / "background.h5", {"a4l": shared_data / "delphes" / "a4l.h5"}
    report = qtrigger.build(
        "anomaly", tmp_path, background=background, signals=signals, models="qae-wide", efficiency=1e-3
    )
    assert [share["events"] for share in report["background"].values()] == [70_646, 23_549, 23_549]
    found, counting = (
        each["fixed"]["signals"]["a4l"] for each in (report["models"]["qae-wide"], report["baselines"]["object count"])
    )
    assert found["efficiency"] > 0.25 > 0.05 > counting["efficiency"]
    assert qtrigger.calibrate(tmp_path / "qae-wide", background).training_files == [str(background)]
    with pytest.raises(qtrigger.InputError, match="was trained on some of its events"):
        qtrigger.calibrate(tmp_path / "qae-wide", background, save=True)
    study = qtrigger.study_robustness(
        tmp_path / "qae-wide", tmp_path / "study", background=[background], strengths=[1.0], realisations=1
    )
    assert study["events"] == 23_549


def test_cms_codes_build_with_cordic_and_adder_graphs(tmp_path):
    settings = {
        "inputs": {"format": "cms-run3"},
        "encoding": {"kind": "standard"},
        "embedding": {"hidden": [], "outputs": 5, "precision": {"sparsity": 0.7}, "training": {"steps": 200}},
        "models": {"qae": {"kind": "quantum-autoencoder", "angles": "span", "surrogate": {"sines": "cordic"}}},
        "firmware": {"hls_dense": "adder-graph", "threshold_ports": 1},
    }
    recipe = Recipe.model_validate(settings)
    values = qtrigger.simulate("background", 5000, 0).reshape(-1, 57)
    np.save(tmp_path / "codes.npy", recipe.inputs.as_format().digitise(values)[0])
    report = qtrigger.build(recipe, tmp_path / "out", background=tmp_path / "codes.npy", codes=True, efficiency=1e-2)
    found = report["models"]["qae"]
    assert found["verification"]["passed"] and found["hls_operations"]["cordic"] > 0
    assert np.array_equal(
        qtrigger.score(tmp_path / "out/qae", values),
        qtrigger.score(tmp_path / "out/qae", tmp_path / "codes.npy", codes=True),
    )


def test_too_few_events_are_refused_before_training(events_file, tmp_path):
    done = run("build", "anomaly", "--background", events_file, "--out", tmp_path / "out")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.splitlines()[-2].startswith(
        "error: a cut at 1e-05 needs at least 1,000,000 background events that take no other part, so 2,499,999 in all;"
    )
    assert "has 70,000" in done.stderr and "--efficiency 8e-04 or looser" in done.stderr
    assert not (tmp_path / "out").exists()


def test_no_compiler_is_a_clear_error(tmp_path):
    done = run("build", "anomaly", "--out", tmp_path / "out", env=os.environ | {"PATH": str(tmp_path)})
    assert (done.returncode, done.stderr.splitlines()) == (
        2,
        ["error: the C simulation needs g++, which is not on PATH. Install it, for instance with `apt install g++`."],
    )


def test_a_saturating_score_fails_the_build(tmp_path):
    events = qtrigger.simulate("background", 20_000, 0)
    events[::50] = 9000.0
    np.save(tmp_path / "hot.npy", events)
    with pytest.raises(qtrigger.InputError, match="the score of wide saturates"):
        qtrigger.build(Recipe.model_validate(WIDE), tmp_path / "out", background=tmp_path / "hot.npy", efficiency=3e-3)
    assert not (tmp_path / "out").exists()


def test_synthetic_shares_are_disjoint_from_each_other_and_from_simulated_files():
    data = open_datasets(qtrigger.load_recipe("anomaly"))
    firsts = [share.sources[0].read(0, 2000) for share in (data.training, data.calibration, data.test)]
    events = np.vstack([*firsts, qtrigger.simulate("background", 2000, 0).reshape(-1, 57)])
    assert len(np.unique(events, axis=0)) == 8000
    assert data.calibration.count == data.test.count == 10_000_000


def test_smeared_training_widens_the_peak_that_the_tables_see():
    values = np.zeros((20_000, 57))
    values[:, 27] = 40
    tables = []
    for data in ({}, {"smearing": {"strength": 10}}):
        recipe = Recipe.model_validate(WIDE | {"data": data})
        inputs = recipe.inputs.as_format()
        front = (
            Trainer(recipe, inputs, inputs.digitise(values)[0])
            .train("wide", recipe.models["wide"], None)
            .detector.front
        )
        tables.append(front(inputs.digitise(values[:1] * 0.7)[0])[0, 27] - front(inputs.digitise(values[:1])[0])[0, 27])
    assert 0 < tables[1] < 0.7 * tables[0]


def test_a_builds_threshold_and_test_rate_are_weighted(tmp_path):
    random = np.random.default_rng(0)
    latents = random.normal(0, 0.15, (12_000, 2, 2)).clip(-1, 1)
    # As in a sample that was generated with its tail enriched.
    weights = np.exp(-40 * np.sum(latents**2, axis=2).min(axis=1))
    with h5py.File(tmp_path / "enriched.h5", "w") as file:
        file["latent_space"], file["weights"] = latents, weights
    report = qtrigger.build(
        "latent", tmp_path / "out", background=tmp_path / "enriched.h5", models="kmeans", efficiency=0.05
    )
    model = report["models"]["kmeans"]
    fires = qtrigger.score(tmp_path / "out" / "kmeans", latents) >= model["threshold"]["threshold_value"]
    assert report["weights"] == "weights"
    assert np.average(fires, weights=weights) == pytest.approx(0.05, rel=0.1)
    assert model["test"]["efficiency"] == pytest.approx(0.05, rel=0.15)
    assert fires.mean() > 0.15


def test_a_build_reads_its_background_once_to_train_and_once_for_all_else(events_file, tmp_path, monkeypatch):
    passes, spans = [], Source.spans
    monkeypatch.setattr(Source, "spans", lambda source: passes.append(source.name) or spans(source))
    qtrigger.build(Recipe.model_validate(WIDE), tmp_path / "out", background=events_file, efficiency=0.01)
    assert passes.count(str(events_file)) == 2
