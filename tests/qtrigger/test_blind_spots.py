"""The scan finds a blind spot where there is one."""

from dataclasses import replace

import numpy as np

import qtrigger
from qtrigger.calibration.working_points import Threshold
from qtrigger.events.input_formats import shipped_format
from qtrigger.triggers.blind_spots import make_scans, run_scans
from support import momentum_trigger


def test_a_trigger_that_reads_no_muons_is_blind_to_them_and_the_saturating_background_is_named(tmp_path, caplog):
    inputs = shipped_format("cms-run3")
    codes = inputs.digitise(qtrigger.simulate("background", 4000, seed=0).reshape(-1, 57))[0]
    codes[-40:, inputs.names.index("muon1_pt")] = 511
    trigger = momentum_trigger(
        tmp_path / "trigger", inputs, inputs.layout.columns("pt", ["met", "electron", "jet"]).tolist()
    )
    cut = Threshold.model_construct(port=0, threshold=500)
    trigger = replace(trigger, record=replace(trigger.record, thresholds=[cut]))
    found = run_scans(trigger, make_scans(inputs, codes, np.random.default_rng(0)), codes)
    assert found.blind == ["muon (added)", "muon (raised)"] and found.least_firing < 0.1
    assert found.saturating == {"muon": 0.01} and "misses some extreme events: muon" in caplog.text
