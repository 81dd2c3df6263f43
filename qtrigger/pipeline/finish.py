"""What `build` and `compile` both do once they have their models: write the triggers, verify them, and report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.calibration.working_points import Threshold
from qtrigger.events.codes import InputFormat
from qtrigger.events.extremes import extreme_events
from qtrigger.kinds.detector import LoweredModel
from qtrigger.recipes.recipe import Recipe
from qtrigger.report.firmware import FirmwareResult
from qtrigger.report.triggers import TriggerReport
from qtrigger.report.writer import write_report
from qtrigger.triggers.firmware import write_and_verify
from qtrigger.triggers.trigger import Trigger


@dataclass(frozen=True)
class NewTrigger:
    """A model, the folder to write it in, and the named groups of codes to verify its firmware on."""

    folder: Path
    model: LoweredModel
    events: dict[str, np.ndarray]
    thresholds: Sequence[Threshold] = ()


def finish(
    folder: Path,
    new: Mapping[str, NewTrigger],
    report: Callable[[dict[str, Trigger], dict[str, FirmwareResult]], TriggerReport],
    recipe: Recipe | None = None,
    training_files: Sequence[str] = (),
) -> dict[str, Any]:
    """Gives the contents of report.json. `report` makes it from the written triggers and their firmware's figures."""
    settings = recipe.model_dump(mode="json") if recipe else None
    triggers = {
        name: Trigger.create(each.folder, name, each.model, settings, training_files, each.thresholds)
        for name, each in new.items()
    }
    firmware = {name: write_and_verify(triggers[name], each.model.pipeline, each.events) for name, each in new.items()}
    return write_report(folder, report(triggers, firmware))


def verification_events(
    inputs: InputFormat, ordinary: np.ndarray, special: dict[str, np.ndarray], count: int, seed: int
) -> dict[str, np.ndarray]:
    """Named groups of codes, `count` events in all: extreme ones, the `special` ones, and `ordinary` ones."""
    random = np.random.default_rng(seed)
    groups = extreme_events(inputs, ordinary, count // 12, random) | special
    rest = count - sum(map(len, groups.values()))
    # A small sample is filled up with events pieced together from its own values.
    rows = random.integers(len(ordinary), size=(max(rest - len(ordinary), 0), ordinary.shape[1]))
    groups |= {"ordinary": ordinary[:rest], "shuffled": np.take_along_axis(ordinary, rows, axis=0)}
    return {name: codes for name, codes in groups.items() if len(codes)}
