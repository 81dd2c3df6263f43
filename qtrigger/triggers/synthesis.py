"""Measures a trigger's firmware with a synthesis tool, and sets the figures in its build's report."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import rewrite
from qtrigger.core.progress import log
from qtrigger.report.triggers import add_hardware
from qtrigger.toolchain.hardware import Hardware
from qtrigger.toolchain.synthesis.reports import read_hls_report, read_vivado_reports
from qtrigger.toolchain.synthesis.vendor import run_vitis, run_vivado
from qtrigger.toolchain.synthesis.yosys import run_yosys
from qtrigger.triggers.trigger import Trigger

Tool = Literal["yosys", "vitis", "vivado"]


def synthesise(
    trigger: Trigger | str | Path, tool: Tool = "yosys", *, reports: Sequence[str | Path] = (), timing: bool = True
) -> Hardware:
    """Runs the tool, or reads the `reports` of a vendor's run elsewhere. Without `timing`, Yosys only counts."""
    trigger = Trigger.open(trigger)
    built, top, rtl = trigger.built_hardware(), trigger.firmware.top, trigger.folder / "rtl"
    with tempfile.TemporaryDirectory(prefix="qtrigger-") as scratch:
        work = Path(scratch)
        if not reports:
            log.info("running %s on %s, which takes minutes", tool, trigger.name)
        match tool, [Path(report) for report in reports]:
            case "yosys", []:
                hardware = run_yosys(rtl, top, trigger.record.target.part, built, work, timing)
            case "vitis", []:
                hardware = run_vitis(trigger.folder / "hls", top, built, work)
            case "vivado", []:
                hardware = run_vivado(rtl, built, work)
            case "vitis", [report]:
                hardware = read_hls_report(report, built.clock_ns)
            case "vivado", given:
                hardware = read_vivado_reports(given, built)
            case _:
                raise InputError("the tool is yosys; or vitis, with at most one report; or vivado, with any.")
        for file in (*work.glob("*.log"), *work.glob("*.rpt"), *work.glob("*.xml")):
            rewrite(trigger.folder / "hardware" / tool / file.name, file.read_bytes())
    trigger.save_hardware(hardware)
    # A compiled model's report is in its own folder, and a build's is above its triggers.
    for folder in (trigger.folder, trigger.folder.resolve().parent):
        add_hardware(folder, trigger.name, trigger.program.hash, hardware)
    return hardware
