"""The susy recipe."""

import json

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import qtrigger
from qtrigger.pipeline.datasets import input_format, open_datasets
from qtrigger.pipeline.training import Trainer
from qtrigger.toolchain.emulator import Emulator
from support import run

RECIPE = """
inputs: {format: features}
encoding: {kind: standard, bits: 12, reach: 32}
models:
  mlp: {kind: classifier, hidden: [6], training: {steps: 600}}
  deep: {kind: reuploading, layers: 2, training: {steps: 150}}
calibration: {efficiency: 0.05}
robustness: {events: 200, realisations: 2}
"""


def test_a_table_becomes_verified_classifiers_and_a_report(tmp_path):
    random = np.random.default_rng(0)
    features = random.exponential(40, (4000, 3))
    labels = features[:, 0] * features[:, 1] > 800 * random.lognormal(0, 0.3, 4000)
    table, out = tmp_path / "events.csv", tmp_path / "out"
    np.savetxt(table, np.column_stack([features, labels]), "%.6g", ";", header="Lepton pT;MET;noise;Label", comments="")
    (tmp_path / "recipe.yaml").write_text(RECIPE)
    done = run("build", tmp_path / "recipe.yaml", "--labelled", table, "--out", out, "--json")
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert sum(share["events"] for share in report["background"].values()) == np.sum(~labels)
    assert report["signals"]["signal"]["events"] == np.sum(labels) // 5
    assert report["models"]["deep"]["hardware"]["estimate"]["initiation_interval"] == 5
    for name, model in report["models"].items():
        assert model["verification"]["passed"]
        assert abs(model["fixed"]["mean_auc"] - model["float"]["mean_auc"]) < 0.002
        assert roc_auc_score(labels, qtrigger.score(out / name, table)) > 0.97
        smeared = report["robustness"]["smearing"]["triggers"][name]["float"]["background"]["delta_squared"]["mean"]
        assert smeared[-1] > 1000 * smeared[0] > 0
    assert "Robustness" in (out / "report.html").read_text()


def test_real_rows_give_converged_classifiers_whose_tails_do_not_saturate(shared_data):
    recipe = qtrigger.load_recipe(
        "susy", labelled=shared_data / "susy" / "susy.csv.gz", models=["linear", "reupload-1"]
    )
    data = open_datasets(recipe)
    inputs = input_format(recipe, data)
    training, test = (
        [sample.load(inputs).codes for sample in (background, signals["signal"])]
        for background, signals in ((data.training, data.training_signals), (data.test, data.signals))
    )
    assert not {row.tobytes() for row in np.vstack(training)} & {row.tobytes() for row in np.vstack(test)}
    labels = [np.repeat([0, 1], list(map(len, pair))) for pair in (training, test)]
    converged = LogisticRegression(C=1e6).fit(inputs.values(np.vstack(training)), labels[0])
    best = roc_auc_score(labels[1], converged.decision_function(inputs.values(np.vstack(test))))
    trainer = Trainer(recipe, inputs, *training)
    for name, model in recipe.models.items():
        trained = trainer.train(name, model, None)
        scores = Emulator(trained.program).scores(np.vstack(test))
        assert roc_auc_score(labels[1], scores) > best - 0.002
        assert np.sum(scores == scores.max()) == 1
        assert trained.pipeline.initiation_interval == 1
        assert trained.pipeline.estimate().latency_ns < 100


def test_synthetic_signal_for_training_is_not_that_which_judges():
    recipe = qtrigger.load_recipe("susy")
    data = open_datasets(recipe)
    first = [signals["susy"].sources[0].read(0, 50) for signals in (data.signals, data.training_signals)]
    assert data.test.synthetic
    assert not np.isin(first[0][:, 0], first[1][:, 0]).any()
    assert data.momenta == (0, 2)


def test_the_training_size_study_takes_classifiers(tmp_path):
    settings = qtrigger.load_recipe("susy", models="reupload-1").model_dump()
    settings["data"]["training_events"], settings["synthetic"]["test_events"] = 3000, 3000
    settings["models"]["reupload-1"]["training"] |= {"steps": 100, "batch": 128}
    recipe = type(qtrigger.load_recipe("susy")).model_validate(settings)
    areas = qtrigger.study_training_size(recipe, tmp_path, sizes=[100, 3000], seeds=1)["models"]["reupload-1"][
        "mean_auc"
    ]["mean"]
    assert 0.6 < areas[0] < areas[1]


def test_classifiers_need_signal_and_a_recipe_of_their_own(tmp_path):
    np.save(tmp_path / "events.npy", np.ones((5000, 7)))
    with pytest.raises(qtrigger.InputError, match="classifiers need signal to train on"):
        qtrigger.build("susy", tmp_path / "out", background=tmp_path / "events.npy")
    (tmp_path / "mixed.yaml").write_text(RECIPE.replace("models:", "models:\n  rbf: {kind: rbf}"))
    with pytest.raises(qtrigger.InputError, match="they need separate recipes"):
        qtrigger.load_recipe(tmp_path / "mixed.yaml")
    assert not (tmp_path / "out").exists()
