"""Weights count everywhere, and each file is read in its own unit."""

from dataclasses import replace

import h5py
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import qtrigger
from qtrigger.calibration.counts import ScoreCounts, auc
from qtrigger.calibration.efficiencies import Passing
from qtrigger.events.samples import WEIGHT, Chunk
from qtrigger.events.weights import drawn_by_weight
from qtrigger.pipeline.datasets import input_format, open_datasets
from qtrigger.recipes.files import load_recipe
from qtrigger.recipes.recipe import Recipe
from support import momentum_trigger

EVENTS = qtrigger.simulate("background", 8000, seed=1)
WEIGHTS = np.where(EVENTS[:, :, 0].sum(axis=1) > 120, 0.05, 1.0)
IN_MEV = EVENTS * np.array([1000.0, 1, 1])
MENU = "input_rate: 1MHz\nseeds:\n  A: met > 30\n  B: {trigger: momentum, threshold: 400}"


def saved(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)
    return path


def remembering(folder, **data):
    trigger, recipe = momentum_trigger(folder), load_recipe("anomaly").model_dump(mode="json")
    return replace(trigger, record=replace(trigger.record, recipe=recipe | {"data": data}))


@pytest.mark.parametrize("seed", range(3))
def test_a_weight_of_two_equals_a_doubled_event(seed, tmp_path):
    random, trigger = np.random.default_rng(seed), momentum_trigger(tmp_path / "momentum")
    weights = random.integers(1, 3, len(EVENTS))
    doubled, scores = np.repeat(EVENTS, weights, axis=0), qtrigger.score(trigger, EVENTS)
    (tmp_path / "menu.yaml").write_text(MENU)

    def results(events, weights):
        cut = qtrigger.calibrate(trigger, events, efficiency=0.01, weights=weights)
        rate = qtrigger.menu_rates(tmp_path / "menu.yaml", events, weights=weights)["total"]["rate_hz"]
        counts = ScoreCounts.of(qtrigger.score(trigger, events), weights)
        extras = {} if weights is None else {WEIGHT: weights}
        trained_on = drawn_by_weight(Chunk(events, 0, extras=extras), 1_000_000).tobytes()
        area = auc(counts, ScoreCounts.of(scores + 40))
        return cut.threshold, cut.efficiency, rate, area, Passing.at(counts, 300).efficiency, trained_on

    assert results(EVENTS, weights.astype(float)) == results(doubled, None)


def test_a_weighted_build_weights_its_training_its_curves_and_its_baselines(tmp_path):
    signal, signal_weights = qtrigger.simulate("lq", 1500, seed=1), np.linspace(0.1, 2, 1500)
    data = {
        "background": [saved(tmp_path / "background.h5", Particles=EVENTS, w=WEIGHTS)],
        "signals": {"lq": saved(tmp_path / "signal.h5", Particles=signal, w=signal_weights)},
        "weights": "w",
    }
    inputs = {"format": "default", "collections": {"electron": {"slots": 1}, "muon": {"slots": 1}, "jet": {"slots": 1}}}
    settings = {"data": data, "inputs": inputs, "encoding": {"kind": "standard"}, "calibration": {"efficiency": 0.02}}
    models = {"near": {"kind": "quantum-autoencoder", "embedded": False, "training": {"steps": 5}}}
    recipe = Recipe.model_validate(settings | {"models": models})
    report, trigger = qtrigger.build(recipe, tmp_path / "out"), qtrigger.Trigger.open(tmp_path / "out" / "near")
    shares = open_datasets(recipe)
    training, test = (share.load(trigger.inputs) for share in (shares.training, shares.test))
    encoding = trigger.detector.front.encoding
    mean_met = -encoding.offsets[0] / encoding.gains[0]
    assert mean_met == pytest.approx(np.average(training.codes[:, 0], weights=training.weights), rel=0.01)
    assert mean_met != pytest.approx(training.codes[:, 0].mean(), rel=0.03)

    codes = np.concatenate([test.codes, shares.signals["lq"].load(trigger.inputs).codes])
    labels, weights = np.arange(len(codes)) >= len(test.codes), np.concatenate([test.weights, signal_weights])
    summed = np.round(2 * trigger.inputs.values(codes)[:, trigger.inputs.pt_columns].sum(axis=1))
    own = trigger.emulator.scores(codes)
    for section, scores in ((report["models"]["near"], own), (report["baselines"]["scalar pT sum"], summed)):
        wanted = roc_auc_score(labels, scores, sample_weight=weights)
        assert section["fixed"]["signals"]["lq"]["auc"] == pytest.approx(wanted, abs=1e-9)
        assert section["test"]["efficiency"] == pytest.approx(section["fixed"]["background"]["efficiency"])
        assert 0.01 < section["test"]["efficiency"] < 0.03
    efficiency = np.average(own[labels] >= trigger.thresholds[0], weights=signal_weights)
    assert report["models"]["near"]["fixed"]["signals"]["lq"]["efficiency"] == pytest.approx(efficiency)


