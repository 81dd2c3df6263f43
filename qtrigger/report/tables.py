"""A report's figures as tables of text, which the terminal and the HTML page both show."""

from dataclasses import dataclass
from typing import Any

Report = dict[str, Any]

_SOURCES = {"estimate": "estimate", "simulation": "simulation", "yosys": "Yosys", "vitis": "Vitis", "vivado": "Vivado"}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


def synthetic_label(report: Report) -> str:
    samples = [*report["background"].values(), *report["signals"].values()]
    flags = {sample["synthetic"] for sample in samples}
    if any(sample.get("offline_objects") for sample in samples):
        return " (offline objects)"
    return "" if flags == {False} else " (synthetic events)" if flags == {True} else " (partly synthetic events)"


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def passing(result: Report) -> str:
    return f"{result['efficiency']:.2e} [{result['interval'][0]:.2e}, {result['interval'][1]:.2e}]"


def hardware_table(figures: list[tuple[str, Report]]) -> Table:
    def stage(used: Report) -> str:
        if used["slowest_stage_ns"] is not None:
            return f"{used['slowest_stage_ns']:.2f}" + ("" if used["meets_clock"] else " MISSES CLOCK")
        return f"{used['series7_stage_ns']:.2f} (7 series)" if used["series7_stage_ns"] else "-"

    rows = [
        [
            name,
            f"{_SOURCES[used['source']]}, {used['describes']}/",
            f"{used['latency_ns']:.1f}",
            f"{used['latency_bunch_crossings']:.1f}",
            f"{used['latency_cycles']} ({_SOURCES[used['latency_source']]})",
            str(used["initiation_interval"]),
            f"{stage(used)} / {used['clock_ns']:.2f}",
            *(f"{used[resource]:,}" for resource in ("lut", "ff", "dsp", "bram")),
        ]
        for name, used in figures
    ]
    header = ["Trigger", "Source", "ns", "BX", "Cycles", "II", "Stage / clock ns", "LUT", "FF", "DSP", "BRAM"]
    note = (
        "BX: bunch crossings. Estimates are from a model of the RTL's cells. "
        "A latency counts only if its slowest stage fits the clock."
    )
    return Table("Latency and resources", header, rows, note)


def share_table(name: str, used: Report) -> Table:
    rows = [
        [part, *(f"{percent(shares['part'][key])} / {percent(shares['die'][key])}" for key in shares["part"])]
        for part, shares in used["shares"].items()
    ]
    return Table(
        f"{name}: share of the part / of one die ({_SOURCES[used['source']]})",
        ["Part", "LUT", "FF", "DSP", "BRAM"],
        rows,
    )


def layer_table(name: str, used: Report) -> Table:
    rows = [[layer, *(f"{count:,}" for count in counts.values())] for layer, counts in used["layers"].items()]
    return Table(f"{name}: by layer ({_SOURCES[used['source']]})", ["Layer", "LUT", "FF", "DSP", "BRAM"], rows)


def checked(check: Report | None) -> str:
    return "UNVERIFIED" if check is None else f"{check['differing']:,} DIFFER" if check["differing"] else "equal"


def verification_table(verifications: dict[str, Report]) -> Table:
    rows = []
    for name, found in verifications.items():
        checks, error = found["checks"], found["surrogate"]
        layers = [check for engine, check in checks.items() if engine.startswith("qkeras")]
        rows.append(
            [
                name,
                f"{checks['csim']['events']:,}",
                *(checked(checks.get(engine)) for engine in ("csim", "rtl", "library")),
                f"{checked(max(layers, key=lambda check: check['differing']))} ({len(layers)} layers)"
                if layers
                else "-",
                f"{error['rms']:.1e} / {error['largest']:.1e} ({error['reference']})" if error else "-",
            ]
        )
    reasons = {
        f"{engine}: {reason}." for found in verifications.values() for engine, reason in found["unverified"].items()
    }
    header = ["Trigger", "Events", "C simulation", "RTL", "Library", "QKeras", "Surrogate error, rms / largest"]
    return Table("Against the emulator, on every bit", header, rows, " ".join(sorted(reasons)))


