"""A quantum head in each of its three forms: error, latency and area against word length."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_folder
from qtrigger.core.progress import progress
from qtrigger.report.drawing import finished, panels
from qtrigger.report.parts import Plot, Table
from qtrigger.report.study_files import Report, study_files, write_study
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.lowering.linear import affine
from qtrigger.toolchain.lowering.word_lengths import MeasuredError
from qtrigger.toolchain.program import Draft
from qtrigger.toolchain.rtl.pipeline import pipeline
from qtrigger.triggers.trigger import Trigger
from qtrigger.triggers.verification import stored_vectors


def study_surrogates(trigger: Trigger | str | Path, out: str | Path, *, bits: Sequence[int] = ()) -> Report:
    """Estimates the head alone, from its angles to the fire bits. `bits` are values of `surrogate.precision_bits`.

    Errors are against the exact circuit, on the trigger's test vectors: half of them set the word lengths and the
    other half judge them.
    """
    trigger = Trigger.open(trigger)
    head, program = trigger.detector.head.as_quantum(), trigger.program
    if not head or not (forms := head.firmware_forms()):
        raise InputError(f"{trigger.folder}: is not a quantum autoencoder, whose three forms this study compares.")
    if not all(3 <= each <= 18 for each in bits):
        raise InputError("word lengths go from 3 to 18 bits.")
    bounds = program.bounds[trigger.record.probes["angles"][0]]
    turns = np.ldexp(
        Emulator(program, trigger.record.probes["angles"]).run(stored_vectors(trigger).codes), -bounds.fraction
    )
    # The vectors end with ordinary background, and start with the extreme events.
    groups = [np.pi * part[::2] for part in np.array_split(turns, 2)[::-1]]
    judged = np.ldexp(turns[1::2], bounds.fraction).astype(np.int64)
    exact = head.device_plan(np.pi * turns[1::2]).ideal()
    designs = [(name, lower, each) for name, (lengths, lower) in forms.items() for each in sorted(bits) or lengths]
    results: Report = {"trigger": trigger.name, "source": "estimate", "forms": {name: [] for name in forms}}
    with (
        staged_folder(Path(out), study_files("surrogates", ["cost"])) as folder,
        progress("lowering", len(designs), " designs") as bar,
    ):
        for name, lower, length in designs:
            draft = Draft(bounds.low, bounds.high)
            angles = affine(draft, "angles", [draft.input], np.eye(bounds.size) * 2.0**-bounds.fraction)
            lower(draft, angles, groups, length)
            alone = draft.finish(program.threshold_ports)
            used = pipeline(alone, trigger.record.target.clock_ns).estimate()
            error = MeasuredError.of("exact tensor train", exact, alone.score_values(Emulator(alone).run(judged)))
            figures = {"latency_ns": used.latency_ns, "lut": used.lut, "ff": used.ff, "dsp": used.dsp}
            results["forms"][name].append({"bits": length, **vars(error), **figures})
            bar.update()
        lead = f"The head of {trigger.name} alone, from angles to fire bits. Figures are estimates for the RTL."
        write_study(folder, "surrogates", lead, results, surrogate_tables(results), {"cost": _plot(results)})
    return results


def surrogate_tables(results: Report) -> list[Table]:
    rows = [
        [
            name * (at == 0),
            str(point["bits"]),
            f"{point['relative_rms']:.1e}",
            f"{point['rms']:.1e}",
            f"{point['latency_ns']:.0f}",
            f"{point['lut']:,}",
            str(point["dsp"]),
        ]
        for name, points in results["forms"].items()
        for at, point in enumerate(points)
    ]
    header = ["Form", "Bits", "Relative error", "Error", "ns", "LUT", "DSP"]
    return [
        Table(
            f"The head of {results['trigger']} (estimates)",
            header,
            rows,
            "Errors are rms. The relative one is a share of the score plus the median score.",
        )
    ]


def _plot(results: Report) -> Plot:
    figure, axes = panels(5)
    labels = {
        "bits": "precision_bits",
        "relative_rms": "relative rms error",
        "latency_ns": "latency (ns)",
        "lut": "LUTs",
    }
    pairs = [
        ("bits", "relative_rms"),
        ("bits", "latency_ns"),
        ("bits", "lut"),
        ("relative_rms", "latency_ns"),
        ("relative_rms", "lut"),
    ]
    for panel, (across, up) in zip(axes, pairs, strict=True):
        for name, points in results["forms"].items():
            panel.plot([point[across] for point in points], [point[up] for point in points], ".-", label=name)
        panel.set(
            xlabel=labels[across], ylabel=labels[up], xscale="linear" if across == "bits" else "log", yscale="log"
        )
    return finished(figure, f"Surrogates of {results['trigger']} (estimates for the RTL)")
