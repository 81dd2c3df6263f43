"""What becomes of a user's model once it is lowered: a trigger folder with verified firmware and a report."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.events.codes import InputFormat
from qtrigger.kinds.base import Taps
from qtrigger.kinds.detector import Detector
from qtrigger.report.files import REPORT_FILES, REPORT_VERSION, write_report
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.rtl.pipeline import pipeline
from qtrigger.toolchain.target import Target
from qtrigger.triggers.firmware import verification_events, write_and_verify
from qtrigger.triggers.trigger import Trigger
from qtrigger.triggers.verification import MeasuredError

TRIGGER_ENTRIES = ("trigger.json", "program.json", "model.json", "hls", "rtl", "emulator", "hardware", *REPORT_FILES)
_VERIFIED_EVENTS = 10_000


@dataclass(frozen=True)
class Compiled:
    """A lowered model, with the `codes` of some typical events.

    `error` is that of the whole trigger against the user's own model, from values that were not yet digitised.
    `details` are further facts for the report, as plain text or numbers.
    """

    kind: str
    inputs: InputFormat
    detector: Detector
    program: Program
    taps: Taps
    codes: np.ndarray
    asked_error: float | None
    error: MeasuredError
    details: dict[str, Any] = field(default_factory=dict)


def finish(compiled: Compiled, folder: Path, out: Path, target: Target) -> dict[str, Any]:
    """Writes the trigger into `folder`, which is to become `out`, and gives the contents of its report.json."""
    name = re.sub(r"[^a-z0-9]+", "-", out.resolve().name.lower())[:40].strip("-")
    name = name if name[:1].isalpha() else f"model-{name}".strip("-")
    settings = {"seed": 0, "calibration": {"efficiency": 1e-5}}
    trigger = Trigger.create(
        folder, name, compiled.inputs, target, compiled.detector, compiled.program, compiled.taps, settings
    )
    groups = verification_events(compiled.inputs, compiled.codes, {}, _VERIFIED_EVENTS, 0)
    section = {
        "kind": compiled.kind,
        "outputs": compiled.program.outputs,
        "compared": compiled.program.compared,
        "asked_error": compiled.asked_error,
        "error": vars(compiled.error),
        "details": compiled.details,
        **write_and_verify(trigger, pipeline(compiled.program, target.clock_ns, target.interval), groups),
    }
    return write_report(folder, {"format_version": REPORT_VERSION, "part": target.part, "models": {name: section}})
