"""Finds the objects among a file's columns: as lists, or in a column for each slot."""

import re
from dataclasses import replace

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import simplified
from qtrigger.events.codes import MAX_FEATURES
from qtrigger.events.columns import Column, Columns, in_numbered_order, listed, side_by_side
from qtrigger.events.layout import ADC2021, FEATURE_COUNT, FEATURE_NAMES, FIELDS, KINDS, SLOT_COUNT, Layout
from qtrigger.events.reading import Reading
from qtrigger.events.schemes import ColumnContents, level1_contents, mapped_contents, offline_contents
from qtrigger.events.sources import Source, column_source, without_classes

_SLOT_COLUMN = re.compile(r"(met|electron|ele|el|eg|e|muon|mu|jet|j)(\d*)(pt|eta|phi)")
_KIND_BY_START = {"me": "met", "mu": "muon", "e": "electron", "j": "jet"}


class NoObjectsError(InputError):
    """The table may still hold plain features."""


def object_source(table: Columns, how: Reading) -> Source:
    """Uses any `branches` that fit the file, and otherwise the first known naming scheme that does."""
    collections = how.branches.collections.values() if how.branches else ()
    mapped = [column for each in collections for column in each.columns.values()]
    if how.branches and mapped and (how.strict or table.find(*mapped)):
        return _from_lists(mapped_contents(table, how.branches, how.unit))
    if contents := level1_contents(table, how.unit):
        return _from_lists(contents)
    contents = offline_contents(table, how.unit)
    if not KINDS.keys() <= contents.groups.keys():
        slotted = _in_own_layout(table, how.layout) or _by_slot(table) or _by_position(table, how.layout)
        if slotted:
            return replace(slotted, external=True, unit=how.unit)
    if any(contents.has(name) for name in (*contents.groups, *how.layout.places, *how.collections)):
        return _from_lists(contents)
    for column in mapped:
        table.require(column)
    momenta = [name for name in table.names if simplified(name).endswith("pt")]
    raise NoObjectsError(
        f"{table.origin}: has no MET, electrons, muons and jets under the names of NanoAOD, of Delphes or of the "
        f"slots ({how.layout.names[0]} to {how.layout.names[-1]}). Map its columns under `branches` in the recipe or "
        f"menu. It has {listed(momenta or table.names) or 'no columns of numbers'}."
    )


def without_values(table: Columns) -> Source:
    """Events with no values, for work that needs only their columns."""
    reader = table.select(table.names[:1])
    source = Source(table.origin, reader.count, 0, lambda start, stop: np.empty((stop - start, 0)), columns=table)
    return replace(source, chunk_events=reader.chunk_events, synthetic=table.synthetic, external=True)


def _from_lists(contents: ColumnContents) -> Source:
    offline = contents.table.offline or not contents.level1
    return replace(without_values(contents.table), contents=contents, offline=offline, unit=contents.unit)


def _placed(table: Columns, layout: Layout, places: dict[str, int]) -> Source:
    """The named columns at those places of the layout, and zeros elsewhere."""

    def assemble(columns: list[Column]) -> np.ndarray:
        values = side_by_side(table, list(places), columns)
        events = np.zeros((len(values), layout.size))
        events[:, list(places.values())] = values
        return events

    return replace(column_source(table, list(places), layout.size, assemble), layout=layout, synthetic=table.synthetic)


def _in_own_layout(table: Columns, layout: Layout) -> Source | None:
    """A column for each port of a layout that is not ADC2021's. A scalar may go by its name alone."""
    places = {}
    for slots in layout.collections if layout.names != FEATURE_NAMES else ():
        for place, field in zip(layout.places[slots.name].ravel(), slots.fields * slots.count, strict=True):
            alone = [slots.name] if len(slots.names) == 1 else []
            if column := table.find(layout.names[place], *alone):
                places[column] = int(place)
            elif slots.defaults.get(field) != 0:
                return None
    return _placed(table, layout, places) if places else None


def _by_slot(table: Columns) -> Source | None:
    """Columns such as jet1_pt, counted from 0 or from 1. Each kind needs its first slot."""
    found: dict[tuple[str, int, str], str] = {}
    for name in table.names:
        if match := _SLOT_COLUMN.fullmatch(simplified(name)):
            kind = _KIND_BY_START.get(match[1][:2]) or _KIND_BY_START[match[1][0]]
            if (other := found.setdefault((kind, int(match[2] or 1), match[3]), name)) != name:
                raise InputError(f"{table.origin}: {other} and {name} stand for the same slot. Remove one.")
    ranks = {kind: sorted(rank for of, rank, field in found if (of, field) == (kind, "pt")) for kind in KINDS}
    if not all(each and each[0] <= 1 for each in ranks.values()):
        return None
    # A table may have more slots than ADC2021, and a menu sees those too.
    counts = {kind: each[-1] - each[0] + 1 for kind, each in ranks.items() if kind != "met"}
    layout = Layout(
        tuple(replace(each, count=max(each.count, counts.get(each.name, 1))) for each in ADC2021.collections)
    )
    if layout.size > MAX_FEATURES:
        raise InputError(f"{table.origin}: its slots would take {layout.size:,} values; the limit is {MAX_FEATURES:,}.")
    places = {}
    for kind, own in ranks.items():
        for rank in own[: layout[kind].count]:
            for field in ("pt", "phi") if kind == "met" else FIELDS:
                place = int(layout.columns(field, kind)[rank - own[0]])
                places[found.get((kind, rank, field)) or table.require(layout.names[place])] = place
    return _placed(table, layout, places)


def _by_position(table: Columns, layout: Layout) -> Source | None:
    """A column for each value, or ADC2021's 76 with the classes, whose names are at most a numbering."""
    names, with_classes = in_numbered_order(table.names) or [], len(table.names) == 4 * SLOT_COUNT != layout.size
    if not names:
        return None
    if not with_classes:
        fitting = [each for each in (layout, ADC2021) if each.size == len(names)]
        return _placed(table, fitting[0], {name: at for at, name in enumerate(names)}) if fitting else None
    whole = column_source(table, names, FEATURE_COUNT, lambda columns: side_by_side(table, names, columns))

    def read(start: int, stop: int) -> np.ndarray:
        return without_classes(whole.read(start, stop).reshape(-1, SLOT_COUNT, 4), table.origin, start)

    return replace(whole, read=read, layout=ADC2021, synthetic=table.synthetic)