def threshold_table(report: Report) -> Table:
    rows = [
        [
            name,
            str(model["threshold"]["threshold"]),
            f"{model['threshold']['threshold_value']:.6g}",
            passing(model["threshold"]),
            passing(model["test"]),
        ]
        for name, model in report["models"].items()
    ]
    counts = [f"On {report['background'][share]['events']:,} {share} events" for share in ("calibration", "test")]
    title = f"Thresholds for a background efficiency of {report['efficiency']:g}{synthetic_label(report)}"
    return Table(
        title,
        ["Trigger", "Threshold", "As a score", *counts],
        rows,
        "Intervals are at 95%. Neither sample was trained on."
        + f" Both are weighted by {report['weights']}; all else counts each event once." * bool(report["weights"]),
    )


def signal_table(report: Report) -> Table:
    def row(name: str, arithmetic: str, result: Report) -> list[str]:
        cells = [f"{signal['auc']:.3f} / {percent(signal['efficiency'])}" for signal in result["signals"].values()]
        return [name, arithmetic, f"{result['mean_auc']:.3f}", *cells] if cells else []

    rows = [
        row(name * (kind == "fixed"), kind, model[kind])
        for name, model in report["models"].items()
        for kind in ("fixed", "float")
    ]
    rows += [row(name, "baseline", baseline["fixed"]) for name, baseline in report["baselines"].items()]
    title = f"AUC / signal efficiency at the cut{synthetic_label(report)}"
    note = "Float is cut at the fixed-point threshold's value. Each baseline has its own cut, set on the same events."
    return Table(title, ["Score", "Kind", "Mean AUC", *report["signals"]], [cells for cells in rows if cells], note)


def blind_spot_table(report: Report) -> Table:
    rows = [
        [name, percent(model["blind_spots"]["least_firing"]), ", ".join(model["blind_spots"]["blind"]) or "none"]
        for name, model in report["models"].items()
        if model["blind_spots"]
    ]
    note = (
        "An extreme event is background with one object of 2 TeV up to the saturated code, "
        "or one plain feature at an end of its codes."
    )
    return Table(
        f"Extreme events{synthetic_label(report)}",
        ["Trigger", "Least share that fires", "Blind spots (under 99%)"],
        rows,
        note,
    )


def data_table(report: Report) -> Table:
    samples = [
        *((f"background: {share}", sample) for share, sample in report["background"].items()),
        *report["signals"].items(),
    ]
    rows = [
        [
            name,
            sample["source"],
            "synthetic" if sample["synthetic"] else "given",
            f"{sample['events']:,}",
            f"{sample['saturated_values']:,}",
        ]
        for name, sample in samples
    ]
    return Table("Events", ["Sample", "From", "Kind", "Events", "Saturated values"], rows)


def operation_table(report: Report) -> Table:
    kinds = sorted({kind for model in report["models"].values() for kind in model["hls_operations"]})
    rows = [
        [name, *(f"{model['hls_operations'].get(kind, 0):,}" for kind in kinds)]
        for name, model in report["models"].items()
    ]
    return Table(
        "Operations in hls/", ["Trigger", *kinds], rows, "Only a Vitis report gives the latency and resources of hls/."
    )


def model_table(report: Report) -> Table:
    """For a compiled model."""
    ((name, model),) = report["models"].items()
    error, asked = model["error"], model["asked_error"]
    rows = [
        *([key.replace("_", " ").capitalize(), str(value)] for key, value in model["details"].items()),
        [
            "Outputs",
            str(model["outputs"]) + f"; the thresholds see output {model['compared']}" * (model["outputs"] > 1),
        ],
        *([["Error asked for", f"{asked:.3g}"]] if asked else []),
        [
            f"Error against {error['reference']}, rms / largest",
            f"{error['rms']:.3g} / {error['largest']:.3g} on {error['events']:,} events",
        ],
    ]
    return Table(
        "The model", ["", name], rows, "No threshold is set, so it never fires. `qtrigger calibrate --save` sets one."
    )


def summary_tables(report: Report) -> list[Table]:
    models = report["models"]
    tables = [
        hardware_table([(name, used) for name, model in models.items() for used in model["hardware"].values()]),
        verification_table({name: model["verification"] for name, model in models.items()}),
    ]
    parts = (threshold_table, signal_table, blind_spot_table, data_table) if "background" in report else (model_table,)
    tables += [part(report) for part in parts]
    return [table for table in tables if table.rows]
