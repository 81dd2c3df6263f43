"""Writes report.json and report.html."""

import json
from collections.abc import Sequence
from pathlib import Path

from qtrigger.core.outputs import locked, rewrite, written_by_us
from qtrigger.report import plots, tables
from qtrigger.report.page import Plot, render_page
from qtrigger.report.robustness import robustness_plots
from qtrigger.report.tables import Report, Table
from qtrigger.toolchain.hardware import Hardware

REPORT_VERSION = 1
REPORT_FILES = ("report.json", "report.html")


def write_report(folder: Path, report: Report) -> Report:
    """Gives the report as it reads back."""
    text = json.dumps(report, allow_nan=False)
    report = json.loads(text)
    resources: list[Table | Plot] = [tables.operation_table(report)]
    for name, model in report["models"].items():
        *_, newest = model["hardware"].values()
        *_, layered = (used for used in model["hardware"].values() if used["layers"])
        resources += [tables.share_table(name, newest), tables.layer_table(name, layered)]
    lead, sections = f"{', '.join(report['models'])} for {report['part']}", {}
    if "background" in report:
        lead, sections = f"{lead}, from seed {report['seed']}{tables.synthetic_label(report)}", _plots(report)
    page = render_page(
        "qtrigger report", f"{lead}.", {"Summary": tables.summary_tables(report), **sections, "Resources": resources}
    )
    rewrite(folder / "report.html", page)
    rewrite(folder / "report.json", text.encode())
    return report


def _plots(report: Report) -> dict[str, Sequence[Table | Plot]]:
    """A build has these, and a compiled model does not."""
    models = report["models"].values()
    return {
        "Detection": [plots.distribution_plot(report), *([plots.roc_plot(report)] if report["signals"] else [])],
        "Blind spots": [plots.blind_spot_plot(report)] if all(model["blind_spots"] for model in models) else [],
        "Robustness": _robustness_plots(report) if report["robustness"] else [],
        "Training": [
            *([plots.loss_plot(report)] if any(any(model["losses"].values()) for model in models) else []),
            *([plots.search_plot(report)] if report["search"] else []),
        ],
    }


def _robustness_plots(report: Report) -> list[Plot]:
    """Several re-uploading circuits are compared among themselves, and the last of them with the other models."""
    depths = [name for name, model in report["models"].items() if model["kind"] == "reuploading"]
    groups = {", by model": [name for name in report["models"] if name not in depths[:-1]]}
    groups |= {", by depth": depths} if len(depths) > 1 else {}
    return [
        plot
        for title, names in groups.items()
        for plot in robustness_plots(report["robustness"], names, title).values()
    ]


def add_hardware(folder: Path, name: str, program_hash: str, hardware: Hardware) -> None:
    """Sets a tool's figures beside the build's, if the folder holds the report of that very Program."""
    with locked(folder, wait=True):
        if not (folder / "report.json").is_file() or not written_by_us(folder) >= set(REPORT_FILES):
            return
        report = json.loads((folder / "report.json").read_bytes())
        if report.get("models", {}).get(name, {}).get("program_hash") == program_hash:
            report["models"][name]["hardware"][hardware.source] = hardware.as_json()
            write_report(folder, report)
