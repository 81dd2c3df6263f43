"""Reads the reports of Vitis HLS, Vivado HLS and Vivado. A figure that is not there is an error, never a zero."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from qtrigger.core.errors import InputError
from qtrigger.toolchain.hardware import Hardware, Resources


@contextmanager
def _parsing(path: Path, kind: str) -> Iterator[str]:
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    try:
        yield path.read_text(errors="replace")
    except (LookupError, ValueError, ElementTree.ParseError) as error:
        raise InputError(f"{path}: is not a whole {kind} report ({error}).") from None


def _find(pattern: str, text: str, what: str) -> str:
    found = re.search(pattern, text, re.MULTILINE | re.DOTALL)
    if not found:
        raise ValueError(f"it gives no {what}")
    return found[1]


def _row(text: str, section: str, start: str) -> list[str]:
    """The cells of the first row after the section's title whose first cell matches `start`."""
    line = _find(rf"{section}.*?^ *\|( *{start}[^\n]*)\| *$", text, section.replace("\\", "").lower())
    return [cell.strip() for cell in line.split("|")]


def _count(cell: str) -> int:
    """A dash is how these tables write none."""
    return 0 if cell == "-" else int(cell.split("(")[0])


def read_hls_report(path: Path, clock_ns: float) -> Hardware:
    """csynth.xml, a function's csynth.rpt or the summary csynth.rpt. The last names no clock, so `clock_ns` serves."""
    with _parsing(path, "HLS synthesis") as text:
        if text.lstrip().startswith("<"):
            figures = {
                element.tag: element.text or "" for element in reversed(list(ElementTree.fromstring(text).iter()))
            }
            clock_ns, stage_ns = float(figures["TargetClockPeriod"]), float(figures["EstimatedClockPeriod"])
            cycles, interval, version = figures["Worst-caseLatency"], figures["Interval-max"], figures["Version"]
        else:
            version = _find(r"\* Version: +(\S+)", text, "version")
            if "Synthesis Summary Report" in text:
                _, _, slack, cycles, latency, _, interval, _, _, *cells = _row(
                    text, "Performance & Resource Estimates", r"\+"
                )
                figures = dict(zip(("BRAM_18K", "DSP", "FF", "LUT"), cells, strict=False))
                clock_ns = round(float(latency) / int(cycles), 3) if int(cycles) else clock_ns
                stage_ns = clock_ns - float(slack)
            else:
                clock_ns, stage_ns = (float(cell.split()[0]) for cell in _row(text, r"\+ Timing", "ap_clk")[1:3])
                _, cycles, _, _, _, interval, *_ = _row(text, r"\+ Latency", r"[\d?]")
                names, cells = (_row(text, "Utilization Estimates", start) for start in ("Name", "Total"))
                figures = dict(zip(names, cells, strict=True))
        dsp = figures["DSP" if "DSP" in figures else "DSP48E"]
        used = Resources(*map(_count, (figures["LUT"], figures["FF"], dsp, figures["BRAM_18K"])))
        timing = {
            "clock_ns": clock_ns,
            "latency_cycles": int(cycles),
            "initiation_interval": int(interval),
            "slowest_stage_ns": stage_ns,
        }
        return Hardware.of(
            used, source="vitis", describes="hls", latency_source="vitis", tool=f"HLS {version}", **timing
        )


def read_vivado_reports(paths: Sequence[Path], built: Hardware) -> Hardware:
    """A utilisation report and perhaps a timing summary, in any order. `built` gives the latency in cycles."""
    found, counted = replace(built, source="vivado", slowest_stage_ns=None, layers={}), False
    for path in paths:
        with _parsing(path, "Vivado utilisation or timing") as text:
            if "Design Timing Summary" in text:
                slack = float(_find(r"\| Design Timing Summary.*?WNS\(ns\)[^\n]*\n[ -]+\n +(\S+)", text, "slack"))
                period = float(_find(r"\| Clock Summary.*?\} +([\d.]+)", text, "clock"))
                found = replace(found, clock_ns=period, slowest_stage_ns=round(period - slack, 3))
                continue
            rows = {
                "lut": "(?:CLB|Slice) LUTs",
                "ff": "(?:CLB|Slice) Registers",
                "dsp": "DSPs",
                "bram": "Block RAM Tile",
            }
            lut, ff, dsp, tiles = (
                float(_find(rf"^\| {row}\*? +\| +([\d.]+) \|", text, f"{name} count")) for name, row in rows.items()
            )
            tool = _find(r"Tool Version : (Vivado \S+)", text, "version")
            found, counted = (
                replace(found, lut=int(lut), ff=int(ff), dsp=int(dsp), bram=round(2 * tiles), tool=tool),
                True,
            )
    if not counted:
        raise InputError(f"{', '.join(map(str, paths))}: none of these is a utilisation report.")
    return found
