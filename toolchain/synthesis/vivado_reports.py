"""Reads Vivado's utilisation report and timing summary."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from qtrigger.core.errors import InputError
from qtrigger.toolchain.hardware import Hardware
from qtrigger.toolchain.parts import Resources
from qtrigger.toolchain.synthesis.reports import SynthesisedDesign, find, number, parsing
from qtrigger.toolchain.synthesis.tables import boxed_tables, spaced_row

_KIND = "Vivado utilisation or timing"
_TIMING = "| Design Timing Summary"
_UNTIMED = "the clock, since no timing summary was given"
_SITES = {
    "LUT": r"(CLB|Slice) LUTs\*?",
    "register": r"(CLB |Slice )?Registers",
    "DSP": r"DSPs|DSP Slices",
    "block RAM": r"Block RAM Tile",
}


def read_vivado_reports(paths: Sequence[Path], design: SynthesisedDesign) -> Hardware:
    """A utilisation report and perhaps a timing summary, in any order. The latency in cycles is the build's."""
    counted, timed = [], []
    for path in paths:
        with parsing(path, _KIND) as text:
            if _TIMING in text:
                timed.append(_timing(path, text, design))
            else:
                counted.append(_utilisation(path, text, design))
    if len(counted) != 1 or len(timed) > 1:
        raise InputError(
            f"{', '.join(map(str, paths))}: these are {len(counted)} utilisation reports and {len(timed)} timing "
            "summaries. Give the utilisation report of one run, with or without its timing summary."
        )
    clock_ns, stage_ns, left_open = timed[0] if timed else (counted[0].clock_ns, None, [_UNTIMED])
    not_checked = list(dict.fromkeys([*counted[0].not_checked, *left_open]))
    return replace(counted[0], clock_ns=clock_ns, slowest_stage_ns=stage_ns, not_checked=not_checked)


def _heading(text: str, key: str) -> str:
    return find(rf"^\| {key} +: +(\S+)", text, key.lower())


def _utilisation(path: Path, text: str, design: SynthesisedDesign) -> Hardware:
    rows = [row for table in boxed_tables(text) for row in table if "Site Type" in row and "Used" in row]

    def resources(column: str) -> Resources:
        counts = []
        for name, site in _SITES.items():
            row = next((row for row in rows if re.fullmatch(site, row["Site Type"])), None)
            if row is None:
                raise ValueError(f"it gives no {name} count")
            counts.append(number(row[column]))
        lut, ff, dsp, tiles = counts
        return Resources(int(lut), int(ff), int(dsp), round(2 * tiles))

    return replace(
        design.built,
        **vars(resources("Used")),
        source="vivado",
        layers={},
        tool=find(r"Tool Version +: (Vivado \S+)", text, "version"),
        part=design.part_with(resources("Available")),
        not_checked=design.require_same(path, text, _heading(text, "Design"), _heading(text, "Device"), None),
    )


def _timing(path: Path, text: str, design: SynthesisedDesign) -> tuple[float, float, list[str]]:
    """The clock, the slowest stage, and what is left open."""
    summary, clock = (spaced_row(text.partition(title)[2]) for title in (_TIMING, "| Clock Summary"))
    period, device, speed = number(clock["Period(ns)"]), _heading(text, "Device"), _heading(text, "Speed File")
    # Here the device is named without its speed grade.
    part = device if re.search(r"-\d\w*(-\w)?$", device) else device + speed
    not_checked = design.require_same(path, text, _heading(text, "Design"), part, period)
    if number(summary["WHS(ns)"]) < 0:
        not_checked.append("hold times, which fail here, but out of context depend on the design around the trigger")
    if re.search(r"^\| Design State +: (?!.*Route)", text, re.MULTILINE):
        not_checked.append("the clock after routing, since the timing summary is from before it")
    # A negative slack of the pulse width means that the clock is too fast for some cell itself.
    setup, pulse = number(summary["WNS(ns)"]), number(summary["WPWS(ns)"])
    return period, round(period - (min(setup, pulse) if pulse < 0 else setup), 3), not_checked
