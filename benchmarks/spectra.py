"""Plot the synthetic samples against the histograms of ADC2021, and print how far apart they are."""

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qtrigger.events.layout import KINDS
from qtrigger.events.synthetic import SAMPLES, simulate

# For each sample, its name in the reference file and its label in the plot.
REFERENCE_NAMES = {
    "background": ("background", "Background"),
    "a4l": ("Ato4l", r"$A \to 4\ell$"),
    "h0": ("hToTauTau", r"$h^0 \to \tau\tau$"),
    "hch": ("hChToTauNu", r"$h^\pm \to \tau\nu$"),
    "lq": ("leptoquark", r"LQ $\to b\tau$"),
}
OBJECT_NAMES = {"met": "MET", "electron": "electron", "muon": "muon", "jet": "jet"}
COLOURS = {"met": "#555555", "electron": "#0072b2", "muon": "#009e73", "jet": "#d55e00"}
SEED = 2021
EVENTS = 500_000
TAIL_EVENTS = 10_000_000


def distance(first: np.ndarray, second: np.ndarray) -> float:
    """Kolmogorov's distance: the largest gap between two histograms' cumulative shares."""
    return float(np.abs(np.cumsum(first) / first.sum() - np.cumsum(second) / second.sum()).max())


def overlay(
    axes: Axes, kind: str, edges: np.ndarray, centres: np.ndarray, synthetic: np.ndarray, reference: np.ndarray
) -> float:
    axes.stairs(synthetic, edges, color=COLOURS[kind], label=OBJECT_NAMES[kind])
    axes.plot(centres, reference, "o", color=COLOURS[kind], markersize=2.5)
    axes.set(yscale="log", ylim=(4e-6, 1.5))
    return distance(synthetic, reference)


def plot_sample(row: np.ndarray, sample: str, reference: dict) -> dict[str, float]:
    name, label = REFERENCE_NAMES[sample]
    histograms, events_read = reference["files"][name]["objects"], reference["files"][name]["events_read"]
    edges = np.array(reference["pt_edges"])
    pt = simulate(sample, EVENTS, SEED)[:, :, 0]
    spectra, multiplicities = [], []
    for axes, (kind, slots) in zip(row[1:], KINDS.items(), strict=True):
        expected = {key: np.array(counts) / events_read for key, counts in histograms[OBJECT_NAMES[kind]].items()}
        leading = np.histogram(pt[:, slots.start], edges)[0] / EVENTS
        centres = np.sqrt(edges[1:] * edges[:-1])
        spectra.append(overlay(axes, kind, edges, centres, leading, expected["leading_pt_counts"]))
        axes.set(xscale="log", xlim=(10 if kind == "jet" else 2, 1000))
        if kind != "met":
            steps = np.arange(len(slots) + 2) - 0.5
            counts = np.histogram((pt[:, slots] > 0).sum(axis=1), steps)[0] / EVENTS
            multiplicities.append(overlay(row[0], kind, steps, steps[1:] - 0.5, counts, expected["count_histogram"]))
    row[0].set_ylabel(f"{label}\nshare of events")
    return {f"{sample}_multiplicity": max(multiplicities), f"{sample}_leading_pt": max(spectra)}


def plot_tails(axes: Axes) -> None:
    edges = np.geomspace(25, 13_000, 160)
    counts = {kind: np.zeros(len(edges) - 1) for kind in KINDS}
    for start in range(0, TAIL_EVENTS, EVENTS):
        events = simulate("background", EVENTS, SEED, start)
        for kind, slots in KINDS.items():
            counts[kind] += np.histogram(events[:, slots.start, 0], edges)[0]
    for kind, histogram in counts.items():
        above = np.cumsum(histogram[::-1])[::-1] / TAIL_EVENTS
        axes.plot(edges[:-1], np.where(above > 0, above, np.nan), color=COLOURS[kind], label=OBJECT_NAMES[kind])
    axes.axhline(1e-5, color="black", linestyle=":", linewidth=0.8)
    axes.set(xscale="log", yscale="log", xlabel="leading $p_T$ [GeV]", ylabel="share of events above")
    axes.set_title(f"Tails of the synthetic background, {TAIL_EVENTS:,} events")
    axes.legend(frameon=False)


def compare(reference: Path, out: Path) -> dict[str, float]:
    """Write the plot. Return each sample's worst distance among its multiplicities and among its leading pTs."""
    histograms = json.loads(reference.read_text())
    figure = Figure(figsize=(13, 13), layout="constrained")
    figure.suptitle("Synthetic events (lines) against ADC2021 (dots; Govorkova et al., Sci. Data 9:118)")
    halves = figure.add_gridspec(2, 1, height_ratios=(3.4, 1))
    top, bottom = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    grid = top.subplots(len(SAMPLES), 1 + len(KINDS), sharex="col", sharey=True)
    distances: dict[str, float] = {}
    for row, sample in zip(grid, SAMPLES, strict=True):
        distances |= plot_sample(row, sample, histograms)
    labels = ["number of objects", "MET [GeV]", *(f"leading {kind} $p_T$ [GeV]" for kind in list(KINDS)[1:])]
    for axes, label in zip(grid[-1], labels, strict=True):
        axes.set_xlabel(label)
    grid[0, 0].legend(frameon=False, fontsize="small")
    plot_tails(bottom.subplots())
    out.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(out, dpi=90)
    return distances


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path, help="JSON file of the ADC2021 histograms")
    parser.add_argument("--out", type=Path, required=True, help="PNG file to write")
    arguments = parser.parse_args()
    for name, value in compare(arguments.reference, arguments.out).items():
        print(f"{name:24} {value:.3f}")


if __name__ == "__main__":
    main()
