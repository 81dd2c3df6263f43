"""report.json of a run on a quantum device. docs/qpu.md describes its keys."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from qtrigger.core.results import OMITTED, Result
from qtrigger.quantum.devices.measurements import Footprint
from qtrigger.report.drawing import finished, panels, plain
from qtrigger.report.parts import Plot, Report, Sections, Table, caveats, percent

_PLOTTED_EVENTS, _PLOTTED_INTERVALS = 2000, 200
_COLOURS = {"unmitigated": "C1", "device": "C0", "firmware": "black"}


@dataclass(frozen=True, kw_only=True)
class SentCircuit(Footprint):
    measurement: int


class ScoreErrors(Result):
    """Of one kind of score, against the ideal ones."""

    bias: float
    rms: float
    largest: float


class Agreement(Result):
    """The events that one kind of score fires on, and those that it loses and gains against the reference."""

    fired: int
    lost: int
    gained: int
    agreement: float


class CutAgreement(Result):
    """`undecided` counts the events whose interval holds the threshold."""

    reference: str
    undecided: int
    scores: dict[str, Agreement]

    def table(self, threshold: float) -> Table:
        rows = [
            [kind, f"{each.fired:,}", f"{each.lost:,}", f"{each.gained:,}", f"{each.agreement:.2%}"]
            for kind, each in self.scores.items()
        ]
        title = f"At the threshold of {threshold:.4g}, against the {self.reference} scores"
        note = f"Intervals that hold the threshold: {self.undecided:,}."
        return Table(title, ["Score", "Fired", "Lost", "Gained", "Agreement"], rows, note)


class ShotsForDistance(Result):
    """The shots a circuit that tell a score from a threshold `distance` away. No number does at a distance of 0."""

    share: float
    distance: float
    shots: int | None


class ShotsNeeded(Result):
    """A `share` in `margins` is of the threshold's value. In `events` it is of the events, which lie further away."""

    margins: list[ShotsForDistance]
    events: list[ShotsForDistance]

    def table(self) -> Table:
        aims = {"an event {} from the threshold": self.margins, "{} of these events": self.events}
        rows = [
            [aim.format(percent(each.share)), f"{each.distance:.3g}", f"{each.shots:,}" if each.shots else "no number"]
            for aim, needed in aims.items()
            for each in needed
        ]
        note = "For a 95% interval that reaches no further than the distance. More shots do not reduce the bias."
        return Table("Shots that this threshold needs", ["To place", "Distance", "Shots a circuit"], rows, note)


