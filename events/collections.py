"""Whole collections of objects, as files hold them, and the cut that puts them in a layout's slots."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import numba
import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.checks import EVENTS_FOR_UNIT, looks_like_mev, require_unit, tells_unit
from qtrigger.events.codes import as_floats
from qtrigger.events.columns import listed
from qtrigger.events.layout import FIELDS, Floors, Layout, Slots


@dataclass(frozen=True)
class ObjectLists:
    """Event i has `counts[i]` objects, in the file's order. One with a pT of 0 is absent."""

    counts: np.ndarray
    fields: dict[str, np.ndarray]

    def __getitem__(self, rows: np.ndarray | slice) -> "ObjectLists":
        """The events of a slice or of a mask."""
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self.counts))
            objects: np.ndarray | slice = slice(int(self.counts[:start].sum()), int(self.counts[:stop].sum()))
        else:
            objects = np.repeat(rows, self.counts)
        return ObjectLists(self.counts[rows], {name: values[objects] for name, values in self.fields.items()})

    @property
    def events(self) -> np.ndarray:
        """The event of each object."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def where(self, kept: np.ndarray) -> "ObjectLists":
        if kept.all():
            return self
        counts = np.bincount(self.events[kept], minlength=len(self.counts))
        return ObjectLists(counts, {name: values[kept] for name, values in self.fields.items()})

    def summed(self, field: str) -> np.ndarray:
        """Over each event's objects."""
        return _sums(self.counts.astype(np.int64, copy=False), self.fields[field])

    def hardest(self, count: int) -> np.ndarray:
        """For each event, the numbers of that many objects by falling pT, and then -1. Ties keep their order."""
        return _first_objects(self.counts.astype(np.int64, copy=False), self.fields["pt"], count, True)


Collections = dict[str, ObjectLists]
# The fields to read of each collection.
Wanted = Mapping[str, Iterable[str]]
ReadCollections = Callable[[int, int], Collections]


