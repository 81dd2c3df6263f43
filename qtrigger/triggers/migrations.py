"""Reads the JSON of an earlier trigger folder as today's. The files themselves stay as they are.

Format 2 stores a layout, and trained networks as graphs. It renames `taps`, and a compiled model has no recipe.
It lists the ports that the user saved; in format 1, they are not known.
"""

from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from qtrigger.core.fixed_point import FixedFormat
from qtrigger.events.layout import ADC2021, Layout, Slots


def record_from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    recipe = record["recipe"] if "models" in record["recipe"] else None
    inputs = record["inputs"] | {"layout": _layout(recipe) if record["inputs"]["objects"] else None}
    return {"saved_ports": None} | record | {"probes": record["taps"], "recipe": recipe, "inputs": inputs}


def _layout(recipe: dict[str, Any] | None) -> Layout:
    """ADC2021's slots by falling pT, with the muons' raw angles. Kinds that a mapping left out were empty."""
    branches = recipe and recipe["data"].get("branches")

    def migrated(slots: Slots) -> Slots:
        empty = dict.fromkeys(slots.fields, 0.0) if branches and not branches.get(slots.name) else {}
        return replace(slots, raw_angles=slots.name == "muon", defaults=slots.defaults | empty)

    return Layout(tuple(map(migrated, ADC2021.collections)))


def model_from_version_1(model: dict[str, Any]) -> dict[str, Any]:
    from qtrigger.models.networks.dense import Layer, dense_graph

    for owner, key, name in ((model["front"], "embedding", "embedding"), (model["head"], "network", "head")):
        if network := owner.get(key):
            layers = TypeAdapter(list[Layer]).validate_python(network["layers"])
            owner[key] = dense_graph(name, FixedFormat(**network["input_format"]), layers)
    return model
