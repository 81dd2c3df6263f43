"""What the latent study found."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from qtrigger.core.results import Result
from qtrigger.quantum.architectures import Entanglement
from qtrigger.report.drawing import finished, panels, plain
from qtrigger.report.parts import Plot, Report, Sections, Table, caveats
from qtrigger.studies.latent_figures import WORKING_POINTS, Ratio, Separation

DISTANCE = "distance to mean"
SCANS = {
    "latent_size": "latent size",
    "training_size": "training events",
    "layers": "layers",
    "entanglement": "entanglement",
    "rank": "rank",
}
# These change every model. The other scans change only the quantum kernel.
SHARED_SCANS = ("latent_size", "training_size")
_PAIRS = (("kernel", "rbf"), ("qkmeans", "kmeans"), ("qkmedians", "kmedians"))
_STYLES: dict[str, dict[str, str]] = {DISTANCE: {"color": "black", "linestyle": ":"}} | {
    name: {"color": f"C{number}", "linestyle": line}
    for number, pair in enumerate(_PAIRS)
    for name, line in zip(pair, ("-", "--"), strict=True)
}
_ROC_NOTE = "Bands are the deviation over the folds. A curve ends where no background passes."
_LEGEND = (
    "Rejection is 1 / the background's efficiency, at a signal efficiency of 0.6 or 0.8. Delta_QC is its ratio to the "
    "best classical one. Brackets are 95% intervals; ± is the deviation over the folds; > is a limit where none passed."
)


class ScanPoint(Result):
    """The settings that the study scans. Without a `rank`, the kernel's observable is whole."""

    latent_size: int
    training_size: int
    layers: int
    entanglement: Entanglement
    rank: int | None

    def shown(self, setting: str) -> str:
        value = getattr(self, setting)
        return value if isinstance(value, str) else f"{value:,}" if value else "full"


class MeasuredPoint(ScanPoint):
    """`models` has the figures by model, and then by signal."""

    background_events: int
    signal_events: dict[str, int]
    models: dict[str, dict[str, Separation]]