def test_a_trigger_remembers_its_weights(tmp_path):
    trigger = remembering(tmp_path / "momentum", weights="w")
    wanted = qtrigger.calibrate(trigger, EVENTS, efficiency=0.01, weights=WEIGHTS).threshold
    assert wanted != qtrigger.calibrate(trigger, EVENTS, efficiency=0.01, weights="none").threshold
    for name in ("w", "weights"):
        path = saved(tmp_path / f"{name}.h5", Particles=EVENTS, **{name: WEIGHTS})
        assert qtrigger.calibrate(trigger, path, efficiency=0.01).threshold == wanted
    assert qtrigger.study_robustness(trigger, None, background=path, strengths=[1], realisations=1)["weights"]
    with pytest.raises(qtrigger.InputError, match="was built with the weights w, which these events do not have"):
        qtrigger.calibrate(trigger, EVENTS, efficiency=0.01)


def test_weights_in_the_events_group_are_used_and_doubtful_ones_refused(tmp_path):
    trigger = momentum_trigger(tmp_path / "momentum")
    wanted = qtrigger.calibrate(trigger, EVENTS, efficiency=0.01, weights=WEIGHTS).threshold
    arrays = {"zb/Particles": EVENTS, "zb/weights": WEIGHTS, "mc/Particles": EVENTS, "mc/weights": WEIGHTS[::-1]}
    grouped = f"{saved(tmp_path / 'grouped.h5', **arrays)}:zb/Particles"
    for name in (None, "weights", "zb/weights"):
        assert qtrigger.calibrate(trigger, grouped, efficiency=0.01, weights=name).threshold == wanted
    for columns, cause in (
        ({"weights": WEIGHTS[1:]}, "weights has 7,999 values for 8,000 events"),
        ({"weights": np.ones((8000, 2))}, "weights holds text or arrays"),
        ({"weight": WEIGHTS, "Weight": 2 * WEIGHTS}, "could be any of Weight, weight"),
        ({"weight": WEIGHTS, "genWeight": 2 * WEIGHTS}, "could be any of genWeight, weight"),
    ):
        with pytest.raises(qtrigger.InputError, match=cause):
            qtrigger.calibrate(trigger, saved(tmp_path / "bad.h5", Particles=EVENTS, **columns), efficiency=0.01)


@pytest.mark.parametrize(
    ("data", "weighted"),
    [({"columns": ["x", "weight"]}, None), ({"weights": "w"}, 3), ({"weights": "w.npy"}, 3), ({"weights": None}, 2)],
)
def test_the_weights_of_a_labelled_table_are_those_asked_for_and_no_feature(data, weighted, tmp_path):
    rows = np.column_stack([np.arange(1000) % 2, np.random.default_rng(0).uniform(1, 2, (1000, 3))])
    np.savetxt(tmp_path / "table.csv", rows, delimiter=",", header="label,x,weight,w", comments="")
    np.save(tmp_path / "w.npy", rows[:, 3])
    document = {"data": {"labelled": ["table.csv"], **data}, "inputs": {"format": "features"}}
    document |= {"encoding": {"kind": "standard"}, "models": {"m": {"kind": "classifier"}}}
    (tmp_path / "recipe.yaml").write_text(str(document).replace("None", "null"))
    recipe = load_recipe(tmp_path / "recipe.yaml")
    shares = open_datasets(recipe)
    inputs = input_format(recipe, shares)
    assert ("w" in inputs.columns) == (data.get("weights", "w") != "w")
    for label, sample in enumerate((shares.training, shares.signals["signal"])):
        found = replace(sample, share=None).load(inputs).weights
        assert np.array_equal(found, rows[label::2, weighted]) if weighted else found is None


def test_each_file_is_read_in_its_own_unit(tmp_path):
    trigger = momentum_trigger(tmp_path / "momentum")
    wanted = qtrigger.score(trigger, EVENTS)
    in_mev, in_gev = saved(tmp_path / "mev.h5", Particles=IN_MEV), saved(tmp_path / "gev.h5", Particles=EVENTS)
    qtrigger.convert(in_gev, tmp_path / "marked.h5")
    assert np.array_equal(qtrigger.score(trigger, [in_mev, tmp_path / "marked.h5"], unit="MeV"), np.tile(wanted, 2))
    with pytest.raises(qtrigger.InputError, match=r"gev\.h5: .* looks like GeV, where MeV is expected"):
        qtrigger.score(trigger, [in_mev, in_gev], unit="MeV")
    built_in_mev = remembering(tmp_path / "built", unit="MeV")
    assert np.array_equal(qtrigger.score(built_in_mev, [in_mev, in_gev]), np.tile(wanted, 2))
    assert np.array_equal(qtrigger.score(built_in_mev, IN_MEV), wanted)


def test_soft_objects_and_a_later_stretch_do_not_hide_mev(tmp_path):
    trigger, soft = momentum_trigger(tmp_path / "momentum"), IN_MEV.copy()
    soft[:, 1:, 0] = np.maximum(soft[:, 1:, 0], 1500)
    (tmp_path / "menu.yaml").write_text(MENU)
    for events in (soft, np.concatenate([*[EVENTS] * 8, *[IN_MEV] * 2])):
        with pytest.raises(qtrigger.InputError, match="looks like MeV"):
            qtrigger.score(trigger, events)
        with pytest.raises(qtrigger.InputError, match="looks like MeV"):
            qtrigger.menu_rates(tmp_path / "menu.yaml", events)
    saturated = int(trigger.inputs.digitise(soft.reshape(-1, 57))[1].sum())
    rates = qtrigger.menu_rates(tmp_path / "menu.yaml", soft, tmp_path / "out", unit="GeV")
    assert rates["notes"]["saturated_values"] == {"momentum": saturated} and saturated > 1000
    assert f"{saturated:,}" in (tmp_path / "out" / "menu.html").read_text()
