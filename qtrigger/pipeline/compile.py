"""Turns a user's trained model into a trigger."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_folder
from qtrigger.events.codes import Field, InputFormat
from qtrigger.events.layout import ADC2021
from qtrigger.events.samples import Events, as_sample
from qtrigger.kinds.detector import Importer
from qtrigger.pipeline.finish import NewTrigger, finish, verification_events
from qtrigger.recipes.recipe import VerificationSettings
from qtrigger.report.firmware import FirmwareResult
from qtrigger.report.triggers import CompiledModel, CompileReport
from qtrigger.report.writer import report_files
from qtrigger.toolchain.target import Target
from qtrigger.toolchain.tools import require_compiler
from qtrigger.triggers.trigger import TRIGGER_ENTRIES, Trigger

MAX_DATA_EVENTS = 200_000


def compile(
    model: Any,
    out: str | Path,
    *,
    data: Events | None = None,
    error: float | None = None,
    output: int = 0,
    **settings: Any,
) -> dict[str, Any]:
    """Writes a verified trigger folder for a PennyLane QNode or a network, and gives the contents of its report.json.

    `data` gives the inputs' ranges and test events. The thresholds see output number `output`. `settings` are the keys
    of a recipe's `firmware` section, and those that docs/own-models.md lists for the kind of model.
    """
    if error is not None and not 0 < error < math.inf:
        raise InputError(f"the error must be a positive number, not {error}.")
    target = Target.checked(**{key: settings.pop(key) for key in Target.model_fields if key in settings})
    importer, name = Importer.of(model, **settings), _trigger_name(Path(out))
    require_compiler()
    with staged_folder(Path(out), [*TRIGGER_ENTRIES, *report_files(CompileReport)]) as folder:
        imported = importer.lower(model, None if data is None else _typical_values(data), target, error, output)

        def report(triggers: dict[str, Trigger], firmware: dict[str, FirmwareResult]) -> CompileReport:
            section = CompiledModel(
                **vars(firmware[name]),
                kind=importer.kind,
                outputs=triggers[name].program.outputs,
                compared=output,
                asked_error=imported.asked_error,
                error=imported.error,
                details=imported.details,
            )
            return CompileReport(part=target.part, models={name: section})

        events = verification_events(imported.model.inputs, imported.codes, {}, VerificationSettings().events, seed=0)
        return finish(folder, {name: NewTrigger(folder, imported.model, events)}, report)


def _trigger_name(out: Path) -> str:
    name = re.sub(r"[^a-z0-9]+", "-", out.resolve().name.lower())[:40].strip("-")
    return name if name[:1].isalpha() else f"model-{name}".strip("-")


def _typical_values(data: Events) -> np.ndarray:
    """Up to MAX_DATA_EVENTS of the events, as (events, features)."""
    sample = as_sample(data).head(MAX_DATA_EVENTS)
    sample = sample if sample.sources[0].features else sample.in_layout(ADC2021)
    any_features = InputFormat((Field(1, 1.0),) * sample.sources[0].features)
    return sample.load_values(any_features).astype(np.float64)