class LatentReport(Report):
    """Each of the `scans` changes one setting of the `reference` point."""

    stem = "latent"
    plot_names = "roc", "roc-latent-size", "roc-training-size", "auc", "delta"
    synthetic: bool
    folds: int
    shots: int | None
    signals: list[str]
    roc_signal_efficiencies: list[float]
    notes: list[str]
    reference: MeasuredPoint
    scans: dict[str, list[MeasuredPoint]]

    @property
    def label(self) -> str:
        return caveats(self.synthetic)

    def lead(self) -> str:
        return f"Each model is trained once, and tested in floating point in {self.folds} folds."

    def sections(self, plots: dict[str, Plot]) -> Sections:
        return super().sections(plots) | {"Figures": self.tables(whole=True)}

    def tables(self, whole: bool = False) -> list[Table]:
        """The reference point for each signal, then the scans. Unless `whole`, a scan shows only its first model."""
        reference = self.reference
        kinds = ["Rejection", "Delta_QC", "Folds' mean rejection"] if whole else ["Rejection", "Delta_QC"]
        header = ["AUC", *(f"{what} at {key}" for what in kinds for key in WORKING_POINTS)]
        setting = f"latent size {reference.latent_size}, {reference.training_size:,} training events"
        if "kernel" in reference.models:
            setting += f", {reference.layers} layers, {reference.entanglement}"
        tables = [
            Table(
                f"{signal}: {setting}{self.label}",
                ["Model", *header],
                [[name, *_cells(model[signal])[: len(header)]] for name, model in reference.models.items()],
                f"Tested on {reference.background_events:,} background and {count:,} signal events.",
            )
            for signal, count in reference.signal_events.items()
        ]
        for key, points in self.scans.items():
            names = list(reference.models) if key in SHARED_SCANS else ["kernel"]
            rows = [
                [signal, name, point.shown(key), *_cells(point.models[name][signal])[: len(header)]]
                for signal in self.signals
                for name in names[: None if whole else 1]
                for point in points
            ]
            tables.append(
                Table(f"By {SCANS[key]}{self.label}", ["Signal", "Model", SCANS[key].capitalize(), *header], rows)
            )
        shots = [f"The QK models' circuits take {self.shots:,} shots."] if self.shots else []
        note = " ".join([tables[-1].note, _LEGEND, *shots, *self.notes]).strip()
        return [*tables[:-1], replace(tables[-1], note=note)]

    def plots(self) -> dict[str, Plot]:
        plots = {"roc": self._roc_plot()}
        for key in filter(self.scans.get, SHARED_SCANS):
            plots[f"roc-{key.replace('_', '-')}"] = self._scanned_roc_plot(key)
        if self.scans:
            plots["auc"] = self._scan_plot("AUC", _draw_areas, "Bars are the deviation over the folds.")
        if self.scans and "kernel" in self.reference.models:
            note = "Bars are 95% intervals. A triangle marks the lower limit of one that has no upper limit."
            plots["delta"] = self._scan_plot("the kernel's Delta_QC", _draw_deltas, note)
        return plots

    def _draw_roc(self, panel: Any, point: MeasuredPoint, model: str, signal: str, **style: str) -> None:
        roc = point.models[model][signal].roc
        curve = np.array([self.roc_signal_efficiencies, roc.mean, roc.deviation])
        efficiencies, mean, deviation = curve[:, curve[1] > 0]
        panel.plot(efficiencies, 1 / mean, **style)
        edges = (1 / np.clip(mean + sign * deviation, 1 / point.background_events, 1) for sign in (1, -1))
        panel.fill_between(efficiencies, *edges, color=style["color"], alpha=0.13, linewidth=0)
        panel.set(xlabel="signal efficiency", ylabel="background rejection", yscale="log", xlim=(0, 1))

    def _roc_plot(self) -> Plot:
        figure, axes = panels(len(self.signals))
        for panel, signal in zip(axes, self.signals, strict=True):
            for name in self.reference.models:
                self._draw_roc(panel, self.reference, name, signal, label=name, **_STYLES[name])
            panel.set_title(plain(signal))
        return finished(figure, f"ROC curves{self.label}", " ".join([_ROC_NOTE, *self.notes]))

    def _scanned_roc_plot(self, key: str) -> Plot:
        pairs = [kept for pair in _PAIRS if (kept := [name for name in pair if name in self.reference.models])]
        cases = list(product(self.signals, pairs))
        figure, axes = panels(len(cases), len(pairs))
        for panel, (signal, pair) in zip(axes, cases, strict=True):
            for (number, point), name in product(enumerate(self.scans[key]), pair):
                line = _STYLES[name]["linestyle"]
                label = f"{point.shown(key)}, {'quantum' if line == '-' else 'classical'}"
                self._draw_roc(panel, point, name, signal, label=label, color=f"C{number}", linestyle=line)
            panel.set_title(f"{plain(signal)}: {' and '.join(pair)}", fontsize=10)
        return finished(figure, f"ROC curves by {SCANS[key]}{self.label}", " ".join([_ROC_NOTE, *self.notes]))

    def _scan_plot(self, what: str, draw: Callable[[Any, dict[str, list[Separation]]], None], note: str) -> Plot:
        cases = list(product(self.scans, self.signals))
        figure, axes = panels(len(cases), min(len(self.signals), 4) if len(self.signals) > 1 else 3)
        for panel, (key, signal) in zip(axes, cases, strict=True):
            points = self.scans[key]
            draw(panel, {name: [point.models[name][signal] for point in points] for name in self.reference.models})
            panel.set_xticks(range(len(points)), [point.shown(key) for point in points])
            panel.set(title=plain(signal), xlabel=SCANS[key], ylabel=what, xlim=(-0.4, len(points) - 0.6))
        return finished(figure, f"Scans of {what}{self.label}", note)


def _cells(found: Separation) -> list[str]:
    area, rejections = f"{found.auc.value:.4f} ± {found.auc.deviation:.4f}", found.rejection.values()
    deltas = map(_bounded, found.delta_qc.values()) if found.delta_qc else ("", "")
    folds = [
        f"{_rounded(each.mean)} ± {_rounded(each.deviation)}" if each.mean else "a fold passes none"
        for each in rejections
    ]
    return [area, *map(_bounded, rejections), *deltas, *folds]


def _rounded(number: float | None) -> str:
    return "∞" if number is None else f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def _bounded(ratio: Ratio) -> str:
    low, high = map(_rounded, ratio.interval)
    if ratio.value is not None:
        return f"{_rounded(ratio.value)} [{low}, {high}]"
    return f"> {low}" if ratio.interval[0] else "unknown"


def _draw_areas(panel: Any, models: dict[str, list[Separation]]) -> None:
    for name, points in models.items():
        values, deviations = [point.auc.value for point in points], [point.auc.deviation for point in points]
        panel.errorbar(range(len(points)), values, deviations, marker=".", label=name, **_STYLES[name])


def _draw_deltas(panel: Any, models: dict[str, list[Separation]]) -> None:
    panel.axhline(1, color="grey", linewidth=1)
    for number, key in enumerate(map(str, WORKING_POINTS)):
        deltas = [point.delta_qc[key] for point in models["kernel"] if point.delta_qc]
        value, low, high = np.array([[each.value, *each.interval] for each in deltas], float).T
        x, colour = np.arange(len(deltas)) + 0.2 * number - 0.1, f"C{number}"
        panel.plot(x, np.where(value > 0, value, np.nan), "o", color=colour, label=f"signal efficiency {key}")
        panel.plot(x, np.where(np.isnan(high) & (low > 0), low, np.nan), "^", color=colour)
        panel.vlines(x, np.where(low > 0, low, np.fmin(high, 1) / 10), np.where(np.isnan(high), value, high), colour)
    panel.set_yscale("log")
