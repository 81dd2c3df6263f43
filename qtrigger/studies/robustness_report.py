"""The tables and plots of the robustness study."""

from typing import Any

from qtrigger.report.page import Plot, add_legend, panels, plain
from qtrigger.report.plots import STYLES
from qtrigger.report.tables import Report, Table, percent
from qtrigger.studies.results import draw_band

PLOTS = ("deviation", "auc", "smearing", "scale", "dead-region")


def _label(results: Report) -> str:
    return " (synthetic events)" * results["synthetic"]


def robustness_tables(results: Report) -> list[Table]:
    unit = " of pT" if results["relative"] else " GeV"
    conditions = [
        ("unchanged", "scale", results["scale"]["points"].index(1.0)),
        (f"smeared by {results['smearing']['points'][-1]:g}{unit}", "smearing", -1),
        *((f"pT x {factor}", "scale", results["scale"]["points"].index(factor)) for factor in (0.95, 1.05)),
        ("0.8 rad dead", "dead_region", results["dead_region"]["points"].index(0.8)),
    ]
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
    note = (
        "On the emulator. Signals show AUC / efficiency. Intervals are 95% Clopper-Pearson, for the size of the sample."
    )
    return [
        Table(
            f"At the frozen threshold{_label(results)}",
            ["Trigger", "Condition", "Background efficiency", *results["signals"]],
            rows,
            note,
        )
    ]


def robustness_plots(results: Report) -> dict[str, Plot]:
    strength = "smearing, as a share of pT" if results["relative"] else "smearing (GeV)"
    dead = f"dead width in phi (rad), for eta {results['dead_eta'][0]:g} to {results['dead_eta'][1]:g}"
    plots = {
        "deviation": _plot(results, "smearing", "delta_squared", "Mean squared change of the score", strength),
        "smearing": _plot(
            results, "smearing", "efficiency", "Efficiency at the frozen threshold, under smearing", strength
        ),
        "scale": _plot(
            results, "scale", "efficiency", "Efficiency at the frozen threshold, under a pT scale shift", "pT scale"
        ),
        "dead-region": _plot(
            results, "dead_region", "efficiency", "Efficiency at the frozen threshold, with a dead region", dead
        ),
    }
    return plots | (
        {"auc": _plot(results, "smearing", "auc", "AUC under smearing", strength)} if results["signals"] else {}
    )


def _plot(results: Report, scan: str, quantity: str, title: str, axis: str) -> Plot:
    samples: list[Any] = ([] if quantity == "auc" else [None]) + results["signals"]
    figure, axes = panels(len(samples), columns=2 if len(samples) == 4 else 3)
    for panel, sample in zip(axes, samples, strict=True):
        for number, (name, engines) in enumerate(results[scan]["triggers"].items()):
            for engine, found in engines.items():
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
    add_legend(figure)
    note = (
        "Solid: emulator. Dotted: float."
        + f" Bands are the deviation over {results['realisations']} realisations." * (scan == "smearing")
    )
    if quantity == "delta_squared":
        note += " Each model's score has its own scale, so compare models by their efficiencies, not by this."
    return Plot.of(title + _label(results), figure, note)
