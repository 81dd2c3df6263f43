"""The tables and plots of the robustness study."""

from collections.abc import Sequence
from typing import Any

from qtrigger.report.drawing import finished, panels, plain
from qtrigger.report.parts import Plot, Table, percent
from qtrigger.report.study_files import STYLES, Report, caveats, draw_band

PLOTS = ("deviation", "auc", "smearing", "scale", "dead-region")


def robustness_tables(results: Report) -> list[Table]:
    unit = " of pT" if results["relative"] else " GeV" * results["objects"]
    conditions = [
        ("unchanged", "scale", results["scale"]["points"].index(1.0)),
        (f"smeared by {results['smearing']['points'][-1]:g}{unit}", "smearing", -1),
        *((f"pT x {factor}", "scale", results["scale"]["points"].index(factor)) for factor in (0.95, 1.05)),
    ]
    if "dead_region" in results:
        conditions.append(("0.8 rad dead", "dead_region", results["dead_region"]["points"].index(0.8)))
    rows = []
    for name in results["scale"]["triggers"]:
        for number, (condition, scan, at) in enumerate(conditions):
            found = results[scan]["triggers"][name]["fixed"]
            rate = found["background"]["efficiency"]
            cells = [
                f"{each['auc']['mean'][at]:.3f} / {percent(each['efficiency']['mean'][at])}"
                for each in found["signals"].values()
            ]
            rows.append(
                [
                    name * (number == 0),
                    condition,
                    f"{rate['mean'][at]:.2e} [{rate['interval'][at][0]:.1e}, {rate['interval'][at][1]:.1e}]",
                    *cells,
                ]
            )
    note = "On the emulator. Signals show AUC / efficiency. Intervals are 95%, for the size of the sample."
    return [
        Table(
            f"At the frozen threshold{caveats(results)}",
            ["Trigger", "Condition", "Background efficiency", *results["signals"]],
            rows,
            note,
        )
    ]


def robustness_plots(results: Report, triggers: Sequence[str] = (), subtitle: str = "") -> dict[str, Plot]:
    """Of the scans that were run; if some `triggers` are named, of those only. `subtitle` follows each title."""
    unit = "GeV" if results["objects"] else "the feature's units"
    strength = "smearing, as a share of pT" if results["relative"] else f"smearing ({unit})"
    dead = f"dead width in phi (rad), for eta {results['dead_eta'][0]:g} to {results['dead_eta'][1]:g}"
    frozen = "Efficiency at the frozen threshold"
    plots = {
        "deviation": ("smearing", "delta_squared", "Mean squared change of the score", strength),
        "smearing": ("smearing", "efficiency", f"{frozen}, under smearing", strength),
        "scale": ("scale", "efficiency", f"{frozen}, under a pT scale shift", "pT scale"),
        "dead-region": ("dead_region", "efficiency", f"{frozen}, with a dead region", dead),
        "auc": ("smearing", "auc", "AUC under smearing", strength),
    }
    return {
        name: _plot(results, triggers or list(results[scan]["triggers"]), scan, quantity, title + subtitle, axis)
        for name, (scan, quantity, title, axis) in plots.items()
        if scan in results and (quantity != "auc" or results["signals"])
    }


def _plot(results: Report, triggers: Sequence[str], scan: str, quantity: str, title: str, axis: str) -> Plot:
    samples: list[Any] = ([] if quantity == "auc" else [None]) + results["signals"]
    figure, axes = panels(len(samples), columns=2 if len(samples) == 4 else 3)
    for panel, sample in zip(axes, samples, strict=True):
        for number, name in enumerate(triggers):
            for engine, found in results[scan]["triggers"][name].items():
                values = (found["background"] if sample is None else found["signals"][sample])[quantity]
                draw_band(
                    panel,
                    results[scan]["points"],
                    values,
                    f"C{number}",
                    plain(name) * (engine == "fixed"),
                    **STYLES[engine],
                )
        panel.set(
            title="background" if sample is None else plain(sample),
            xlabel=axis,
            xscale="log" if scan == "smearing" else "linear",
        )
        panel.set_ylabel({"delta_squared": r"$\Delta^2$", "auc": "AUC"}.get(quantity, quantity))
        if quantity == "delta_squared" and panel.dataLim.ymax > 0:
            panel.set_yscale("log", nonpositive="mask")
    note = (
        "Solid: emulator. Dotted: float."
        + f" Bands are the deviation over {results['realisations']} realisations." * (scan == "smearing")
    )
    if quantity == "delta_squared":
        note += " Each model's score has its own scale, so compare models by their efficiencies, not by this."
    return finished(figure, title + caveats(results), note)
