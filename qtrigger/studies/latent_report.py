"""The latent study's tables and plots."""

from typing import Any

import numpy as np

from qtrigger.report.drawing import finished, panels, plain
from qtrigger.report.parts import Plot, Table
from qtrigger.report.study_files import Report
from qtrigger.studies.latent_figures import WORKING_POINTS

DISTANCE = "distance to mean"
PLOTS = ("roc", "roc-latent-size", "roc-training-size", "auc", "delta")
SCANS = {
    "latent_size": "latent size",
    "training_size": "training events",
    "layers": "layers",
    "entanglement": "entanglement",
    "rank": "rank",
}
_SHARED_SCANS = ("latent_size", "training_size")
_PAIRS = (("kernel", "rbf"), ("qkmeans", "kmeans"), ("qkmedians", "kmedians"))
_STYLES: dict[str, dict[str, str]] = {DISTANCE: {"color": "black", "linestyle": ":"}} | {
    name: {"color": f"C{number}", "linestyle": line}
    for number, pair in enumerate(_PAIRS)
    for name, line in zip(pair, ("-", "--"), strict=True)
}
_LEGEND = (
    "Rejection is 1 / the background's efficiency, at a signal efficiency of 0.6 or 0.8. Delta_QC is its ratio to the "
    "best classical one. Brackets are 95% intervals; ± is the deviation over the folds; > is a limit where none passed."
)


def latent_tables(results: Report, whole: bool = False) -> list[Table]:
    """The reference point for each signal, then the scans. Unless `whole`, they leave out all models but the first."""
    reference, label = results["reference"], _label(results)
    kinds = ["Rejection", "Delta_QC", *["Folds' mean rejection"] * whole]
    header = ["AUC", *(f"{what} at {key}" for what in kinds for key in WORKING_POINTS)]
    setting = f"latent size {reference['latent_size']}, {reference['training_size']:,} training events"
    setting += f", {reference['layers']} layers, {reference['entanglement']}" * ("kernel" in reference["models"])
    tables = [
        Table(
            f"{signal}: {setting}{label}",
            ["Model", *header],
            [[name, *_cells(model[signal])[: len(header)]] for name, model in reference["models"].items()],
            f"Tested on {reference['background_events']:,} background and {count:,} signal events.",
        )
        for signal, count in reference["signal_events"].items()
    ]
    for key, points in results["scans"].items():
        names = list(reference["models"]) if key in _SHARED_SCANS else ["kernel"]
        rows = [
            [signal, name, _shown(point[key]), *_cells(point["models"][name][signal])[: len(header)]]
            for signal in results["signals"]
            for name in names[: None if whole else 1]
            for point in points
        ]
        tables.append(Table(f"By {SCANS[key]}{label}", ["Signal", "Model", SCANS[key].capitalize(), *header], rows))
    shots = [f"The QK models' circuits take {results['shots']:,} shots."] if results["shots"] else []
    last = tables.pop()
    notes = " ".join([last.note, _LEGEND, *shots, *results["notes"]]).strip()
    return [*tables, Table(last.title, last.header, last.rows, notes)]


def _label(results: Report) -> str:
    return " (synthetic events)" * results["synthetic"]


def _shown(value: int | str | None) -> str:
    return value if isinstance(value, str) else f"{value:,}" if value else "full"


def _cells(figures: Report) -> list[str]:
    deltas = map(_bounded, figures["delta_qc"].values()) if "delta_qc" in figures else ("", "")
    area = f"{figures['auc']['value']:.4f} ± {figures['auc']['deviation']:.4f}"
    folds = [
        f"{_rounded(each['mean'])} ± {_rounded(each['deviation'])}" if each["mean"] else "a fold passes none"
        for each in figures["rejection"].values()
    ]
    return [area, *map(_bounded, figures["rejection"].values()), *deltas, *folds]


def _rounded(number: float | None) -> str:
    return "∞" if number is None else f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def _bounded(figure: Report) -> str:
    low, high, value = map(_rounded, (*figure["interval"], figure["value"]))
    if figure["value"] is not None:
        return f"{value} [{low}, {high}]"
    return f"> {low}" if figure["interval"][0] else "unknown"


def latent_plots(results: Report) -> dict[str, Plot]:
    plots = {"roc": _roc_plot(results)}
    plots |= {
        f"roc-{key.replace('_', '-')}": _scanned_roc_plot(results, key)
        for key in results["scans"]
        if key in _SHARED_SCANS
    }
    if results["scans"]:
        plots["auc"] = _scan_plot(results, "AUC", _draw_areas, "Bars are the deviation over the folds.")
    if results["scans"] and "kernel" in results["reference"]["models"]:
        note = "Bars are 95% intervals. A triangle marks the lower limit of one that has no upper limit."
        plots["delta"] = _scan_plot(results, "the kernel's Delta_QC", _draw_deltas, note)
    return plots


