"""report.json of `build` and of `compile`. docs/formats.md describes its keys."""

import json
from collections.abc import Mapping
from pathlib import Path

from qtrigger.core.manifest import read_manifest
from qtrigger.core.outputs import locked
from qtrigger.core.results import OMITTED, Result
from qtrigger.report.blind_spots import BlindSpots, blind_spot_plot, blind_spot_table
from qtrigger.report.detection import Baseline, Detection, distribution_plot, roc_plot, signal_table
from qtrigger.report.firmware import (
    FirmwareResult,
    hardware_table,
    operation_table,
    resource_tables,
    verification_table,
)
from qtrigger.report.parts import Plot, Report, Sections, Table, with_interval
from qtrigger.report.robustness import Robustness
from qtrigger.report.training import Losses, SearchedDesign, loss_plot, search_plot
from qtrigger.report.writer import report_files, write_report
from qtrigger.toolchain.hardware import Hardware
from qtrigger.toolchain.lowering.word_lengths import MeasuredError


class TriggerReport(Report):
    """What both commands report: the firmware of each trigger."""

    stem = "report"
    format_version: int = 1
    part: str
    models: Mapping[str, FirmwareResult]

    def title(self) -> str:
        return "qtrigger report"

    def lead(self) -> str:
        return f"{', '.join(self.models)} for {self.part}."

    def tables(self) -> list[Table]:
        return [
            hardware_table((name, used) for name, model in self.models.items() for used in model.hardware.values()),
            verification_table({name: model.verification for name, model in self.models.items()}),
        ]

    def plot_sections(self) -> Sections:
        return {}

    def sections(self, plots: dict[str, Plot]) -> Sections:
        resources = [
            each for name, model in self.models.items() for each in resource_tables(name, model.hardware.values())
        ]
        return {
            "Summary": self.tables(),
            **self.plot_sections(),
            "Resources": [operation_table(self.models), *resources],
        }


class CompiledModel(FirmwareResult):
    """`error` is that of the whole trigger against the user's model, from values that were not yet digitised."""

    kind: str
    outputs: int
    compared: int
    asked_error: float | None
    error: MeasuredError
    details: dict[str, str | int | bool]


class CompileReport(TriggerReport):
    models: dict[str, CompiledModel]

    def tables(self) -> list[Table]:
        ((name, model),) = self.models.items()
        rows = {key.replace("_", " ").capitalize(): str(value) for key, value in model.details.items()}
        rows["Outputs"] = f"{model.outputs}; the thresholds see output {model.compared}" if model.outputs > 1 else "1"
        if model.asked_error:
            rows["Error asked for"] = f"{model.asked_error:.3g}"
        error = f"{model.error.rms:.3g} / {model.error.largest:.3g} on {model.error.events:,} events"
        rows[f"Error against {model.error.reference}, rms / largest"] = error
        note = "No threshold is set, so it never fires. `qtrigger calibrate --save` sets one."
        return [*super().tables(), Table("The model", ["", name], [list(row) for row in rows.items()], note)]


class BuiltModel(FirmwareResult, Detection):
    """A circuit that is built at several depths, to compare them, has its `depth`."""

    kind: str
    depth: int | None = OMITTED
    losses: Losses
    blind_spots: BlindSpots | None


class SampleSummary(Result):
    source: str
    synthetic: bool
    offline_objects: bool
    events: int
    saturated_values: int


class BuildReport(TriggerReport):
    """`background` has its training, calibration and test shares. `weights` says where the event weights came from."""

    models: dict[str, BuiltModel]
    seed: int
    efficiency: float
    weights: str | None
    background: dict[str, SampleSummary]
    signals: dict[str, SampleSummary]
    baselines: dict[str, Baseline]
    robustness: Robustness | None
    search: list[SearchedDesign]

    @property
    def label(self) -> str:
        """What follows every title, about the events."""
        samples = [*self.background.values(), *self.signals.values()]
        if any(sample.offline_objects for sample in samples):
            return " (offline objects)"
        synthetic = [sample.synthetic for sample in samples]
        return " (synthetic events)" if all(synthetic) else " (partly synthetic events)" if any(synthetic) else ""

    @property
    def blind_spots(self) -> dict[str, BlindSpots]:
        return {name: model.blind_spots for name, model in self.models.items() if model.blind_spots}

    def lead(self) -> str:
        return f"{', '.join(self.models)} for {self.part}, from seed {self.seed}{self.label}."

    def tables(self) -> list[Table]:
        tables = [
            *super().tables(),
            self._threshold_table(),
            signal_table(self.models, self.baselines, self.label),
            blind_spot_table(self.blind_spots, self.label),
            self._sample_table(),
        ]
        return [table for table in tables if table.rows]

    def plot_sections(self) -> Sections:
        label, losses = self.label, {name: model.losses for name, model in self.models.items()}
        roc = [roc_plot(self.models, self.baselines, label)] if self.signals else []
        training = [loss_plot(losses, label)] if any(any(each.values()) for each in losses.values()) else []
        return {
            "Detection": [distribution_plot(self.models, label), *roc],
            "Blind spots": [blind_spot_plot(self.blind_spots, label)] if self.blind_spots else [],
            "Robustness": self._robustness_plots(),
            "Training": [*training, search_plot(self.search, label)] if self.search else training,
        }

    def _threshold_table(self) -> Table:
        rows = [
            [name, str(cut.threshold), f"{cut.threshold_value:.6g}", with_interval(cut), with_interval(model.test)]
            for name, model in self.models.items()
            for cut in [model.threshold]
        ]
        counts = [f"On {self.background[share].events:,} {share} events" for share in ("calibration", "test")]
        note = "Intervals are at 95%. Neither sample was trained on."
        if self.weights:
            note += f" Both are weighted by {self.weights}; all else counts each event once."
        title = f"Thresholds for a background efficiency of {self.efficiency:g}{self.label}"
        return Table(title, ["Trigger", "Threshold", "As a score", *counts], rows, note)

    def _sample_table(self) -> Table:
        samples = [*((f"background: {share}", each) for share, each in self.background.items()), *self.signals.items()]
        rows = [
            [name, s.source, "synthetic" if s.synthetic else "given", f"{s.events:,}", f"{s.saturated_values:,}"]
            for name, s in samples
        ]
        return Table("Events", ["Sample", "From", "Kind", "Events", "Saturated values"], rows)

    def _robustness_plots(self) -> list[Plot]:
        """Circuits of several depths are compared among themselves, and the last of them with the other models."""
        if not self.robustness:
            return []
        # A stored report may lack `depth`, and then tells such circuits by their kind.
        depths = [name for name, model in self.models.items() if model.depth or model.kind == "reuploading"]
        groups = {", by model": [name for name in self.models if name not in depths[:-1]]}
        if len(depths) > 1:
            groups[", by depth"] = depths
        return [plot for title, names in groups.items() for plot in self.robustness.plots_of(names, title).values()]


def add_hardware(folder: Path, name: str, program_hash: str, hardware: Hardware) -> None:
    """Sets a tool's figures beside the build's, if the folder holds the report of that very Program."""
    with locked(folder, wait=True):
        if not (folder / "report.json").is_file() or not set(read_manifest(folder)) >= set(report_files(TriggerReport)):
            return
        stored = json.loads((folder / "report.json").read_bytes())
        if stored.get("models", {}).get(name, {}).get("program_hash") == program_hash:
            stored["models"][name]["hardware"][hardware.source] = hardware
            write_report(folder, (BuildReport if "background" in stored else CompileReport).model_validate(stored))
