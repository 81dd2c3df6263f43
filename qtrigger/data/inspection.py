"""Says what files hold, and how they will be read."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.columns import PILEUP_NAMES, WEIGHT_NAMES
from qtrigger.events.files import Files, expanded, file_source, split_location
from qtrigger.events.formats import file_arrays, file_columns
from qtrigger.events.layout import FEATURE_COUNT, KINDS
from qtrigger.events.reading import Reading
from qtrigger.events.samples import Sample
from qtrigger.events.sources import Source

INSPECTED_EVENTS = 10_000


def inspect(files: Files, *, recipe: str | Path | None = None, unit: str | None = None) -> dict[str, Any]:
    """What each file holds and how it will be read. Its objects are summarised from its first events."""
    how = reading_for(recipe, unit)
    found = [_inspected(location, how) for location in expanded(files)]
    return {"events": sum(each["events"] for each in found), "files": found}


def _inspected(location: str, how: Reading) -> dict[str, Any]:
    source, objects, problem = None, {}, None
    try:
        source = file_source(location, how=how)
        if source.features == FEATURE_COUNT and how.objects:
            head = Sample((replace(source, count=min(source.count, INSPECTED_EVENTS)),))
            momenta = np.concatenate(list(head.map_measured(True, lambda chunk: chunk.values[:, 0::3])))
            objects = {kind: _summary(momenta[:, slots]) for kind, slots in KINDS.items()}
    except InputError as error:
        # What other commands would say of this file is part of the answer.
        problem = str(error)
    source = source or _without_objects(location, how, problem)
    table = source.columns or file_columns(split_location(location)[0])
    return {
        "file": location,
        "format": table.kind,
        "events": source.count,
        "features": source.features,
        "synthetic": source.synthetic,
        "offline_objects": source.offline,
        "unit": source.unit or "GeV",
        "mapping": dict(source.mapping),
        "objects": objects,
        "weights": table.find(*WEIGHT_NAMES),
        "pileup": table.find(*PILEUP_NAMES),
        "bits": stored_bits(source),
        "columns": list(table.names),
        "problem": problem,
    }


def _without_objects(location: str, how: Reading, problem: str | None) -> Source:
    """A file that has no objects may still serve, as scores, features or stored bits."""
    path, tree = split_location(location)
    if array := (file_arrays(path) or {}).get(""):
        return Source(location, array.shape[0] if array.shape else 1, 0, lambda start, stop: array[start:stop])
    if not file_columns(path, tree).names:
        raise InputError(problem)
    return file_source(location, how=Reading(objects=False, features=0, branches=how.branches))


def _summary(momenta: np.ndarray) -> dict[str, float | None]:
    present = momenta[momenta > 0]
    return {
        "per_event": len(present) / len(momenta),
        "median_pt": float(np.median(present)) if len(present) else None,
        "highest_pt": float(present.max()) if len(present) else None,
    }


def reading_for(recipe: str | Path | None, unit: str | None) -> Reading:
    if recipe is None:
        return Reading(unit=unit)
    from qtrigger.recipes.files import load_recipe

    return load_recipe(recipe, unit=unit).reading


def stored_bits(source: Source) -> list[str]:
    """The columns that hold the decisions of Level-1 seeds."""
    return [name for name in source.columns.names if name.startswith("L1_")] if source.columns else []
