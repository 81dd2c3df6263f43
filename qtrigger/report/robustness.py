"""How triggers respond to a detector that drifts: the robustness study's report, and that part of a build's."""

from collections.abc import Collection
from typing import Literal

from qtrigger.core.results import OMITTED, Result
from qtrigger.report.drawing import LINE_STYLES, Band, finished, panels, plain
from qtrigger.report.parts import Plot, Report, Table, caveats, percent

# The emulator of the firmware, or the float model.
Engine = Literal["fixed", "float"]
_AXIS_LABELS = {"delta_squared": r"$\Delta^2$", "auc": "AUC", "efficiency": "efficiency"}


class EfficiencyBand(Band):
    """`interval` is the 95% interval of each mean, for the size of the sample."""

    interval: list[tuple[float, float]]


class SampleResponse(Result):
    """`delta_squared` is the mean squared change of the score. Only a signal has an `auc`."""

    delta_squared: Band
    efficiency: EfficiencyBand
    auc: Band | None = OMITTED


class TriggerResponse(Result):
    background: SampleResponse
    signals: dict[str, SampleResponse]


class RobustnessScan(Result):
    points: list[float]
    triggers: dict[str, dict[Engine, TriggerResponse]]


class Robustness(Result):
    """A build scans only the smearing. Plain features, unlike `objects`, have no dead region."""

    synthetic: bool
    offline_objects: bool
    objects: bool
    events: int
    realisations: int
    relative: bool
    dead_eta: tuple[float, float]
    dead_phi: float
    signals: list[str]
    smearing: RobustnessScan
    scale: RobustnessScan | None = OMITTED
    dead_region: RobustnessScan | None = OMITTED

    @property
    def label(self) -> str:
        return caveats(self.synthetic, self.offline_objects)

    def plots_of(self, triggers: Collection[str], subtitle: str = "") -> dict[str, Plot]:
        """Of the scans that were run. `subtitle` follows each title."""
        unit = "GeV" if self.objects else "the feature's units"
        strength = "smearing, as a share of pT" if self.relative else f"smearing ({unit})"
        dead = f"dead width in phi (rad), for eta {self.dead_eta[0]:g} to {self.dead_eta[1]:g}"
        frozen = "Efficiency at the frozen threshold"
        plots = {
            "deviation": (self.smearing, "delta_squared", "Mean squared change of the score", strength),
            "smearing": (self.smearing, "efficiency", f"{frozen}, under smearing", strength),
            "scale": (self.scale, "efficiency", f"{frozen}, under a pT scale shift", "pT scale"),
            "dead-region": (self.dead_region, "efficiency", f"{frozen}, with a dead region", dead),
            "auc": (self.smearing, "auc", "AUC under smearing", strength),
        }
        return {
            name: self._plot(triggers, scan, quantity, title + subtitle, axis)
            for name, (scan, quantity, title, axis) in plots.items()
            if scan and (quantity != "auc" or self.signals)
        }

    def _plot(self, triggers: Collection[str], scan: RobustnessScan, quantity: str, title: str, axis: str) -> Plot:
        # None stands for the background.
        samples = [*self.signals] if quantity == "auc" else [None, *self.signals]
        figure, axes = panels(len(samples), columns=2 if len(samples) == 4 else 3)
        for panel, sample in zip(axes, samples, strict=True):
            for number, name in enumerate(triggers):
                for engine, response in scan.triggers[name].items():
                    band = getattr(response.background if sample is None else response.signals[sample], quantity)
                    label = plain(name) if engine == "fixed" else ""
                    band.draw(panel, scan.points, color=f"C{number}", label=label, linestyle=LINE_STYLES[engine])
            panel.set_title("background" if sample is None else plain(sample))
            panel.set(xlabel=axis, ylabel=_AXIS_LABELS[quantity], xscale="log" if scan is self.smearing else "linear")
            if quantity == "delta_squared" and panel.dataLim.ymax > 0:
                panel.set_yscale("log", nonpositive="mask")
        note = "Solid: emulator. Dotted: float."
        if scan is self.smearing:
            note += f" Bands are the deviation over {self.realisations} realisations."
        if quantity == "delta_squared":
            note += " Each model's score has its own scale, so compare models by their efficiencies, not by this."
        return finished(figure, title + self.label, note)


class RobustnessReport(Robustness, Report):
    """`weights` says where the event weights came from."""

    stem = "robustness"
    plot_names = "deviation", "auc", "smearing", "scale", "dead-region"
    scale: RobustnessScan
    weights: str | None

    @property
    def label(self) -> str:
        return caveats(self.synthetic, self.offline_objects, self.weights)

    def lead(self) -> str:
        return f"{self.events:,} background events{self.label}, at frozen thresholds."

    def plots(self) -> dict[str, Plot]:
        return self.plots_of(self.smearing.triggers)

    def tables(self) -> list[Table]:
        unit = " of pT" if self.relative else " GeV" if self.objects else ""
        conditions = [
            ("unchanged", self.scale, self.scale.points.index(1.0)),
            (f"smeared by {self.smearing.points[-1]:g}{unit}", self.smearing, -1),
            *((f"pT x {factor}", self.scale, self.scale.points.index(factor)) for factor in (0.95, 1.05)),
        ]
        if self.dead_region:
            conditions.append(("0.8 rad dead", self.dead_region, self.dead_region.points.index(0.8)))
        rows = [
            [name if number == 0 else "", condition, *_cells(scan, name, at)]
            for name in self.scale.triggers
            for number, (condition, scan, at) in enumerate(conditions)
        ]
        header = ["Trigger", "Condition", "Background efficiency", *self.signals]
        note = "On the emulator. Signals show AUC / efficiency. Intervals are 95%, for the size of the sample."
        return [Table(f"At the frozen threshold{self.label}", header, rows, note)]


def _cells(scan: RobustnessScan, trigger: str, at: int) -> list[str]:
    """The background's efficiency and each signal's figures, at one point of the scan."""
    response = scan.triggers[trigger]["fixed"]
    background, signals = response.background.efficiency, response.signals.values()
    return [
        "{:.2e} [{:.1e}, {:.1e}]".format(background.mean[at], *background.interval[at]),
        *(f"{each.auc.mean[at]:.3f} / {percent(each.efficiency.mean[at])}" for each in signals if each.auc),
    ]
