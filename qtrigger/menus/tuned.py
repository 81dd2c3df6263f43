"""Writes a tuned menu, its prescale table, and its thresholds as the firmware takes them."""

import itertools
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

from qtrigger.core.errors import InputError
from qtrigger.events.hardware import has_scale, scale_of
from qtrigger.menus.prescales import PrescaleRow, Prescales, write_prescales
from qtrigger.menus.seeds import Menu, Seed
from qtrigger.menus.settings import write_menu
from qtrigger.menus.terms import least_passing, pt_of, thresholded

TUNED_FILES = ("tuned-menu.yaml", "prescales.csv", "thresholds.json")


def firmware_thresholds(menu: Menu) -> dict[str, Any]:
    """For each trigger the integer at each of its ports, in the order of the seeds; for each cut, its threshold."""
    triggers: dict[Path, dict[str, Any]] = {}
    # A trigger that only stands in for a real menu's own model may have fewer ports than that has seeds.
    changed = {key for seed in menu.seeds if seed.is_tuned or not seed.is_imported for key in seed.triggers}
    cuts_on = Counter(key for seed in menu.seeds for key, _ in menu.port_values(seed))
    listed = changed | {key for key, count in cuts_on.items() if count <= menu.triggers[key].program.threshold_ports}
    for seed in menu.seeds:
        for key, value in (each for each in menu.port_values(seed) if each[0] in listed):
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
    bits = _bits(menu)
    cuts = {
        seed.name: {
            "bit": bits[seed.name],
            "earlier_threshold": seed.settings.threshold,
            "threshold": seed.threshold,
            "code": _code(seed),
        }
        for seed in menu.seeds
        if seed.cut and seed.cut.has_threshold and seed.threshold is not None
    }
    return {"triggers": list(triggers.values()), "cuts": cuts}


def _code(seed: Seed) -> int | None:
    """The least pT code that passes the threshold, if that is one number wherever the cut has it."""
    assert seed.cut and seed.threshold is not None
    codes = set()
    for comparison in thresholded(seed.cut.term):
        collection = pt_of(comparison.parts[0])
        if not collection or not has_scale(collection, "pt"):
            return None
        scale = scale_of(collection, "pt")
        steps = round((seed.threshold - scale.offsets[0]) / scale.steps[0], 9)
        code = max(least_passing(comparison.operation, steps), 0)
        codes.add(code if code <= scale.high[0] else None)
    return codes.pop() if len(codes) == 1 else None


def _bits(menu: Menu) -> dict[str, int]:
    """Each seed's index in the prescale table, or else its own bit, or else the lowest that is free."""
    rows, seeds = menu.table.seeds if menu.table else {}, (*menu.seeds, *menu.left_out)
    in_table = {row.bit for row in rows.values()}
    taken = in_table | {seed.bit for seed in seeds}
    free, bits = (bit for bit in itertools.count() if bit not in taken), {}
    for seed in seeds:
        row = rows.get(seed.name.casefold())
        bit = row.bit if row and row.bit is not None else None if seed.bit in in_table else seed.bit
        bits[seed.name] = next(free) if bit is None else bit
    return bits


def write_tuned(staged: Path, folder: Path, menu: Menu, input_hz: float, budget_hz: float | None) -> None:
    """The menu stands alone: it has its prescales, and its paths start from `folder`."""

    def place(key: str) -> str:
        return os.path.relpath(menu.triggers[key].folder.resolve(), folder.resolve())

    named = {key: place(key) for key in menu.triggers if key in menu.settings.triggers}
    order = {name: at for at, name in enumerate(menu.settings.seeds)}
    seeds, every = {}, sorted((*menu.seeds, *menu.left_out), key=lambda seed: order.get(seed.name, len(order)))
    for seed in every:
        fields = seed.settings.model_dump(
            mode="json", exclude_defaults=True, exclude={"threshold_value", "working_point"}
        )
        fields |= {"threshold": seed.threshold} if seed.has_threshold else {}
        fields |= {"tune": False} if seed.settings.tune is None else {}
        # Test vectors give a stored bit only by its number, which came from the table.
        fields |= {"bit": seed.bit} if seed.bit is not None and not (seed.cut or seed.trigger) else {}
        if key := seed.trigger:
            fields |= {"trigger": key if key in named else place(key), "program_hash": menu.triggers[key].program.hash}
        seeds[seed.name] = fields | {"prescale": seed.prescale}
    kept = menu.settings.model_dump(
        mode="json", exclude_defaults=True, exclude={"bunches", "prescales", "stored", "seeds"}
    )
    document = kept | {"input_rate": input_hz, "budget": budget_hz, "triggers": named, "seeds": seeds}
    write_menu(staged / "tuned-menu.yaml", document)
    bits = _bits(menu)
    rows = (PrescaleRow(seed.name, bits[seed.name], seed.prescale) for seed in every)
    write_prescales(staged / "prescales.csv", menu.table or Prescales(), rows)
    (staged / "thresholds.json").write_text(json.dumps(firmware_thresholds(menu), indent=1))
