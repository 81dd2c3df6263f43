"""hls4ml's own functions, on the project that qtrigger writes."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from hls4ml.converters import link_existing_project
from hls4ml.report import parse_vivado_report, read_vivado_report

from qtrigger.toolchain.hls.back_end import Hls
from qtrigger.toolchain.vectors import make_vectors
from support import needs, new_firmware, random_codes, random_program


@pytest.fixture(scope="module")
def firmware(tmp_path_factory):
    """Written in one folder for another, as a build does it."""
    needs("g++")
    root, program = tmp_path_factory.mktemp("link"), random_program(0, outputs=2)
    vectors = make_vectors(program, random_codes(program, 200), np.random.default_rng(0))
    staged = replace(new_firmware(root / "staged", program, vectors), destination=root / "déjà  vu: #1 $HOME")
    Hls.write(staged)
    return replace(staged, folder=staged.folder.rename(staged.destination))


@pytest.fixture(scope="module")
def linked(firmware):
    model = link_existing_project(str(firmware.folder / "hls"))
    model.compile()
    return model


def predicted(model, codes, thresholds, dtype=np.float64):
    return np.hstack(model.predict([codes.astype(dtype), thresholds.astype(dtype)]))


def test_predict_gives_the_emulators_outputs_from_another_working_folder(linked, firmware):
    vectors = firmware.vectors
    np.testing.assert_array_equal(predicted(linked, vectors.codes, vectors.thresholds), vectors.expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_thresholds_past_their_ports_do_not_wrap(linked, firmware, dtype):
    codes, ports = firmware.vectors.codes, firmware.program.threshold_ports
    for threshold, fires in ((firmware.program.never, 0), (1e30, 0), (np.inf, 0), (-1e30, 1)):
        assert (predicted(linked, codes, np.full((len(codes), ports), threshold), dtype)[:, 2:] == fires).all()


def test_what_is_no_code_scores_nan_and_fires_nothing(linked, firmware):
    bounds, codes = firmware.program.bounds[0], firmware.vectors.codes[:5].astype(float)
    codes[:4, 0] = bounds.high[0] + 1, bounds.low[0] - 1, 0.5, np.nan
    found = predicted(linked, codes, np.full((5, firmware.program.threshold_ports), -np.inf))
    assert np.isnan(found[:4, :2]).all() and not found[:4, 2:].any()
    assert found[4, :2].tolist() == firmware.vectors.expected[4, :2].tolist() and found[4, 2:].all()


def test_a_moved_project_runs_once_hls4ml_is_told_its_folder(firmware, tmp_path):
    moved = shutil.copytree(firmware.folder / "hls", tmp_path / "moved", ignore=shutil.ignore_patterns("*.so"))
    model, vectors = link_existing_project(moved), firmware.vectors
    model.config.config["OutputDir"] = str(moved)
    model.compile()
    assert list(moved.glob("firmware/*.so"))
    np.testing.assert_array_equal(predicted(model, vectors.codes, vectors.thresholds), vectors.expected)


def test_the_report_readers_find_a_run_in_a_moved_project(firmware, shared_data, tmp_path, capsys):
    """The reports are those of another design, put where the project's script has Vitis write them."""
    moved = shutil.copytree(firmware.folder / "hls", tmp_path / "moved")
    reports = moved / "head_trigger_prj" / "solution1" / "syn" / "report"
    reports.mkdir(parents=True)
    (reports.parents[2] / "hls.app").write_text(
        '<project><solutions><solution name="solution1"/></solutions></project>'
    )
    for kind in ("xml", "rpt"):
        shutil.copy(shared_data / f"reports/hls4ml_myproject_csynth.{kind}", reports / f"head_trigger_csynth.{kind}")
    assert float(parse_vivado_report(str(moved))["CSynthesisReport"]["EstimatedClockPeriod"]) > 0
    read_vivado_report(str(moved))
    assert "SYNTHESIS REPORT" in capsys.readouterr().out
