"""Writes a tuned menu, its prescale table, and its thresholds as the firmware takes them."""

import json
import math
import os
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from qtrigger.core.errors import InputError
from qtrigger.menus.candidates import PT_STEP_GEV
from qtrigger.menus.prescales import write_prescales
from qtrigger.menus.seeds import Menu

TUNED_FILES = ("tuned-menu.yaml", "prescales.csv", "thresholds.json")


def firmware_thresholds(menu: Menu) -> dict[str, Any]:
    """For each trigger the integer at each of its ports, in the order of the seeds; for each cut, its threshold."""
    triggers: dict[Path, dict[str, Any]] = {}
    for seed in menu.seeds:
        for key, value in menu.port_values(seed):
            trigger = menu.triggers[key]
            program, (low, never) = trigger.program, trigger.program.threshold_format.range
            empty = {"name": trigger.name, "program_hash": program.hash, "width": program.threshold_format.width}
            entry = triggers.setdefault(
                trigger.folder.resolve(), empty | {"seeds": [], "ports": [never] * program.threshold_ports}
            )
            if len(entry["seeds"]) == program.threshold_ports:
                raise InputError(
                    f"{menu.origin}: has more seeds on {trigger.name} than its {program.threshold_ports} ports."
                )
            entry["ports"][len(entry["seeds"])] = min(max(value, low), never)
            entry["seeds"].append(seed.name)
    cuts = {
        seed.name: {
            "threshold": seed.threshold,
            "code": None if seed.cut.thresholds_a_name else math.ceil(seed.threshold / PT_STEP_GEV),
        }
        for seed in menu.seeds
        if seed.cut and seed.cut.has_threshold and seed.threshold is not None
    }
    return {"triggers": list(triggers.values()), "cuts": cuts}


def write_tuned(staged: Path, folder: Path, menu: Menu, input_hz: float, budget_hz: float | None) -> None:
    """The menu stands alone: it has its prescales, and its paths start from `folder`."""

    def place(key: str) -> str:
        return os.path.relpath(menu.triggers[key].folder.resolve(), folder.resolve())

    named = {key: place(key) for key in menu.triggers if key in menu.settings.triggers}
    seeds = {}
    for seed in menu.seeds:
        fields = seed.settings.model_dump(
            mode="json", exclude_defaults=True, exclude={"threshold_value", "working_point"}
        )
        fields |= {"threshold": seed.threshold} if seed.has_threshold else {}
        fields |= {"tune": False} if seed.settings.tune is None else {}
        if key := seed.trigger:
            fields |= {"trigger": key if key in named else place(key), "program_hash": menu.triggers[key].program.hash}
        seeds[seed.name] = fields | {"prescale": seed.prescale}
    kept = menu.settings.model_dump(
        mode="json", exclude_defaults=True, exclude={"bunches", "prescales", "stored", "seeds"}
    )
    document = kept | {"input_rate": input_hz, "budget": budget_hz, "triggers": named, "seeds": seeds}
    YAML().dump(document, staged / "tuned-menu.yaml")
    write_prescales(staged / "prescales.csv", {seed.name: seed.prescale for seed in menu.seeds}, "tuned")
    (staged / "thresholds.json").write_text(json.dumps(firmware_thresholds(menu), indent=1))
