"""Commands on a labelled table, and the robustness scan, with a trigger that is made by hand."""

import h5py
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import qtrigger
from qtrigger.events.codes import Field, InputFormat
from qtrigger.triggers import robustness
from support import momentum_trigger

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(2, size=6000)
ROWS = np.column_stack([np.round(RANDOM.exponential(20 + 20 * LABELS) + 30), RANDOM.integers(9, size=6000)])
WEIGHTS = RANDOM.integers(1, 4, 6000)


@pytest.fixture
def table(tmp_path):
    columns = [ROWS[:, 1], LABELS, WEIGHTS, ROWS[:, 0]]
    np.savetxt(tmp_path / "table.csv", np.transpose(columns), "%d", ";", header="ETA;Class;Weight;Jet PT", comments="")
    return tmp_path / "table.csv"


@pytest.fixture
def trigger(tmp_path):
    inputs = InputFormat((Field(12, 1.0),) * 2, columns=("jet_pt", "eta"), momenta=(0,))
    return momentum_trigger(tmp_path / "momentum", inputs)


def test_score_takes_every_row_and_calibrate_only_the_background(trigger, table, caplog):
    assert np.array_equal(qtrigger.score(trigger, table), ROWS[:, 0])
    cut, background = qtrigger.calibrate(trigger, table, efficiency=0.1), LABELS == 0
    assert cut.efficiency == np.average(ROWS[background, 0] >= cut.threshold, weights=WEIGHTS[background])
    assert f"{np.sum(~background):,} rows of the other label are left out" in caplog.text


def test_the_columns_of_an_hdf5_file_are_a_table(trigger, tmp_path):
    with h5py.File(tmp_path / "table.h5", "w") as file:
        file.update({"eta": ROWS[:, 1], "label": LABELS, "jet_pt": ROWS[:, 0]})
    assert np.array_equal(qtrigger.score(trigger, tmp_path / "table.h5"), ROWS[:, 0])
    assert qtrigger.calibrate(trigger, tmp_path / "table.h5", efficiency=0.1).events == np.sum(LABELS == 0)


def test_robustness_changes_only_the_momenta_and_is_the_same_for_any_chunking(trigger, table, monkeypatch):
    found = qtrigger.study_robustness(trigger, None, labelled=[table], strengths=[3.0], realisations=4)
    assert "dead_region" not in found and found["weights"] == "Weight"
    smearing, scale = (found[scan]["triggers"]["momentum"]["float"] for scan in ("smearing", "scale"))
    assert smearing["background"]["delta_squared"]["mean"] == pytest.approx([9], rel=0.05)
    shift = np.average((0.2 * ROWS[LABELS == 1, 0]) ** 2, weights=WEIGHTS[LABELS == 1])
    assert scale["signals"]["signal"]["delta_squared"]["mean"][-1] == pytest.approx(shift)
    assert scale["signals"]["signal"]["auc"]["mean"][4] == pytest.approx(
        roc_auc_score(LABELS, ROWS[:, 0], sample_weight=WEIGHTS)
    )
    monkeypatch.setattr(robustness, "_CHUNK_EVENTS", 701)
    assert qtrigger.study_robustness(trigger, None, labelled=[table], strengths=[3.0], realisations=4) == found