class RunReport(Report):
    """The omitted figures need a scored event, and the last two a threshold. `auc` is by signal and kind of score."""

    stem = "report"
    format_version: int = 1
    complete: bool
    jobs: dict[str, int]
    failures: dict[int, str | None]
    trigger: str
    backend: str
    shots: int
    mitigation: str
    readout: str
    gram: bool
    synthetic: bool
    samples: dict[str, str]
    selected: int
    scored: int
    circuits_per_score: int
    circuits: list[SentCircuit]
    threshold: float | None
    coverage: float | None = OMITTED
    shot_noise: float | None = OMITTED
    errors: dict[str, ScoreErrors] | None = OMITTED
    auc: dict[str, dict[str, float]] | None = OMITTED
    cut: CutAgreement | None = OMITTED
    shots_needed: ShotsNeeded | None = OMITTED
    # The scored events' columns of scores.csv, for the plot.
    columns: dict[str, Any] = Field(default_factory=dict, exclude=True)

    @property
    def caption(self) -> str:
        what = f"The Gram matrix of {self.trigger}" if self.gram else self.trigger
        return f"{what} on {self.backend}, {self.shots:,} shots{caveats(self.synthetic)}"

    def title(self) -> str:
        return "qtrigger: scores on a quantum device"

    def lead(self) -> str:
        return "; ".join(f"{name}: {files}" for name, files in self.samples.items())

    def sections(self, plots: dict[str, Plot]) -> Sections:
        return {"Plots": [self.plot], "Figures": self.tables()}

    def tables(self) -> list[Table]:
        tables = [self._jobs_table(), self._circuit_table()]
        if self.errors and self.coverage is not None:
            rows = [[kind, *(f"{value:.3g}" for _, value in each)] for kind, each in self.errors.items()]
            note = (
                f"Shot noise alone gives an rms of {self.shot_noise:.3g}. The 95% intervals hold the ideal score for "
                f"{percent(self.coverage)}; they leave out the errors of gates."
            )
            tables.append(Table("Scores less the ideal ones", ["Score", "Bias", "rms", "Largest"], rows, note))
        if self.auc:
            rows = [[name, *(f"{value:.4f}" for value in each.values())] for name, each in self.auc.items()]
            tables.append(Table("AUC, among the selected events", ["Signal", *next(iter(self.auc.values()))], rows))
        if self.cut and self.shots_needed and self.threshold is not None:
            tables += [self.cut.table(self.threshold), self.shots_needed.table()]
        return [table for table in tables if table.rows]

    def _jobs_table(self) -> Table:
        jobs = ", ".join(f"{count:,} {state}" for state, count in self.jobs.items())
        row = [f"{self.scored:,} of {self.selected:,}", jobs]
        note = " ".join(f"Job {number} failed: {reason}" for number, reason in list(self.failures.items())[:5])
        return Table(self.caption, ["Pairs scored" if self.gram else "Events scored", "Jobs"], [row], note)

    def _circuit_table(self) -> Table:
        rows = [
            [*(f"{count:,}" for count in counts), " ".join(map(str, each.read))]
            for each in self.circuits
            for counts in [(each.measurement, each.qubits, each.depth, each.two_qubit_gates)]
        ]
        header = ["Measurement", "Qubits", "Depth", "Two-qubit gates", "Qubits read"]
        return Table("Circuits, as sent", header, rows, f"Circuits for each score: {self.circuits_per_score:,}.")

    @cached_property
    def plot(self) -> Plot:
        figure, (scatter, errors, histograms) = panels(3)
        columns, ideal, what = self.columns, self.columns["ideal"], "kernel" if self.gram else "score"
        # Evenly by rank, so that the plot has both ends of the scores.
        rows, with_bars = (
            np.argsort(ideal)[np.linspace(0, self.scored - 1, min(self.scored, most)).astype(int)]
            for most in (_PLOTTED_EVENTS, _PLOTTED_INTERVALS)
        )
        for kind in (kind for kind in _COLOURS if kind in (self.errors or ())):
            style = {"color": _COLOURS[kind], "markersize": 1.5 if kind == "firmware" else 4, "alpha": 0.7}
            scatter.plot(ideal[rows], columns[kind][rows], ".", label=kind, **style)
            errors.plot(ideal[rows], (columns[kind] - ideal)[rows], ".", **style)
        ends = [(columns[end] - ideal)[with_bars] for end in ("low", "high")]
        errors.vlines(ideal[with_bars], *ends, color="C0", alpha=0.25, linewidth=1, label="95% interval")
        errors.axhline(0, color="grey", linewidth=0.8)
        edges = np.histogram_bin_edges(np.concatenate([columns["device"], ideal]), 30)
        for number, name in enumerate(self.samples):
            own = slice(None) if self.gram else columns["sample"] == number
            for kind, line in (("device", "-"), ("ideal", ":")):
                counts = np.histogram(columns[kind][own], edges)[0]
                histograms.stairs(counts, edges, color=f"C{number + 2}", linestyle=line, label=plain(f"{name}, {kind}"))
        if self.threshold is not None:
            for line in (scatter.axhline, scatter.axvline, histograms.axvline):
                line(self.threshold, color="grey", linestyle="--", linewidth=0.8, label="threshold")
        scatter.set(xlabel=f"ideal {what}", ylabel=what)
        errors.set(xlabel=f"ideal {what}", ylabel=f"{what} less ideal")
        histograms.set(
            xlabel=what, ylabel="pairs" if self.gram else "events", yscale="log" if self.scored else "linear"
        )
        note = f"At most {_PLOTTED_EVENTS:,} points and {_PLOTTED_INTERVALS} intervals are drawn."
        return finished(figure, self.caption, note)
