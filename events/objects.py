"""Finds the objects among a file's columns, and sorts and pads them into the slots."""

import re
from dataclasses import replace

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import simplified
from qtrigger.events.columns import Column, Columns, Lists, listed, side_by_side
from qtrigger.events.layout import FEATURE_COUNT, FEATURE_NAMES, FIELDS, KINDS, SLOT_COUNT
from qtrigger.events.reading import Branches, Collection
from qtrigger.events.sources import Source, column_source, feature_source, flat

_LEVEL1 = {"met": "L1EtSum", "electron": "L1EG", "muon": "L1Mu", "jet": "L1Jet"}
_MISSING_ET_TYPE = 2
_OFFLINE = {"met": ("MET", "PFMET", "PuppiMET", "MissingET")} | {
    kind: (kind, f"{kind}s") for kind in ("electron", "muon", "jet")
}
_SLOT_COLUMN = re.compile(r"(met|electron|ele|el|eg|e|muon|mu|jet|j)(\d*)(pt|eta|phi)")
_KIND_BY_START = {"me": "met", "mu": "muon", "e": "electron", "j": "jet"}


def object_source(table: Columns, branches: Branches | None) -> Source:
    """Uses `branches` if the file has their columns, and otherwise the first known naming scheme that fits."""
    mapped = branches if branches and any(table.find(each.pt) for each in branches.collections.values()) else None
    if found := mapped or _level1(table) or _offline(table):
        return _from_collections(table, found)
    if source := _by_slot(table) or _by_position(table):
        return source
    for collection in branches.collections.values() if branches else ():
        table.require(collection.pt)
    momenta = [name for name in table.names if simplified(name).endswith("pt")]
    raise InputError(
        f"{table.origin}: has no MET, electrons, muons and jets under the names of NanoAOD, of Delphes or of the "
        f"slots ({FEATURE_NAMES[0]} to {FEATURE_NAMES[-1]}). Map its columns under `branches` in the recipe or menu. "
        f"It has {listed(momenta or table.names) or 'no columns of numbers'}."
    )


def _collection(table: Columns, kind: str, prefixes: tuple[str, ...]) -> Collection | None:
    for prefix in prefixes:
        pt, eta, phi = (table.find(f"{prefix}_{field}") for field in FIELDS)
        pt = pt or (table.find(f"{prefix}_MET") if kind == "met" else None)
        if pt and phi and (eta or kind == "met"):
            return Collection(pt=pt, eta=None if kind == "met" else eta, phi=phi)
    return None


def _level1(table: Columns) -> Branches | None:
    found = {}
    for kind, prefix in _LEVEL1.items():
        if not (collection := _collection(table, kind, (prefix,))):
            return None
        # The neighbouring bunch crossings are stored too.
        where = {crossing: 0} if (crossing := table.find(f"{prefix}_bx")) else {}
        where |= {table.require(f"{prefix}_etSumType"): _MISSING_ET_TYPE} if kind == "met" else {}
        found[kind] = collection.model_copy(update={"where": where})
    return Branches.model_validate(found | {"level1": True})


def _offline(table: Columns) -> Branches | None:
    found = {kind: _collection(table, kind, prefixes) for kind, prefixes in _OFFLINE.items()}
    return Branches.model_validate(found) if all(found.values()) else None


