"""Saved working points: which ports they take, and what the report then shows."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import qtrigger
from qtrigger.core.outputs import locked
from qtrigger.events.codes import Field, InputFormat
from qtrigger.report.triggers import BuildReport
from support import contents, momentum_trigger

RELEASED = Path(__file__).parents[1] / "released" / "4947ecf"
EVENTS = np.arange(2000.0)[:, None]
THREE = {"Loose": 0.3, "Nominal": 0.2, "Tight": 0.1}


@pytest.fixture
def trigger(tmp_path):
    return momentum_trigger(tmp_path / "momentum", InputFormat((Field(12, 1.0),))).folder


def save(trigger, points=None, port=0, **settings):
    target = {"points": points} if points else {"efficiency": 0.05}
    qtrigger.calibrate(trigger, EVENTS, port=port, save=True, **target, **settings)


def stored(trigger):
    return [(cut.port, cut.name, cut.threshold) for cut in qtrigger.Trigger.open(trigger).record.thresholds]


@pytest.mark.parametrize("names", [("Loose", "Tight"), ("A", "B")])
def test_two_points_after_three_leave_two_and_the_points_of_other_saves(trigger, names):
    save(trigger, THREE)
    save(trigger, {"Monitor": 0.5}, port=4)
    save(trigger, dict(zip(names, (0.4, 0.05), strict=True)))
    assert stored(trigger) == [(0, names[0], 1200), (1, names[1], 1900), (4, "Monitor", 1000)]


def test_one_point_changes_only_its_port_and_no_two_ports_share_a_name(trigger):
    save(trigger, THREE)
    save(trigger, {"tight": 0.01})
    save(trigger, port=3)
    assert stored(trigger) == [
        (0, "tight", 1980),
        (1, "Nominal", 1600),
        (2, "Tight-port2", 1800),
        (3, "nominal-port3", 1900),
    ]


def test_saves_wait_for_a_writer_and_for_each_other(trigger, caplog):
    caplog.set_level("INFO", "qtrigger")
    with ThreadPoolExecutor(3) as pool:
        with locked(trigger):
            sets = [({"A": 0.1, "B": 0.2}, 0), ({"C": 0.3, "D": 0.4}, 2), ({"E": 0.5}, 4)]
            saves = [pool.submit(save, trigger, *each) for each in sets]
            while caplog.text.count("waiting for another") < 3 and not any(each.done() for each in saves):
                threading.Event().wait(0.02)
            assert stored(trigger) == []
        [each.result() for each in saves]
    assert [name for _, name, _ in stored(trigger)] == list("ABCDE")


def test_a_save_may_write_its_plots_into_the_folder_that_it_locks(trigger):
    save(trigger, out=trigger)
    assert stored(trigger) == [(0, "nominal", 1900)] and (trigger / "calibration.html").exists()


def test_a_trigger_that_was_built_again_takes_no_result_of_the_earlier_one(trigger):
    opened = qtrigger.Trigger.open(trigger)
    momentum_trigger(trigger, InputFormat((Field(11, 1.0),)))
    with pytest.raises(qtrigger.InputError, match="was built again"):
        save(opened)


def test_a_report_shows_the_saved_cut_and_keeps_the_figures_of_the_earlier_one_apart(tmp_path):
    out, features = (
        shutil.copytree(RELEASED / "classifiers", tmp_path / "out"),
        np.load(RELEASED / "events.npz")["features"],
    )
    before = json.loads((out / "report.json").read_text())
    cut = qtrigger.calibrate(out / "mlp", features, points={"Loose": 0.4}, save=True)
    report, page = json.loads((out / "report.json").read_text()), (out / "report.html").read_text()
    model, built = report["models"]["mlp"], before["models"]["mlp"]
    assert model["threshold"] == model["working_points"][0]
    assert model["threshold"]["threshold"] == cut.threshold != built["threshold"]["threshold"]
    assert model["test"] is None and "efficiency" not in json.dumps([model["fixed"], model["float"]])
    assert "mlp" not in report["robustness"]["smearing"]["triggers"]
    assert model["fixed"]["mean_auc"] == built["fixed"]["mean_auc"]
    assert (model["as_built"]["test"], model["as_built"]["fixed"]) == (built["test"], built["fixed"])
    assert f">{cut.threshold}<" in page and f">{built['threshold']['threshold']}<" not in page
    assert "mlp (at a cut no longer in use)" in page
    assert BuildReport.model_validate(report).as_json() == report

    # A copy under another name is not the trigger that the report describes.
    kept = contents(out)
    qtrigger.calibrate(shutil.copytree(out / "mlp", out / "copy"), features, efficiency=0.2, save=True)
    assert kept.items() <= contents(out).items() and not (out / "_replaced").exists()