def _draw_roc(panel: Any, results: Report, point: Report, figures: Report, label: str, **style: str) -> None:
    mean, deviation = (np.array(figures["roc"][key]) for key in ("mean", "deviation"))
    seen, least = mean > 0, 1 / point["background_events"]
    across, mean, deviation = np.array(results["roc_signal_efficiencies"])[seen], mean[seen], deviation[seen]
    panel.plot(across, 1 / mean, label=label, **style)
    edges = (1 / np.clip(mean + sign * deviation, least, 1) for sign in (1, -1))
    panel.fill_between(across, *edges, color=style["color"], alpha=0.13, linewidth=0)
    panel.set(xlabel="signal efficiency", ylabel="background rejection", yscale="log", xlim=(0, 1))


def _roc_note(results: Report) -> str:
    return " ".join(
        ["Bands are the deviation over the folds. A curve ends where no background passes.", *results["notes"]]
    )


def _roc_plot(results: Report) -> Plot:
    reference = results["reference"]
    figure, axes = panels(len(results["signals"]))
    for panel, signal in zip(axes, results["signals"], strict=True):
        for name, model in reference["models"].items():
            _draw_roc(panel, results, reference, model[signal], name, **_STYLES[name])
        panel.set_title(plain(signal))
    return finished(figure, f"ROC curves{_label(results)}", _roc_note(results))


def _scanned_roc_plot(results: Report, key: str) -> Plot:
    pairs = [kept for pair in _PAIRS if (kept := [name for name in pair if name in results["reference"]["models"]])]
    cases = [(signal, pair) for signal in results["signals"] for pair in pairs]
    figure, axes = panels(len(cases), len(pairs))
    for panel, (signal, pair) in zip(axes, cases, strict=True):
        for number, point in enumerate(results["scans"][key]):
            for name in pair:
                line = _STYLES[name]["linestyle"]
                label = f"{_shown(point[key])}, {'quantum' if line == '-' else 'classical'}"
                _draw_roc(
                    panel, results, point, point["models"][name][signal], label, color=f"C{number}", linestyle=line
                )
        panel.set_title(f"{plain(signal)}: {' and '.join(pair)}", fontsize=10)
    return finished(figure, f"ROC curves by {SCANS[key]}{_label(results)}", _roc_note(results))


def _scan_plot(results: Report, what: str, draw: Any, note: str) -> Plot:
    cases = [(key, signal) for key in results["scans"] for signal in results["signals"]]
    figure, axes = panels(len(cases), min(len(results["signals"]), 4) if len(results["signals"]) > 1 else 3)
    for panel, (key, signal) in zip(axes, cases, strict=True):
        points = results["scans"][key]
        draw(panel, {name: [point["models"][name][signal] for point in points] for name in points[0]["models"]})
        panel.set_xticks(range(len(points)), [_shown(point[key]) for point in points])
        panel.set(title=plain(signal), xlabel=SCANS[key], ylabel=what, xlim=(-0.4, len(points) - 0.6))
    return finished(figure, f"Scans of {what}{_label(results)}", note)


def _draw_areas(panel: Any, models: dict[str, list[Report]]) -> None:
    for name, points in models.items():
        values, deviations = ([point["auc"][key] for point in points] for key in ("value", "deviation"))
        panel.errorbar(range(len(points)), values, deviations, marker=".", label=name, **_STYLES[name])


def _draw_deltas(panel: Any, models: dict[str, list[Report]]) -> None:
    panel.axhline(1, color="grey", linewidth=1)
    for number, key in enumerate(models["kernel"][0]["delta_qc"]):
        deltas = [point["delta_qc"][key] for point in models["kernel"]]
        value, low, high = np.array([[each["value"], *each["interval"]] for each in deltas], float).T
        across, colour = np.arange(len(deltas)) + 0.2 * number - 0.1, f"C{number}"
        panel.plot(across, np.where(value > 0, value, np.nan), "o", color=colour, label=f"signal efficiency {key}")
        panel.plot(across, np.where(np.isnan(high) & (low > 0), low, np.nan), "^", color=colour)
        panel.vlines(
            across, np.where(low > 0, low, np.fmin(high, 1) / 10), np.where(np.isnan(high), value, high), colour
        )
    panel.set_yscale("log")
