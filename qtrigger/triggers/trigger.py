"""A trigger folder: its record, its Program and its float model. docs/formats.md specifies the files."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import rewrite
from qtrigger.events.codes import InputFormat
from qtrigger.events.reading import Branches, Reading
from qtrigger.events.samples import Events, Sample, as_sample, fingerprint
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.hardware import Hardware
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.target import Target

if TYPE_CHECKING:
    from qtrigger.kinds.detector import Detector

FORMAT_VERSION = 1

Loaded = TypeVar("Loaded")


@dataclass(frozen=True)
class Threshold:
    """A cut for one threshold port, and how it did on the background that it was set on."""

    port: int
    program_hash: str
    target_efficiency: float
    confidence: float | None
    threshold: int
    threshold_value: float
    events: int
    passed: int
    efficiency: float
    interval: tuple[float, float]
    synthetic: bool
    name: str = "nominal"
    offline_objects: bool = False
    extrapolated: bool = False
    pure: bool = False


@dataclass(frozen=True)
class TriggerRecord:
    """The contents of trigger.json."""

    format_version: int
    name: str
    program_hash: str
    inputs: InputFormat
    target: Target
    taps: dict[str, list[int]]
    recipe: dict[str, Any]
    training_files: list[str]
    thresholds: list[Threshold] = field(default_factory=list)


@dataclass(frozen=True)
class Trigger:
    folder: Path
    record: TriggerRecord
    program: Program

    @staticmethod
    def open(folder: "str | Path | Trigger") -> "Trigger":
        if isinstance(folder, Trigger):
            return folder
        folder = Path(folder)
        if not (folder / "trigger.json").is_file():
            inside = ", ".join(sorted(str(file.parent) for file in folder.glob("*/trigger.json")))
            raise InputError(
                f"{folder}: is not a trigger folder; it has no trigger.json."
                + (f" These are: {inside}." if inside else "")
            )
        record, program = _load(folder / "trigger.json", _record), _load(folder / "program.json", Program.from_json)
        for what, expected in [
            ("record", record.program_hash),
            *(("threshold", cut.program_hash) for cut in record.thresholds),
        ]:
            if expected != program.hash:
                raise InputError(
                    f"{folder}: the {what} in trigger.json belongs to Program {expected[:12]}, "
                    f"but program.json is {program.hash[:12]}. Build the trigger again."
                )
        return Trigger(folder, record, program)

    @staticmethod
    def create(
        folder: Path,
        name: str,
        inputs: InputFormat,
        target: Target,
        detector: "Detector",
        program: Program,
        taps: dict[str, list[int]],
        recipe: dict[str, Any],
        training_files: Sequence[str] = (),
    ) -> "Trigger":
        """Writes the folder and reads it back, so that everything after works on what was stored."""
        folder.mkdir(exist_ok=True)
        (folder / "program.json").write_bytes(program.to_json())
        (folder / "model.json").write_bytes(TypeAdapter(type(detector)).dump_json(detector))
        record = TriggerRecord(FORMAT_VERSION, name, program.hash, inputs, target, taps, recipe, list(training_files))
        Trigger(folder, record, program)._save_record()
        return Trigger.open(folder)

    def _save_record(self) -> None:
        rewrite(self.folder / "trigger.json", _RECORD.dump_json(self.record, indent=1))

    def with_threshold(self, cut: Threshold) -> "Trigger":
        """Stores the cut in the folder, in place of its port's earlier one."""
        stored = _load(self.folder / "trigger.json", _record)
        if stored.program_hash != cut.program_hash:
            raise InputError(f"{self.folder}: was built again since it was opened, so this threshold is not for it.")
        cuts = sorted(
            [cut, *(other for other in stored.thresholds if other.port != cut.port)], key=lambda each: each.port
        )
        changed = replace(self, record=replace(stored, thresholds=cuts))
        changed._save_record()
        return changed

    def save_hardware(self, hardware: Hardware) -> None:
        """Keeps the figures under their source's name, with the hash of the Program that they are for."""
        figures = {"program_hash": self.program.hash, **hardware.as_json()}
        rewrite(self.folder / "hardware" / f"{hardware.source}.json", json.dumps(figures, indent=1).encode())

    def built_hardware(self) -> Hardware:
        """The build's own figures."""
        return _load(self.folder / "hardware" / "estimate.json", TypeAdapter(Hardware).validate_json)

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def firmware_name(self) -> str:
        """The top function and the top module."""
        return f"{self.name.replace('-', '_')}_trigger"

    @property
    def inputs(self) -> InputFormat:
        return self.record.inputs

    @property
    def thresholds(self) -> list[int]:
        """The value for each threshold port. One that was not calibrated never fires."""
        cuts = {cut.port: cut.threshold for cut in self.record.thresholds}
        return [cuts.get(port, self.program.never) for port in range(self.program.threshold_ports)]

    @cached_property
    def emulator(self) -> Emulator:
        return Emulator(self.program)

    @cached_property
    def detector(self) -> "Detector":
        from qtrigger.kinds.detector import Detector

        return _load(self.folder / "model.json", TypeAdapter(Detector).validate_json)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets no compiled code, and compiles its own."""
        return _received, (self.folder.absolute(), _RECORD.dump_json(self.record), self.program.to_json())

    def reading(self, unit: str | None = None, background_only: bool = False) -> Reading:
        """How files are read for this trigger: through its recipe's branches, or by the names of its features."""
        data, inputs = self.record.recipe.get("data", {}), self.inputs
        branches = data.get("branches") and Branches.model_validate(data["branches"])
        return Reading(
            inputs.objects, len(inputs.fields), unit, branches, inputs.columns, data.get("label"), background_only
        )

    def sample(self, events: Events, codes: bool = False, unit: str | None = None) -> Sample:
        sample = as_sample(events, codes, self.reading(unit))
        sample.require_features(len(self.inputs.fields), self.inputs.objects)
        return sample

    def trained_on(self, sample: Sample) -> list[str]:
        """The sources of the sample that the training drew from."""
        return [source.name for source in sample.sources if fingerprint(source) in self.record.training_files]


_RECORD = TypeAdapter(TriggerRecord)


def _received(folder: Path, record: bytes, program: bytes) -> Trigger:
    return Trigger(folder, _record(record), Program.from_json(program))


def _record(text: bytes) -> TriggerRecord:
    fields = json.loads(text)
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if version != FORMAT_VERSION:
        raise InputError(f"it has format version {version}, and this qtrigger reads version {FORMAT_VERSION}")
    return _RECORD.validate_json(text)


def _load(path: Path, parse: Callable[[bytes], Loaded]) -> Loaded:
    try:
        return parse(path.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
    except (InputError, ValueError, TypeError, OSError) as error:
        cause = str(error).rstrip(".")
    raise InputError(f"{path}: cannot be read; {cause}.")
