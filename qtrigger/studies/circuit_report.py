"""The circuit study's tables and plots."""

import numpy as np

from qtrigger.quantum.metrics import BINS, haar_log_shares
from qtrigger.report.drawing import finished, panels, plain
from qtrigger.report.parts import Plot, Table
from qtrigger.report.study_files import Report

UNIFORM = "uniform"
PLOTS = ("metrics", "fidelities")
_METRICS = {"expressibility": "symlog", "entanglement_capability": "linear", "kernel_variance": "log"}


def _label(results: Report) -> str:
    flags = {circuit["synthetic"] for circuit in results["circuits"] if len(circuit["samples"]) > 1}
    return "" if True not in flags else " (partly synthetic events)" if False in flags else " (synthetic events)"


def circuit_tables(results: Report) -> list[Table]:
    rows = [
        [
            circuit["name"] * (sample == UNIFORM),
            str(circuit["qubits"]) * (sample == UNIFORM),
            sample,
            f"{found['events']:,}",
            f"{found['expressibility']:.4g}",
            f"{found['entanglement_capability']:.4f} ± {found['entanglement_capability_error']:.4f}",
            f"{found['kernel_variance']:.2e} ± {found['kernel_variance_error']:.0e}",
        ]
        for circuit in results["circuits"]
        for sample, found in circuit["samples"].items()
    ]
    header = ["Circuit", "Qubits", "Angles", "Events", "Expressibility", "Entanglement capability", "Kernel variance"]
    note = (
        "Expressibility is a divergence from random states, so the most expressive circuit has 0. "
        "± is the standard error. Wide circuits take fewer events."
    )
    return [Table(f"Circuit metrics{_label(results)}", header, rows, note)]


def circuit_plots(results: Report) -> dict[str, Plot]:
    circuits = results["circuits"]
    samples = dict.fromkeys(sample for circuit in circuits for sample in circuit["samples"])
    colours = {sample: f"C{number}" for number, sample in enumerate(samples)}
    return {
        "metrics": _metrics_plot(circuits, colours, _label(results)),
        "fidelities": _fidelity_plot(circuits, colours, _label(results)),
    }


def _metrics_plot(circuits: list[Report], colours: dict[str, str], label: str) -> Plot:
    figure, axes = panels(len(_METRICS), sharey=True)
    figure.set_figheight(1.8 + 0.35 * len(circuits))
    for panel, (metric, scale) in zip(axes, _METRICS.items(), strict=True):
        for number, (sample, colour) in enumerate(colours.items()):
            found = {row: each["samples"][sample] for row, each in enumerate(circuits) if sample in each["samples"]}
            values, errors = ([each.get(key, 0) for each in found.values()] for key in (metric, f"{metric}_error"))
            rows = np.array(list(found)) + 0.5 * ((number + 0.5) / len(colours) - 0.5)
            panel.errorbar(values, rows, xerr=errors, fmt="o", markersize=4, color=colour, label=plain(sample))
        panel.set_xscale(scale, **({"linthresh": 0.01} if scale == "symlog" else {}))
        panel.set_xlabel(metric.replace("_", " "))
    axes[0].set_xlim(left=-0.002)
    axes[0].set_yticks(range(len(circuits)), [plain(circuit["name"][-48:]) for circuit in circuits])
    axes[0].set_ylim(len(circuits) - 0.5, -0.5)
    return finished(figure, f"Circuit metrics{label}", "Bars are standard errors.")


def _fidelity_plot(circuits: list[Report], colours: dict[str, str], label: str) -> Plot:
    (figure, axes), edges = panels(len(circuits)), np.linspace(0, 1, BINS + 1)
    for panel, circuit in zip(axes, circuits, strict=True):
        panel.stairs(np.exp(haar_log_shares(circuit["qubits"])), edges, color="0.85", fill=True, label="Haar")
        for sample, found in circuit["samples"].items():
            panel.stairs(found["fidelities"], edges, color=colours[sample], label=plain(sample))
        panel.set(xlabel="fidelity", ylabel="share of pairs", ylim=(1e-5, 1.5), yscale="log")
        panel.set_title(plain(circuit["name"][-48:]), fontsize=10)
    return finished(figure, f"Fidelities of pairs of states{label}")
