"""The table and the plots of a calibration."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qtrigger.calibration.rates import rate_text
from qtrigger.report.tables import Report, Table, passing

if TYPE_CHECKING:
    from qtrigger.report.page import Plot

FILES = ("calibration.json", "calibration.html", "calibration-threshold.png", "calibration-pileup.png")


def caveats(results: Report) -> str:
    """What a reader of a rate must know about the events behind it."""
    marks = ["synthetic events"] * results["synthetic"] + ["offline objects"] * results["offline_objects"]
    marks += [f"weighted by {results.get('weights')}"] * bool(results.get("weights"))
    return f" ({', '.join(marks)})" * bool(marks)


def calibration_table(results: Report) -> Table:
    points, rated = results["working_points"], results["input_rate_hz"] is not None
    rows = [
        [
            point["name"] + " (EXTRAPOLATED)" * point["extrapolated"],
            str(point["threshold"]),
            f"{point['threshold_value']:.6g}"
            + (" [{:.4g}, {:.4g}]".format(*point["threshold_interval"]) if point["extrapolated"] else ""),
            f"{point['passed']:,}",
            passing(point),
            *(["{} [{}, {}]".format(*map(rate_text, (point["rate_hz"], *point["rate_interval_hz"])))] if rated else []),
        ]
        for point in points
    ]
    pure = "Pure e" if results["pure"] else "E"
    header = ["Working point", "Threshold", "Score", "Passed", f"{pure}fficiency", *["Rate"] * rated]
    note = "An event passes at or above the threshold. Intervals are 95%."
    if any(point["extrapolated"] for point in points):
        note += (
            " Extrapolated figures come from a generalised Pareto fit, and hold only if the tail goes on as it began."
        )
    return Table(f"Thresholds on {results['events']:,} events{caveats(results)}", header, rows, note)


def write_calibration(folder: Path, results: Report) -> None:
    from qtrigger.report.study_files import write_study

    plots = {"threshold": _threshold_plot(results)} | ({"pileup": _pileup_plot(results)} if results["pileup"] else {})
    lead = f"{results['events']:,} background events{caveats(results)}."
    write_study(folder, "calibration", lead, results, [calibration_table(results)], plots)


def _scale(results: Report) -> tuple[float, str]:
    return results["input_rate_hz"] or 1.0, "pure " * results["pure"] + (
        "rate (Hz)" if results["input_rate_hz"] else "efficiency"
    )


def draw_points(panel: Any, places: Any, points: list[Report], scale: float, **style: Any) -> None:
    values = np.array([[point["efficiency"], *point["interval"]] for point in points]).reshape(-1, 3).T * scale
    panel.errorbar(places, values[0], np.abs(values[1:] - values[0]), **{"fmt": "o", "markersize": 4} | style)


def _threshold_plot(results: Report) -> "Plot":
    from qtrigger.report.page import Plot, add_legend, panels, plain

    figure, (panel,) = panels(1)
    figure.set_size_inches(7, 4.5)
    (scale, label), curve = _scale(results), results["curve"]
    values = [point["threshold_value"] for point in curve]
    panel.plot(values, [point["efficiency"] * scale for point in curve], color="black", linewidth=1)
    panel.fill_between(values, *np.transpose([point["interval"] for point in curve]) * scale, color="grey", alpha=0.3)
    for point in results["working_points"]:
        name, style = plain(point["name"]) + " (extrapolated)" * point["extrapolated"], "os"[point["extrapolated"]]
        draw_points(panel, [point["threshold_value"]], [point], scale, fmt=style, label=name)
    panel.set(xlabel="threshold, in the score's units", ylabel=label, yscale="log")
    add_legend(figure)
    return Plot.of(f"Against threshold{caveats(results)}", figure, "The band is the 95% interval.")


def _pileup_plot(results: Report) -> "Plot":
    from qtrigger.report.page import Plot, panels, plain

    figure, axes = panels(len(results["pileup"]))
    (scale, label), fits = _scale(results), []
    for panel, (name, found) in zip(axes, results["pileup"].items(), strict=True):
        places = [point["pileup"] for point in found["points"]]
        draw_points(panel, places, found["points"], scale, color="black")
        if fit := found["fit"]:
            pileup, errors = np.linspace(0, 1.1 * max(places)), np.sqrt(np.diag(fit["covariance"])) * scale
            panel.plot(pileup, scale * (fit["a"] * pileup + fit["b"] * pileup**2))
            fits.append(
                f"{name}: a = {scale * fit['a']:.3g} ± {errors[0]:.2g}, b = {scale * fit['b']:.3g} ± {errors[1]:.2g}."
            )
        panel.set(title=plain(name), xlabel="pile-up μ", ylabel=label)
    return Plot.of(f"Against pile-up{caveats(results)}", figure, " ".join(["The line is a μ + b μ².", *fits]))