@dataclass(frozen=True, kw_only=True)
class Contents(ABC):
    """The collections of one file. Values are physical, and a sum or a count has one entry in each event.

    `floors` are those of a file that lacks the softer objects. Values that are `on_grid` came from hardware integers.
    If `hardware_order` is false, the file's order means nothing to a trigger; `resorted` objects have lost the
    hardware's, and muons that are `stripped` have lost their qualities. `mapping` names each collection's columns.
    """

    origin: str
    unit: str | None = None
    floors: Floors | None = None
    on_grid: bool = False
    hardware_order: bool = False
    resorted: bool = False
    stripped: bool = False

    @abstractmethod
    def has(self, collection: str, field: str = "pt") -> bool: ...

    @abstractmethod
    def is_sum(self, collection: str) -> bool:
        """Whether it is a sum or a count, and not a list of objects."""

    @abstractmethod
    def _reader(self, wanted: dict[str, list[str]]) -> ReadCollections: ...

    @property
    @abstractmethod
    def mapping(self) -> dict[str, str]: ...

    def is_hardware(self, collection: str) -> bool:
        """Whether its values are those of the Global Trigger's integers, if perhaps stored as floats."""
        return False

    def most_objects(self, collection: str) -> int | None:
        """For a file that has cut its objects to some slots already."""
        return None

    def reader(self, wanted: Wanted) -> ReadCollections:
        """Reads those fields in GeV, and always the pT. An impossible pT or angle is an error."""
        fields = {name: list(dict.fromkeys([*(["pt"] if self.has(name) else []), *wanted[name]])) for name in wanted}
        if missing := [f"{name}.{field}" for name in fields for field in fields[name] if not self.has(name, field)]:
            raise InputError(f"{self.origin}: has no {listed(missing, 8)}. It has {listed(self.mapping) or 'nothing'}.")
        read = self._reader(fields)
        return read if self.on_grid else lambda start, stop: self._checked(read(start, stop), start)

    def _checked(self, collections: Collections, first: int) -> Collections:
        for name, lists in collections.items():
            for field in (field for field in FIELDS if field in lists.fields):
                values = lists.fields[field]
                if not (possible := np.isfinite(values) & ((values >= 0) if field == "pt" else True)).all():
                    at = int(np.argmin(possible))
                    event = lists.events[at]
                    number = "" if self.is_sum(name) else at - lists.counts[:event].sum() + 1
                    cause = "a pT cannot be negative" if np.isfinite(values[at]) else "every value must be finite"
                    where = f"{name}{number}_{field} of event {first + event:,}"
                    raise InputError(f"{self.origin}: {where} is {values[at]:g}; {cause}.")
        with_pt = {name: lists for name, lists in collections.items() if "pt" in lists.fields}
        if with_pt and tells_unit(first, len(next(iter(with_pt.values())).counts)):
            require_unit(self.origin, _first_momenta(with_pt), self.unit)
        for name, lists in with_pt.items() if self.unit == "MeV" else ():
            collections[name] = replace(lists, fields=lists.fields | {"pt": lists.fields["pt"] / np.float64(1000)})
        return collections

    def is_in_mev(self, events: int) -> bool:
        """Whether the first of its events cannot be in GeV."""
        read = self._reader({name: ["pt"] for name in self.mapping if self.has(name)})
        return looks_like_mev(_first_momenta(read(0, min(events, EVENTS_FOR_UNIT))))

    def lacking(self, layout: Layout) -> dict[str, list[str]]:
        """The fields of each collection that a trigger needs and this file does not have."""
        found = {
            slots.name: [
                field for field in slots.fields if not self.has(slots.name, field) and field not in slots.defaults
            ]
            for slots in layout.collections
        }
        return {name: fields for name, fields in found.items() if fields}

    def require_unconverted(self, layout: Layout) -> None:
        """It is an error if a conversion took away something that the layout depends on."""
        if self.stripped and any("quality" in slots.floors for slots in layout.objects):
            raise InputError(
                f"{self.origin}: its Level-1 muons lost their qualities when it was converted, and the trigger drops "
                "those of low quality. Give the original files."
            )
        if self.resorted and any(slots.hardware_order for slots in layout.objects):
            raise InputError(
                f"{self.origin}: its Level-1 objects were sorted by pT, and the trigger reads them in the hardware's "
                "order. Give the original files, or convert them again with --hardware-order."
            )

    def fields_for(self, layout: Layout) -> dict[str, list[str]]:
        """What `slotted` needs to have read. It is an error if the file cannot fill the layout."""
        self.require_unconverted(layout)
        if lacking := self.lacking(layout):
            names = (f"{name} ({', '.join(fields)})" if self.has(name) else name for name, fields in lacking.items())
            raise InputError(
                f"{self.origin}: has no {listed(names, 12)}, which the trigger reads. Give files that have them, map "
                "their columns under `branches`, or build the trigger without them."
            )
        for slots in layout.objects:
            if (most := self.most_objects(slots.name)) and most < slots.count - slots.spare:
                raise InputError(f"{self.origin}: keeps {most} slots for {slots.name}; the trigger has {slots.count}.")
        stored = {slots.name: self._stored_fields(slots).values() for slots in layout.collections}
        return {name: list(fields) for name, fields in stored.items() if fields}

    def _stored_fields(self, slots: Slots) -> dict[str, str]:
        """The file's name for each field that it has."""
        stored = {field: field for field in slots.fields if self.has(slots.name, field)}
        raw = slots.raw_angles and self.has(slots.name, "raw_eta")
        return stored | ({"eta": "raw_eta", "phi": "raw_phi"} if raw else {})

    def slotted(self, layout: Layout, collections: Collections) -> np.ndarray:
        """The events as rows of the layout, from collections with its `fields_for`."""
        in_file = {slots.name: self._stored_fields(slots) for slots in layout.collections}
        arrays = [collections[name].fields[field] for name, stored in in_file.items() for field in stored.values()]
        wide = not self.on_grid and any(array.dtype.itemsize > 4 for array in arrays)
        events = np.zeros(
            (len(next(iter(collections.values())).counts), layout.size), np.float64 if wide else np.float32
        )
        for slots in (slots for slots in layout.collections if slots.name in collections):
            lists, stored = collections[slots.name], in_file[slots.name]
            by_pt = not (slots.kind == "objects" and slots.hardware_order and self.hardware_order)
            first = lists.fields["value" if slots.kind == "count" else "pt"]
            objects = _first_objects(lists.counts.astype(np.int64, copy=False), first, slots.count, by_pt)
            fields = (
                lists.fields[stored[field]] if field in stored else (first > 0) * slots.defaults.get(field, 0.0)
                for field in slots.fields
            )
            values = tuple(np.require(each, events.dtype, ("C", "W")) for each in fields)
            _fill(events, layout.places[slots.name][0, 0], objects, values)
        return events


