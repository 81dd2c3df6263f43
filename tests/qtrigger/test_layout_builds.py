"""Builds and studies on layouts other than ADC2021's, and the floors of a trigger from central NanoAOD."""

import numpy as np
import pytest

import qtrigger
from hardware_events import codes_in, hardware_events, reduced, write_nanoaod, write_parquet_folders, write_vector_file
from qtrigger.events.input_formats import shipped_format
from qtrigger.events.layout import NANOAOD_FLOORS
from qtrigger.models.floors import FloorCut, with_floors
from qtrigger.recipes.files import validated
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.lowering.floors import lower_floors
from qtrigger.toolchain.program import Draft

EVENTS = hardware_events(1200, seed=2)


def small_recipe(inputs, background):
    model = {"kind": "quantum-autoencoder", "training": {"steps": 5}, "surrogate": {"precision_bits": 4}}
    embedding = {"hidden": [], "outputs": 4, "precision": {"sparsity": 0.8}, "training": {"steps": 60}}
    document = {"inputs": inputs, "encoding": {"kind": "surprise"}, "embedding": embedding, "models": {"qae": model}}
    return validated(document | {"data": {"background": [background]}, "calibration": {"efficiency": 0.1}}, "")


@pytest.mark.parametrize("name", ["cms-run3", "cms-ugt"])
def test_the_floors_give_the_model_what_central_nanoaod_would(name):
    model = shipped_format(name)
    model = model.without(
        {
            (slots.name, field)
            for slots in model.layout.collections
            if slots.name not in EVENTS[0]
            for field in slots.fields
        }
    )
    cut = FloorCut.of(with_floors(model, NANOAOD_FLOORS))
    ports, expected = codes_in(cut.ports.layout, EVENTS), codes_in(model.layout, reduced(EVENTS))
    draft = Draft(cut.ports.low, cut.ports.high)
    bounds = lower_floors(draft, cut).bounds
    assert np.array_equal(cut(ports), expected) and np.array_equal(Emulator(draft.finish()).run(ports), expected)
    assert (bounds.low >= model.low).all() and (bounds.high <= model.high).all()
    assert np.array_equal(cut(cut.at_ports(expected)), expected)


def test_a_trigger_built_from_central_nanoaod_scores_whole_events_as_it_did_the_reduced(tmp_path):
    central = write_nanoaod(tmp_path / "central.root", reduced(EVENTS), full=False)
    recipe = small_recipe({"format": "cms-run3", "collections": {"tau": {"slots": 2}}}, central)
    assert qtrigger.build(recipe, tmp_path / "out")["models"]["qae"]["verification"]["passed"]
    trigger, others = qtrigger.Trigger.open(tmp_path / "out" / "qae"), hardware_events(400, seed=3)
    whole = write_vector_file(tmp_path / "whole.txt", others)
    central = write_nanoaod(tmp_path / "other.root", reduced(others), full=False)
    for engine in ("emulator", "float"):
        scores = qtrigger.score(trigger, whole, engine=engine)
        assert np.array_equal(scores, qtrigger.score(trigger, central, engine=engine)) and len(set(scores)) > 10
    assert qtrigger.calibrate(trigger, central, save=True).saved
    assert "muon8_quality" in (trigger.folder / "rtl" / "verilog" / "qae_trigger.v").read_text()


def test_the_global_triggers_layout_gets_ports_for_what_the_files_hold_and_is_studied(tmp_path):
    folders = write_parquet_folders(tmp_path / "open", EVENTS)
    report = qtrigger.build(small_recipe({"format": "cms-ugt"}, folders), tmp_path / "out")["models"]["qae"]
    trigger = qtrigger.Trigger.open(tmp_path / "out" / "qae")
    assert report["verification"]["passed"] and {"tau", "ht"} <= {
        scan["subject"] for scan in report["blind_spots"]["scans"]
    }
    assert {"tau12_phi", "muon1_charge_sign", "mht_hf_pt"} <= set(trigger.inputs.names)
    assert not {"muon1_impact_parameter", "tower_count_value"} & set(trigger.inputs.names)
    vectors = write_vector_file(tmp_path / "orbit.txt", EVENTS)
    assert np.array_equal(qtrigger.score(trigger, folders), qtrigger.score(trigger, vectors))
    study = qtrigger.study_robustness(trigger, None, strengths=[1e-4, 10], realisations=1)
    for scan in ("smearing", "dead_region"):
        first, *_, last = study[scan]["triggers"]["qae"]["fixed"]["background"]["delta_squared"]["mean"]
        assert 10 * first < last
