"""How well a score tells signals from the background: efficiencies, ROC curves and score distributions."""

from collections.abc import Mapping

import numpy as np

from qtrigger.calibration.counts import ScoreCounts, auc, roc_curve
from qtrigger.calibration.efficiencies import Passing
from qtrigger.calibration.working_points import Threshold
from qtrigger.core.results import Result
from qtrigger.report.drawing import LINE_STYLES, finished, panels, plain
from qtrigger.report.parts import Plot, Table, percent

# The counts of the background's scores, and those of each signal's.
SampleCounts = tuple[ScoreCounts, Mapping[str, ScoreCounts]]


class SignalPerformance(Passing):
    """`roc` has the background's efficiencies, and then the signal's."""

    auc: float
    roc: list[list[float]]


class Performance(Result):
    background: Passing
    signals: dict[str, SignalPerformance]
    mean_auc: float | None

    @staticmethod
    def at(counts: SampleCounts, threshold: float) -> "Performance":
        background, signals = counts
        found = {
            name: SignalPerformance(
                **vars(Passing.at(signal, threshold)), auc=auc(background, signal), roc=roc_curve(background, signal)
            )
            for name, signal in signals.items()
        }
        mean = float(np.mean([each.auc for each in found.values()])) if found else None
        return Performance(background=Passing.at(background, threshold), signals=found, mean_auc=mean)


class Distributions(Result):
    """The share of each sample between neighbouring edges. The outer bins take all that lies beyond."""

    edges: list[float]
    background: list[float]
    signals: dict[str, list[float]]

    @staticmethod
    def of(fixed: SampleCounts, exact: SampleCounts, step: float) -> dict[str, "Distributions"]:
        """Of the integer scores, one count of which is worth `step`, and of the float scores, in the same bins."""
        edges = _edges(*fixed) * step

        def binned(counts: SampleCounts, inner_edges: np.ndarray) -> Distributions:
            background, *signals = (
                (-np.diff([1, *each.share_at_least(inner_edges), 0])).tolist()
                for each in (counts[0], *counts[1].values())
            )
            by_name = dict(zip(counts[1], signals, strict=True))
            return Distributions(edges=edges.tolist(), background=background, signals=by_name)

        return {"fixed": binned(fixed, edges[1:-1] / step), "float": binned(exact, edges[1:-1])}


def _edges(background: ScoreCounts, signals: Mapping[str, ScoreCounts]) -> np.ndarray:
    """Logarithmic, unless scores are negative. They lie between integers, so no bin is empty for being too narrow."""
    low = int(background.highest(int(0.999 * background.events)))
    if low < 0:
        high = max(int(counts.highest(counts.events // 200)) for counts in (background, *signals.values()))
        return np.unique(np.round(np.linspace(low, max(high, background.scores[-1]) + 2, 40))) - 0.5
    low, high = max(low, 1), max(int(counts.scores[-1]) for counts in (background, *signals.values()))
    return np.unique(np.round(np.geomspace(low, max(high, low) + 2, 30))) - 0.5


class Baseline(Result):
    """A score at its cut: `test` is of all the test events, and `fixed` of those that float scores are compared on."""

    test: Passing
    fixed: Performance


class Detection(Baseline):
    """The same for a trigger, with its float model beside it."""

    threshold: Threshold
    float: Performance
    distributions: dict[str, Distributions]

    @property
    def by_arithmetic(self) -> dict[str, Performance]:
        return {"fixed": self.fixed, "float": self.float}


def signal_table(models: Mapping[str, Detection], baselines: Mapping[str, Baseline], label: str) -> Table:
    results = [
        (name if arithmetic == "fixed" else "", arithmetic, found)
        for name, model in models.items()
        for arithmetic, found in model.by_arithmetic.items()
    ]
    results += [(name, "baseline", baseline.fixed) for name, baseline in baselines.items()]
    rows = [
        [
            name,
            kind,
            f"{found.mean_auc:.3f}",
            *(f"{s.auc:.3f} / {percent(s.efficiency)}" for s in found.signals.values()),
        ]
        for name, kind, found in results
        if found.signals
    ]
    header = ["Score", "Kind", "Mean AUC", *results[0][2].signals]
    note = "Float is cut at the fixed-point threshold's value. Each baseline has its own cut, set on the same events."
    return Table(f"AUC / signal efficiency at the cut{label}", header, rows, note)


def distribution_plot(models: Mapping[str, Detection], label: str) -> Plot:
    figure, axes = panels(len(models))
    for panel, (name, model) in zip(axes, models.items(), strict=True):
        for arithmetic, shares in model.distributions.items():
            samples = [("background", shares.background, "black")]
            samples += [(signal, each, f"C{number}") for number, (signal, each) in enumerate(shares.signals.items())]
            for sample, values, colour in samples:
                legend = plain(sample) if arithmetic == "fixed" else ""
                panel.stairs(values, shares.edges, color=colour, label=legend, linestyle=LINE_STYLES[arithmetic])
        panel.axvline(model.threshold.threshold_value, color="grey", linestyle="--", label="threshold")
        scale = "log" if shares.edges[0] > 0 else "linear"
        panel.set(title=name, xscale=scale, yscale="log", xlabel="score", ylabel="share of events")
    note = "Solid: fixed point. Dotted: float. The outer bins hold all that lies beyond them."
    return finished(figure, f"Score distributions{label}", note)


def roc_plot(models: Mapping[str, Detection], baselines: Mapping[str, Baseline], label: str) -> Plot:
    first = next(iter(models.values()))
    views = [(signal, "log") for signal in first.fixed.signals]
    if len(views) == 1:
        views.append((views[0][0], "linear"))
    figure, axes = panels(len(views), columns=3 if len(views) == 3 else 2)
    for panel, (signal, scale) in zip(axes, views, strict=True):
        for number, (name, model) in enumerate(models.items()):
            for arithmetic, found in model.by_arithmetic.items():
                legend = name if arithmetic == "fixed" else ""
                panel.plot(*found.signals[signal].roc, LINE_STYLES[arithmetic], color=f"C{number}", label=legend)
        for marker, (name, baseline) in zip("x+.1"[-len(baselines) :], baselines.items(), strict=True):
            panel.plot(*baseline.fixed.signals[signal].roc, marker, color="grey", markersize=4, label=name)
        panel.axvline(first.threshold.target_efficiency, color="grey", linestyle="--", label="target")
        panel.set(title=plain(signal), xscale=scale, xlabel="background efficiency", ylabel="signal efficiency")
        if scale == "log":
            panel.set_yscale("log", nonpositive="mask")
            panel.set_ylim(top=1.5)
    return finished(figure, f"ROC curves{label}", "Solid: fixed point. Dotted: float. Grey: the baselines.")
