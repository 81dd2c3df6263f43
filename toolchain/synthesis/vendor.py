"""Runs AMD's tools on a copy of a trigger's firmware."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from qtrigger.core.errors import InputError
from qtrigger.firmware_templates import FOLDER
from qtrigger.toolchain.hardware import Hardware
from qtrigger.toolchain.synthesis.reports import UNNAMED_PROGRAM, SynthesisedDesign
from qtrigger.toolchain.synthesis.vitis_reports import read_hls_report
from qtrigger.toolchain.synthesis.vivado_reports import read_vivado_reports
from qtrigger.toolchain.tools import require_tool, run_tool, tool_error

_REMEDY = "Load AMD's settings64.sh, or run it elsewhere and pass its reports with --report."


def run_vitis(hls: Path, design: SynthesisedDesign, work: Path) -> Hardware:
    top = design.top
    if (older := shutil.which("vitis_hls")) and not shutil.which("vitis-run"):
        command = [older, "-f", "build_prj.tcl"]
    else:
        vitis = require_tool("vitis-run", "synthesis with Vitis HLS", _REMEDY)
        command = [vitis, "--tcl", "build_prj.tcl", "--mode", "hls"]
    # The results of a run by hand stay behind, so that they cannot pass for this one's.
    shutil.copytree(hls, work / "project", ignore=shutil.ignore_patterns(f"{top}_prj"))
    shutil.copyfile(FOLDER / "hls" / "build_opt.tcl", work / "project" / "build_opt.tcl")
    names = [f"{top}_prj/*/syn/report/{prefix}csynth.{kind}" for kind in ("xml", "rpt") for prefix in (f"{top}_", "")]
    return _run("Vitis HLS", command, work, names, 1, lambda reports: read_hls_report(reports[0], design))


def run_vivado(rtl: Path, design: SynthesisedDesign, work: Path) -> Hardware:
    command = [require_tool("vivado", "synthesis with Vivado", _REMEDY), "-mode", "batch", "-source", "vivado.tcl"]
    shutil.copytree(rtl, work / "project", ignore=shutil.ignore_patterns("reports"))
    names = ["reports/utilisation.rpt", "reports/timing.rpt"]
    return _run("Vivado", command, work, names, 2, lambda reports: read_vivado_reports(reports, design))


def _run(
    tool: str, command: Sequence[str], work: Path, names: list[str], least: int, read: Callable[[list[Path]], Hardware]
) -> Hardware:
    """Runs the tool, and leaves its log and its reports in `work`."""
    log = run_tool(command, work / "project", f"synthesis with {tool}")
    (work / "tool.log").write_text(log)
    reports = [Path(shutil.copy(report, work)) for name in names for report in (work / "project").glob(name)]
    if len(reports) < least:
        raise tool_error(f"{tool} did not write its reports", log)
    try:
        found = read(reports)
    except InputError as error:
        raise tool_error(str(error).removeprefix(f"{work}/").rstrip("."), log) from None
    # We ran it on the trigger's own files, so the report need not name their Program.
    return replace(found, not_checked=[each for each in found.not_checked if each != UNNAMED_PROGRAM])
