"""Says what files hold, and how they will be read."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.results import Result
from qtrigger.events.collections import ObjectLists
from qtrigger.events.columns import IDENTIFIER_NAMES, PILEUP_NAMES, WEIGHT_NAMES, listed
from qtrigger.events.files import Files, expanded, file_source, split_location
from qtrigger.events.formats import file_arrays, file_columns
from qtrigger.events.layout import FEATURE_COUNT
from qtrigger.events.reading import Reading
from qtrigger.events.sources import Source
from qtrigger.report.parts import Table

INSPECTED_EVENTS = 10_000


class ObjectSummary(Result):
    per_event: float
    median_pt: float | None
    highest_pt: float | None

    def __str__(self) -> str:
        sizes = f"; pT {self.median_pt:.1f} GeV (median) to {self.highest_pt:.1f}" if self.per_event else ""
        return f"{self.per_event:.2f} an event{sizes}"


class InspectedFile(Result):
    """`mapping` says which branches each kind of object is read from. `problem` is what other commands would say."""

    file: str
    format: str
    events: int
    features: int
    synthetic: bool
    offline_objects: bool
    reduced_objects: bool
    unit: str
    mapping: dict[str, str]
    objects: dict[str, ObjectSummary]
    weights: str | None
    pileup: str | None
    identifiers: list[str]
    bits: list[str]
    columns: list[str]
    problem: str | None

    def table(self) -> Table:
        rows = [[kind, self.mapping.get(kind, f"{kind}_*"), str(each)] for kind, each in self.objects.items()]
        if not rows:
            rows.append(["values", f"{self.features} plain features" if self.features else "none", ""])
            if self.columns:
                rows.append(["columns", listed(self.columns), ""])
        rows += [["weights", self.weights or "none", ""], ["pile-up", self.pileup or "none", ""]]
        rows.append(["identifiers", listed(self.identifiers) or "none", ""])
        rows.append(["stored bits", listed(self.bits, 3) or "none", ""])
        note = (
            "These are offline objects, so rates from them only approximate Level 1's. " if self.offline_objects else ""
        )
        note += (
            "These are central NanoAOD's reduced objects: the softer ones are missing. " if self.reduced_objects else ""
        )
        title = f"{self.file}: {self.format}, {self.events:,} {'synthetic ' if self.synthetic else ''}events"
        return Table(title, ["What", "Read from", "In its first events"], rows, note + (self.problem or ""))


def inspect(files: Files, *, recipe: str | Path | None = None, unit: str | None = None) -> dict[str, Any]:
    """What each file holds and how it will be read. Its objects are summarised from its first events."""
    how = reading_for(recipe, unit)
    found = [_inspected(location, how) for location in expanded(files)]
    return {"events": sum(each.events for each in found), "files": [each.as_json() for each in found]}


def _inspected(location: str, how: Reading) -> InspectedFile:
    source, objects, problem = None, {}, None
    try:
        source = file_source(location, how=how)
        if (contents := source.contents) and source.count:
            read = contents.reader({name: () for name in (*contents.mapping, *how.layout.places) if contents.has(name)})
            objects = {name: _summary(lists) for name, lists in read(0, min(source.count, INSPECTED_EVENTS)).items()}
    except InputError as error:
        problem = str(error)
    source = source or _without_objects(location, how, problem)
    table = source.columns or file_columns(split_location(location)[0])
    return InspectedFile(
        file=location,
        format=table.kind,
        events=source.count,
        features=source.features or (FEATURE_COUNT if objects else 0),
        synthetic=source.synthetic,
        offline_objects=source.offline,
        reduced_objects=bool(source.floors),
        unit=source.unit or "GeV",
        mapping=source.contents.mapping if source.contents else {},
        objects=objects,
        weights=table.find(*WEIGHT_NAMES),
        pileup=table.find(*PILEUP_NAMES),
        identifiers=[name for spellings in IDENTIFIER_NAMES if (name := table.find(*spellings))],
        bits=stored_bits(source),
        columns=list(table.names),
        problem=problem,
    )


def _without_objects(location: str, how: Reading, problem: str | None) -> Source:
    """A file that has no objects may still serve, as scores, features or stored bits."""
    path, tree = split_location(location)
    if array := (file_arrays(path) or {}).get(""):
        return Source(location, array.shape[0] if array.shape else 1, 0, lambda start, stop: array[start:stop])
    if not file_columns(path, tree).names:
        raise InputError(problem)
    return file_source(location, how=Reading(objects=False, features=0, branches=how.branches))


def _summary(lists: ObjectLists) -> ObjectSummary:
    present = lists.fields["pt"][lists.fields["pt"] > 0]
    median, highest = (float(np.median(present)), float(present.max())) if len(present) else (None, None)
    return ObjectSummary(per_event=len(present) / len(lists.counts), median_pt=median, highest_pt=highest)


def reading_for(recipe: str | Path | None, unit: str | None) -> Reading:
    if recipe is None:
        return Reading(unit=unit)
    from qtrigger.recipes.files import load_recipe

    return load_recipe(recipe, unit=unit).reading


def stored_bits(source: Source) -> list[str]:
    """The columns that hold the decisions of Level-1 seeds."""
    return [name for name in source.columns.names if re.match(r"L1_|bit_\d+$", name)] if source.columns else []
