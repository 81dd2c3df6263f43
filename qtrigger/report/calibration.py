"""What `calibrate` found."""

import numpy as np

from qtrigger.calibration.pileup import PileupCurve
from qtrigger.calibration.rates import rate_text
from qtrigger.calibration.working_points import CurvePoint, WorkingPoint
from qtrigger.core.results import OMITTED
from qtrigger.report.drawing import draw_efficiencies, finished, panels, plain
from qtrigger.report.parts import Plot, Report, Table, caveats, with_interval


class Calibration(WorkingPoint, Report):
    """The first working point, all of them, and what else the run found.

    `weights` says where the event weights came from. `training_files` names inputs that the training also drew from.
    """

    stem = "calibration"
    plot_names = "threshold", "pileup"
    working_points: list[WorkingPoint]
    confidence: float | None
    input_rate_hz: float | None
    weights: str | None
    synthetic: bool
    offline_objects: bool
    saturated_values: int
    curve: list[CurvePoint]
    pileup: dict[str, PileupCurve] | None
    pure: bool = False
    program_hash: str | None = None
    training_files: list[str] = []  # noqa: RUF012
    port: int | None = None
    saved: bool = False
    reduced_objects: bool | None = OMITTED

    @property
    def label(self) -> str:
        reduced = " (reduced objects: NOT VALID IN HARDWARE)" if self.reduced_objects else ""
        return caveats(self.synthetic, self.offline_objects, self.weights) + reduced

    @property
    def axis(self) -> str:
        return ("pure " if self.pure else "") + ("rate (Hz)" if self.input_rate_hz else "efficiency")

    def lead(self) -> str:
        return f"{self.events:,} background events{self.label}."

    def tables(self) -> list[Table]:
        def row(point: WorkingPoint) -> list[str]:
            name, value = point.name, f"{point.threshold_value:.6g}"
            if point.threshold_interval:
                name, value = f"{name} (EXTRAPOLATED)", "{} [{:.4g}, {:.4g}]".format(value, *point.threshold_interval)
            cells = [name, str(point.threshold), value, f"{point.passed:,}", with_interval(point)]
            if point.rate_hz is not None and point.rate_interval_hz:
                cells.append("{} [{}, {}]".format(*map(rate_text, (point.rate_hz, *point.rate_interval_hz))))
            return cells

        rows = list(map(row, self.working_points))
        header = [
            "Working point",
            "Threshold",
            "Score",
            "Passed",
            "Pure efficiency" if self.pure else "Efficiency",
            "Rate",
        ]
        note = "An event passes at or above the threshold. Intervals are 95%."
        if any(point.extrapolated for point in self.working_points):
            note += " Extrapolated figures come from a generalised Pareto fit,"
            note += " and hold only if the tail goes on as it began."
        return [Table(f"Thresholds on {self.events:,} events{self.label}", header[: len(rows[0])], rows, note)]

    def plots(self) -> dict[str, Plot]:
        return {"threshold": self._threshold_plot()} | (
            {"pileup": self._pileup_plot(self.pileup)} if self.pileup else {}
        )

    def _threshold_plot(self) -> Plot:
        figure, (panel,) = panels(1)
        figure.set_size_inches(7, 4.5)
        scale, values = self.input_rate_hz or 1.0, [point.threshold_value for point in self.curve]
        panel.plot(values, [point.efficiency * scale for point in self.curve], color="black", linewidth=1)
        panel.fill_between(
            values, *np.transpose([each.interval for each in self.curve]) * scale, color="grey", alpha=0.3
        )
        for point in self.working_points:
            name, marker = (f"{point.name} (extrapolated)", "s") if point.extrapolated else (point.name, "o")
            draw_efficiencies(panel, [point.threshold_value], [point], scale, fmt=marker, label=plain(name))
        panel.set(xlabel="threshold, in the score's units", ylabel=self.axis, yscale="log")
        return finished(figure, f"Against threshold{self.label}", "The band is the 95% interval.")

    def _pileup_plot(self, curves: dict[str, PileupCurve]) -> Plot:
        figure, axes = panels(len(curves))
        scale, note = self.input_rate_hz or 1.0, "The line is a μ + b μ²."
        for panel, (name, curve) in zip(axes, curves.items(), strict=True):
            places = [point.pileup for point in curve.points]
            draw_efficiencies(panel, places, curve.points, scale, color="black")
            if fit := curve.fit:
                pileup, errors = np.linspace(0, 1.1 * max(places)), np.sqrt(np.diag(fit.covariance)) * scale
                panel.plot(pileup, scale * (fit.a * pileup + fit.b * pileup**2))
                note += (
                    f" {name}: a = {scale * fit.a:.3g} ± {errors[0]:.2g}, b = {scale * fit.b:.3g} ± {errors[1]:.2g}."
                )
            panel.set(title=plain(name), xlabel="pile-up μ", ylabel=self.axis)
        return finished(figure, f"Against pile-up{self.label}", note)
