"""Yosys really runs. Vitis and Vivado are stood in for by scripts that copy real reports into place."""

import json
import os
import shutil

import numpy as np
import pytest

import qtrigger
from qtrigger.toolchain.lowering.classical import lower_sum_of_squares
from qtrigger.toolchain.program import Draft
from qtrigger.toolchain.rtl.project import write_rtl
from qtrigger.toolchain.synthesis.yosys import run_yosys
from qtrigger.toolchain.target import Target
from support import needs, new_firmware, run


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return install


def test_yosys_measures_a_trigger_and_its_figures_join_the_report(copied):
    needs("yosys")
    done = run("synth", copied / "vae", "--json")
    found = json.loads(done.stdout)
    report = json.loads((copied / "report.json").read_text())["models"]["vae"]["hardware"]
    estimate = report["estimate"]
    assert report["yosys"] == found and "Yosys, rtl/" in (copied / "report.html").read_text()
    assert (found["source"], found["latency_cycles"], found["dsp"]) == ("yosys", estimate["latency_cycles"], 4)
    assert 0.6 < found["lut"] / estimate["lut"] < 1.6
    assert 0.6 < found["layers"]["embedding1"]["lut"] / estimate["layers"]["embedding1"]["lut"] < 1.6
    assert sum(layer["lut"] for layer in found["layers"].values()) == found["lut"]
    assert 2 < found["series7_stage_ns"] < 8


def test_without_yosys_on_the_path_yowasp_serves(tmp_path, monkeypatch):
    draft = Draft(np.full(2, -512), np.full(2, 511))
    lower_sum_of_squares(draft, draft.input)
    program = draft.finish(1)
    write_rtl(firmware := new_firmware(tmp_path, program, None))
    monkeypatch.setattr(shutil, "which", lambda name: None)
    found = run_yosys(tmp_path / "rtl", firmware.top, Target().part, firmware.pipeline.estimate(), tmp_path)
    assert found.dsp == 2 and 10 < found.lut < 100 and found.series7_stage_ns > 1


def test_vendor_reports_stand_in_the_report_beside_ours(copied, shared_data, stand_in):
    reports, place = shared_data.resolve() / "reports", "ae_trigger_prj/solution1/syn/report"
    stand_in(
        "vitis-run",
        f'test -f "$2" && mkdir -p {place} && cp "{reports}/hls4ml_myproject_csynth.xml" {place}/ae_trigger_csynth.xml',
    )
    copies = [
        f'cp "{reports}/alkaid_post_route_{theirs}.rpt" reports/{ours}.rpt'
        for theirs, ours in (("util", "utilisation"), ("timing", "timing"))
    ]
    stand_in("vivado", " && ".join(['test -f "$4"', "mkdir reports", *copies]))
    for tool in ("vitis", "vivado"):
        qtrigger.synthesise(copied / "ae", tool)
    figures = json.loads((copied / "report.json").read_text())["models"]["ae"]["hardware"]
    assert {source: (used["describes"], used["lut"]) for source, used in figures.items() if source != "estimate"} == {
        "vitis": ("hls", 2532),
        "vivado": ("rtl", 5804),
    }
    assert qtrigger.synthesise(copied / "vae", "vitis", reports=[reports / "alkaid_vitis_csynth.rpt"]).lut == 8851


@pytest.mark.parametrize(("tool", "program"), [("yosys", "yosys"), ("vitis", "vitis-run"), ("vivado", "vivado")])
@pytest.mark.parametrize(
    ("status", "message"), [(3, "ended with status 3"), (0, "no netlist|did not write its reports")]
)
def test_a_tool_that_fails_or_writes_nothing_gives_its_log(copied, stand_in, tool, program, status, message):
    stand_in(program, f"echo no licence; exit {status}")
    with pytest.raises(qtrigger.InputError, match=f"({message}). Its log ends:\nno licence"):
        qtrigger.synthesise(copied / "ae", tool)
    assert not (copied / "ae" / "hardware" / f"{tool}.json").exists()


def test_a_missing_vendor_tool_is_named(built, tmp_path):
    done = run("synth", built / "ae", "--tool", "vivado", env=os.environ | {"PATH": str(tmp_path)})
    assert done.returncode == 2 and "needs vivado, which is not on PATH" in done.stderr
