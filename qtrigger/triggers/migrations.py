"""Reads the JSON of an earlier trigger folder as today's. The files themselves stay as they are.

Format 2 stores trained networks as graphs, calls the probes `probes`, and gives a compiled model no recipe.
"""

from typing import Any

from pydantic import TypeAdapter

from qtrigger.core.fixed_point import FixedFormat


def record_from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    return record | {"probes": record["taps"], "recipe": record["recipe"] if "models" in record["recipe"] else None}


def model_from_version_1(model: dict[str, Any]) -> dict[str, Any]:
    from qtrigger.models.networks.dense import Layer, dense_graph

    for owner, key, name in ((model["front"], "embedding", "embedding"), (model["head"], "network", "head")):
        if network := owner.get(key):
            layers = TypeAdapter(list[Layer]).validate_python(network["layers"])
            owner[key] = dense_graph(name, FixedFormat(**network["input_format"]), layers)
    return model