@dataclass(frozen=True, kw_only=True)
class SlotContents(Contents):
    """Of events that come as rows of a layout."""

    layout: Layout
    read: Callable[[int, int], np.ndarray]
    hardware_order: bool = True

    def has(self, collection: str, field: str = "pt") -> bool:
        return collection in self.layout and field in self.layout[collection].fields

    def is_sum(self, collection: str) -> bool:
        return collection in self.layout and self.layout[collection].kind != "objects"

    def most_objects(self, collection: str) -> int | None:
        return self.layout[collection].count if collection in self.layout else None

    @property
    def mapping(self) -> dict[str, str]:
        return {slots.name: "its slots" for slots in self.layout.collections}

    def _reader(self, wanted: dict[str, list[str]]) -> ReadCollections:
        return lambda start, stop: unslotted(self.layout, self.read(start, stop), wanted)


def _first_momenta(collections: Collections) -> np.ndarray:
    return np.hstack([[], *(lists[:EVENTS_FOR_UNIT].fields["pt"] for lists in collections.values())])


def unslotted(layout: Layout, events: np.ndarray, wanted: Wanted) -> Collections:
    """Rows of a layout as collections, with an entry for each slot."""
    events, collections = as_floats(events), {}
    for name, fields in wanted.items():
        values = _by_field(events, np.array([layout.columns(field, name) for field in fields], np.uint64))
        collections[name] = ObjectLists(
            np.full(len(events), layout[name].count), dict(zip(fields, values, strict=True))
        )
    return collections


@numba.njit(cache=True, nogil=True)
def _by_field(events: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """From the columns of each (field, slot), a row for each field. One pass keeps the events in the cache."""
    fields, slots = columns.shape
    values = np.empty((fields, len(events) * slots), events.dtype)
    for event in range(len(events)):
        for field in range(fields):
            for slot in range(slots):
                values[field, np.uint64(event * slots + slot)] = events[event, columns[field, slot]]
    return values


@numba.njit(cache=True, nogil=True)
def _sums(counts: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums, start = np.zeros(len(counts)), 0
    for event, count in enumerate(counts):
        for at in range(start, start + count):
            sums[event] += values[np.uint64(at)]
        start += count
    return sums


@numba.njit(cache=True, nogil=True)
def _first_objects(counts: np.ndarray, pt: np.ndarray, slots: int, by_pt: bool) -> np.ndarray:
    chosen, start = np.full((len(counts), slots), -1, np.int32), 0
    for event, count in enumerate(counts):
        for number in range(count if by_pt else min(count, slots)):
            slot = min(number, slots)
            while by_pt and slot and pt[start + number] > pt[chosen[event, slot - 1]]:
                if slot < slots:
                    chosen[event, slot] = chosen[event, slot - 1]
                slot -= 1
            if slot < slots:
                chosen[event, slot] = start + number
        start += count
    return chosen


@numba.njit(cache=True, nogil=True)
def _fill(events: np.ndarray, start: int, objects: np.ndarray, fields: tuple[np.ndarray, ...]) -> None:
    for event in range(len(events)):
        for slot in range(objects.shape[1]):
            if objects[event, slot] < 0:
                break
            for at in range(len(fields)):
                events[event, np.uint64(start + slot * len(fields) + at)] = fields[at][np.uint64(objects[event, slot])]