def _from_collections(table: Columns, branches: Branches) -> Source:
    groups = {
        kind: [table.require(name) for name in (each.pt, each.eta or each.pt, each.phi, *each.where)]
        for kind, each in branches.collections.items()
    }
    names = list(dict.fromkeys(name for group in groups.values() for name in group))

    def assemble(columns: list[Column]) -> np.ndarray:
        found = dict(zip(names, map(_as_lists, columns), strict=True))
        wide = any(found[name].values.dtype != np.float32 for group in groups.values() for name in group[:3])
        events = np.zeros((len(found[names[0]].counts), SLOT_COUNT, 3), np.float64 if wide else np.float32)
        for kind, group in groups.items():
            if any(not np.array_equal(found[name].counts, found[group[0]].counts) for name in group):
                raise InputError(f"{table.origin}: {listed(group)} do not have the same length in each event.")
            _fill(events, KINDS[kind], [found[name] for name in group], branches.collections[kind])
        return flat(events)

    mapping = {
        kind: ", ".join(dict.fromkeys(groups[kind][:3]))
        + "".join(f", where {name} = {value:g}" for name, value in each.where.items())
        for kind, each in branches.collections.items()
    }
    source = column_source(table, names, FEATURE_COUNT, assemble)
    return replace(source, offline=not branches.level1, unit=branches.unit, mapping=tuple(mapping.items()))


def _as_lists(column: Column) -> Lists:
    return column if isinstance(column, Lists) else Lists(np.ones(len(column), np.int64), column)


def _fill(events: np.ndarray, slots: range, columns: list[Lists], collection: Collection) -> None:
    """Puts the hardest objects of each event in the slots. The columns are pT, eta, phi and those of `where`."""
    pt, event = columns[0].values, columns[0].events
    kept = pt != 0
    for column, value in zip(columns[3:], collection.where.values(), strict=True):
        kept &= column.values == value
    chosen = np.flatnonzero(kept)
    # An impossible pT goes first, so that it reaches the check and is not cut off in silence.
    key = np.where(pt[chosen] > 0, -pt[chosen].astype(np.float64), -np.inf)
    event = event[chosen]
    if ((key[1:] < key[:-1]) & (event[1:] == event[:-1])).any():
        chosen = chosen[np.lexsort((key, event))]
    counts = np.bincount(event, minlength=len(events))
    rank = np.arange(len(event)) - (np.cumsum(counts) - counts)[event]
    fits = rank < len(slots)
    for field in range(3) if collection.eta and slots != KINDS["met"] else (0, 2):
        events[event[fits], slots.start + rank[fits], field] = columns[field].values[chosen[fits]]


def _by_slot(table: Columns) -> Source | None:
    """Columns such as jet1_pt, counted from 0 or from 1. Each kind needs its first slot."""
    found = {}
    for name in table.names:
        if match := _SLOT_COLUMN.fullmatch(simplified(name)):
            kind = _KIND_BY_START.get(match[1][:2]) or _KIND_BY_START[match[1][0]]
            found[kind, int(match[2] or 1), match[3]] = name
    places, mapping = {}, {}
    for kind, slots in KINDS.items():
        first = 0 if (kind, 0, "pt") in found else 1
        if (kind, first, "pt") not in found:
            return None
        for rank, slot in enumerate(slots, first):
            for field in (("pt", "phi") if kind == "met" else FIELDS) if (kind, rank, "pt") in found else ():
                name = found.get((kind, rank, field)) or table.require(FEATURE_NAMES[3 * slot + FIELDS.index(field)])
                places[name] = 3 * slot + FIELDS.index(field)
        mapping[kind] = f"{found[kind, first, 'pt']} to {list(places)[-1]}"

    def assemble(columns: list[Column]) -> np.ndarray:
        values = side_by_side(table, list(places), columns)
        events = np.zeros((len(values), FEATURE_COUNT))
        events[:, list(places.values())] = values
        return events

    return replace(column_source(table, list(places), FEATURE_COUNT, assemble), mapping=tuple(mapping.items()))


def _by_position(table: Columns) -> Source | None:
    """57 columns, or 76 with the classes, whose names are at most a numbering."""
    if len(table.names) not in (FEATURE_COUNT, 4 * SLOT_COUNT) or len({re.sub(r"\d", "", n) for n in table.names}) > 1:
        return None
    names = [name for at, name in enumerate(table.names) if len(table.names) == FEATURE_COUNT or at % 4 < 3]
    return feature_source(table, names)
