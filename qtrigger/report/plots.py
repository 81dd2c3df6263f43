"""The plots of a build's report, drawn from report.json alone."""

from typing import Any

import numpy as np

from qtrigger.report.page import Plot, add_legend, panels, plain
from qtrigger.report.tables import Report, synthetic_label

STYLES = {"fixed": {"linestyle": "-"}, "float": {"linestyle": ":"}}
_SCAN_AXES = {
    "added": ("One {} added", "its pT (GeV)"),
    "raised": ("Leading {} raised", "its pT (GeV)"),
    "crowded": ("More {}s of 50 GeV", "objects added"),
    "moved": ("One feature moved to its {}", "share of the way"),
}


def distribution_plot(report: Report) -> Plot:
    figure, axes = panels(len(report["models"]))
    for panel, (name, model) in zip(axes, report["models"].items(), strict=True):
        for arithmetic, shares in model["distributions"].items():
            samples = [("background", shares["background"], "black")]
            samples += [(signal, each, f"C{number}") for number, (signal, each) in enumerate(shares["signals"].items())]
            for sample, values, colour in samples:
                panel.stairs(
                    values,
                    shares["edges"],
                    color=colour,
                    label=plain(sample) * (arithmetic == "fixed"),
                    **STYLES[arithmetic],
                )
        panel.axvline(model["threshold"]["threshold_value"], color="grey", linestyle="--", label="threshold")
        panel.set(
            title=name,
            xscale="log" if shares["edges"][0] > 0 else "linear",
            yscale="log",
            xlabel="score",
            ylabel="share of events",
        )
    add_legend(figure)
    return Plot.of(
        f"Score distributions{synthetic_label(report)}",
        figure,
        "Solid: fixed point. Dotted: float. The outer bins hold all that lies beyond them.",
    )


def roc_plot(report: Report) -> Plot:
    # One signal gets a second panel, with linear axes.
    views = [(signal, "log") for signal in report["signals"]]
    views += [(views[0][0], "linear")] * (len(views) == 1)
    figure, axes = panels(len(views), columns=2 + (len(views) == 3))
    for panel, (signal, scale) in zip(axes, views, strict=True):
        for number, (name, model) in enumerate(report["models"].items()):
            for arithmetic, style in STYLES.items():
                panel.plot(
                    *model[arithmetic]["signals"][signal]["roc"],
                    color=f"C{number}",
                    label=name * (arithmetic == "fixed"),
                    **style,
                )
        for marker, (name, baseline) in zip(
            "x+.1"[-len(report["baselines"]) :], report["baselines"].items(), strict=True
        ):
            panel.plot(*baseline["fixed"]["signals"][signal]["roc"], marker, color="grey", markersize=4, label=name)
        panel.axvline(report["efficiency"], color="grey", linestyle="--", label="target")
        panel.set(
            title=plain(signal),
            xscale=scale,
            xlabel="background efficiency",
            ylabel="signal efficiency",
        )
        if scale == "log":
            panel.set_yscale("log", nonpositive="mask")
            panel.set_ylim(top=1.5)
    add_legend(figure)
    return Plot.of(
        f"ROC curves{synthetic_label(report)}", figure, "Solid: fixed point. Dotted: float. Grey: the baselines."
    )


def blind_spot_plot(report: Report) -> Plot:
    scans = {name: model["blind_spots"]["scans"] for name, model in report["models"].items()}
    first = next(iter(scans.values()))
    order = sorted(range(len(first)), key=lambda index: list(_SCAN_AXES).index(first[index]["kind"]))
    figure, axes = panels(len(order), columns=4)
    for panel, index in zip(axes, order, strict=True):
        scan = first[index]
        for name, each in scans.items():
            panel.plot(scan["points"], each[index]["fires"], label=name)
        title, axis = _SCAN_AXES[scan["kind"]]
        title = "MET replaced" if scan["subject"] == "met" else title.format(scan["subject"])
        panel.set(
            title=title,
            xlabel=axis,
            ylabel="share that fires",
            ylim=(-0.03, 1.03),
            xscale="log" if "pT" in axis else "linear",
        )
    add_legend(figure)
    return Plot.of(
        f"Blind-spot scan, on the emulator{synthetic_label(report)}",
        figure,
        "Each pT scan ends at the saturated code. A curve that falls again is a blind spot.",
    )


def loss_plot(report: Report) -> Plot:
    curves: dict[str, Any] = {}
    for name, model in report["models"].items():
        curves |= {part if part == "embedding" else name: losses for part, losses in model["losses"].items() if losses}
    figure, axes = panels(len(curves))
    for panel, (name, losses) in zip(axes, curves.items(), strict=True):
        panel.plot(np.linspace(0, 1, len(losses)), losses)
        panel.set(
            title=name,
            xlabel="share of the training",
            ylabel="loss",
            yscale="log" if max(losses, default=0) > 10 * min(losses, default=0) > 0 else "linear",
        )
    return Plot.of(
        f"Training{synthetic_label(report)}",
        figure,
        "A network's loss rises as it is pruned, and again where it is quantised.",
    )


def search_plot(report: Report) -> Plot:
    figure, axes = panels(2)
    for panel, key, axis in zip(
        axes, ("lut", "latency_ns"), ("LUTs (estimate)", "latency in ns (estimate)"), strict=True
    ):
        for name in report["models"]:
            points = [design["models"][name] for design in report["search"]]
            panel.plot([point[key] for point in points], [point["loss"] for point in points], "o-", label=name)
            panel.plot(
                points[-1][key], points[-1]["loss"], "o", markersize=13, fillstyle="none", color="black", label="chosen"
            )
        panel.set(xlabel=axis, ylabel="loss")
    add_legend(figure)
    note = (
        "Each point is a trained design. Loss is the rms change, from the first design, "
        "in the log of the background efficiency at which an event fires."
    )
    return Plot.of(f"The search for a design within budget{synthetic_label(report)}", figure, note)
