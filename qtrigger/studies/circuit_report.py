"""What the circuit study found."""

import numpy as np

from qtrigger.core.results import OMITTED, Result
from qtrigger.quantum.metrics import BINS, Metrics, haar_log_shares
from qtrigger.report.drawing import finished, panels, plain
from qtrigger.report.parts import Plot, Report, Table

UNIFORM = "uniform"
_AXIS_SCALES = {"expressibility": "symlog", "entanglement_capability": "linear", "kernel_variance": "log"}


class MeasuredCircuit(Result):
    """Only the kernel's feature map has `layers` and `entanglement`. The first of the `samples` is uniform angles."""

    name: str
    qubits: int
    synthetic: bool
    layers: int | None = OMITTED
    entanglement: str | None = OMITTED
    samples: dict[str, Metrics]


class CircuitReport(Report):
    stem = "circuit"
    plot_names = "metrics", "fidelities"
    circuits: list[MeasuredCircuit]

    @property
    def label(self) -> str:
        synthetic = [circuit.synthetic for circuit in self.circuits if len(circuit.samples) > 1]
        return "" if not any(synthetic) else " (synthetic events)" if all(synthetic) else " (partly synthetic events)"

    def lead(self) -> str:
        return "Metrics of each circuit's states, from uniform angles and from events."

    def tables(self) -> list[Table]:
        rows = [
            [
                *((circuit.name, str(circuit.qubits)) if sample == UNIFORM else ("", "")),
                sample,
                f"{found.events:,}",
                f"{found.expressibility:.4g}",
                f"{found.entanglement_capability:.4f} ± {found.entanglement_capability_error:.4f}",
                f"{found.kernel_variance:.2e} ± {found.kernel_variance_error:.0e}",
            ]
            for circuit in self.circuits
            for sample, found in circuit.samples.items()
        ]
        metrics = [metric.replace("_", " ").capitalize() for metric in _AXIS_SCALES]
        note = (
            "Expressibility is a divergence from random states, so the most expressive circuit has 0. "
            "± is the standard error. Wide circuits take fewer events."
        )
        return [Table(f"Circuit metrics{self.label}", ["Circuit", "Qubits", "Angles", "Events", *metrics], rows, note)]

    def plots(self) -> dict[str, Plot]:
        samples = dict.fromkeys(sample for circuit in self.circuits for sample in circuit.samples)
        colours = {sample: f"C{number}" for number, sample in enumerate(samples)}
        return {"metrics": self._metrics_plot(colours), "fidelities": self._fidelity_plot(colours)}

    def _metrics_plot(self, colours: dict[str, str]) -> Plot:
        circuits, (figure, axes) = self.circuits, panels(len(_AXIS_SCALES), sharey=True)
        figure.set_figheight(1.8 + 0.35 * len(circuits))
        for panel, (metric, scale) in zip(axes, _AXIS_SCALES.items(), strict=True):
            for number, (sample, colour) in enumerate(colours.items()):
                found = {row: each.samples[sample] for row, each in enumerate(circuits) if sample in each.samples}
                values = [getattr(each, metric) for each in found.values()]
                errors = [getattr(each, f"{metric}_error", 0) for each in found.values()]
                rows = np.array(list(found)) + 0.5 * ((number + 0.5) / len(colours) - 0.5)
                panel.errorbar(values, rows, xerr=errors, fmt="o", markersize=4, color=colour, label=plain(sample))
            panel.set_xscale(scale, **({"linthresh": 0.01} if scale == "symlog" else {}))
            panel.set_xlabel(metric.replace("_", " "))
        axes[0].set_xlim(left=-0.002)
        axes[0].set_yticks(range(len(circuits)), [plain(circuit.name[-48:]) for circuit in circuits])
        axes[0].set_ylim(len(circuits) - 0.5, -0.5)
        return finished(figure, f"Circuit metrics{self.label}", "Bars are standard errors.")

    def _fidelity_plot(self, colours: dict[str, str]) -> Plot:
        (figure, axes), edges = panels(len(self.circuits)), np.linspace(0, 1, BINS + 1)
        for panel, circuit in zip(axes, self.circuits, strict=True):
            panel.stairs(np.exp(haar_log_shares(circuit.qubits)), edges, color="0.85", fill=True, label="Haar")
            for sample, found in circuit.samples.items():
                panel.stairs(found.fidelities, edges, color=colours[sample], label=plain(sample))
            panel.set(xlabel="fidelity", ylabel="share of pairs", ylim=(1e-5, 1.5), yscale="log")
            panel.set_title(plain(circuit.name[-48:]), fontsize=10)
        return finished(figure, f"Fidelities of pairs of states{self.label}")
