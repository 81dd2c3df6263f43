"""What a cut works with, for a chunk of events: whole collections, selections from them, and tuples of objects.

A collection's fields are flat arrays over all its objects, and a selection is a rising list of places in those.
"""

import math
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Generic, TypeVar

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.collections import ObjectLists
from qtrigger.events.hardware import codes_of, has_scale, values_of
from qtrigger.menus.combinations import extend_tuples, falling, kept, picked, starts_of
from qtrigger.menus.terms import LEPTONS, SUMS

MAX_TUPLES, MAX_TUPLES_OF_AN_EVENT = 1 << 20, 1 << 23
_Kept = TypeVar("_Kept")


class _once(Generic[_Kept]):
    """functools.cached_property, which before Python 3.12 makes all threads wait on one lock."""

    def __init__(self, work: Callable[[Any], _Kept]) -> None:
        self._work = work

    def __get__(self, owner: object, kind: type | None = None) -> _Kept:
        vars(owner)[self._work.__name__] = found = self._work(owner)
        return found


@dataclass(frozen=True)
class Scope:
    """Some events: their collections, and the stored columns and scores that cuts name.

    The `hardware` collections get the Global Trigger's arithmetic. Unless `on_grid`, their values are rounded to it.
    """

    events: int
    lists: Mapping[str, ObjectLists]
    named: Mapping[str, np.ndarray] = field(default_factory=dict)
    hardware: Collection[str] = ()
    on_grid: bool = True
    arrays: dict[Hashable, np.ndarray] = field(default_factory=dict)

    def field(self, collection: str, name: str) -> np.ndarray:
        if (collection, name) not in self.arrays:
            self.arrays[collection, name] = self._field(collection, name).astype(np.float64, copy=False)
        return self.arrays[collection, name]

    def _field(self, collection: str, name: str) -> np.ndarray:
        if collection == "lepton":
            return self._merged([self.field(each, name) for each in LEPTONS])
        lists = self.lists[collection]
        if name == "position" and name not in lists.fields:
            return np.arange(lists.counts.sum()) - np.repeat(np.cumsum(lists.counts) - lists.counts, lists.counts)
        if not self.on_grid and collection in self.hardware and has_scale(collection, name):
            return values_of(collection, name, codes_of(collection, name, lists.fields[name]))
        return lists.fields[name]

    def event_of(self, collection: str) -> np.ndarray:
        """The event of each object."""
        if collection == "lepton" and collection not in self.arrays:
            self.arrays[collection] = self._merged([*map(self.event_of, LEPTONS)])
        elif collection not in self.arrays:
            self.arrays[collection] = np.repeat(np.arange(self.events, dtype=np.int32), self.lists[collection].counts)
        return self.arrays[collection]

    def most_objects(self, collection: str) -> int:
        """A bound on those of one event."""
        if (key := (collection, "counts", "most")) not in self.arrays:
            parts = LEPTONS if collection == "lepton" else (collection,)
            self.arrays[key] = np.asarray(sum(int(self.lists[each].counts.max(initial=0)) for each in parts))
        return int(self.arrays[key])

    def is_by_pt(self, collection: str) -> bool:
        """Whether each event's objects come by falling pT already, as they do in most files."""
        if (key := (collection, "pt", "falls")) not in self.arrays:
            pt, events = self.field(collection, "pt"), self.event_of(collection)
            self.arrays[key] = np.asarray(((pt[1:] <= pt[:-1]) | (events[1:] != events[:-1])).all())
        return bool(self.arrays[key])

    def identities(self, collection: str, index: np.ndarray) -> np.ndarray:
        """Numbers that tell objects apart, even between `lepton` and `muon`. They rise within an event."""
        if collection == "lepton":
            wholes = [self.identities(each, np.arange(len(self.event_of(each)))) for each in LEPTONS]
            return self._merged(wholes)[index]
        return index + np.int64([*LEPTONS, *self.lists].index(collection) << 32)

    def _merged(self, arrays: list[np.ndarray]) -> np.ndarray:
        merged = np.empty(sum(map(len, arrays)), arrays[0].dtype)
        for places, values in zip(self._lepton_places, arrays, strict=True):
            merged[places] = values
        return merged

    @_once
    def _lepton_places(self) -> list[np.ndarray]:
        """In each event the electrons come first, and then the muons."""
        electrons, muons = (self.lists[each].counts.astype(np.int64, copy=False) for each in LEPTONS)
        before = np.repeat(np.cumsum(muons) - muons, electrons), np.repeat(np.cumsum(electrons), muons)
        return [each + np.arange(len(each)) for each in before]


@dataclass(frozen=True)
class Selection:
    """Some objects of a collection. If the threshold chooses them, `levels` has the highest at which each is chosen."""

    scope: Scope
    collection: str
    index: np.ndarray
    levels: np.ndarray | None = None

    @staticmethod
    def whole(scope: Scope, collection: str) -> "Selection":
        """An entry with no pT is an absent object, but a sum is always there."""
        pt = scope.field(collection, "pt")
        index = np.arange(len(pt), dtype=np.int32)
        return Selection(scope, collection, index if collection in SUMS else kept(index, pt > 0))

    @property
    def nbytes(self) -> int:
        """About what it takes with the arrays below."""
        return 16 * len(self.index) + 4 * self.scope.events

    @_once
    def events(self) -> np.ndarray:
        return picked(self.scope.event_of(self.collection), self.index)

    @_once
    def starts(self) -> np.ndarray:
        return starts_of(self.index, self.scope.event_of(self.collection), self.scope.events)

    @_once
    def by_pt(self) -> np.ndarray:
        if self.scope.is_by_pt(self.collection):
            return self.index
        return falling(self.index, self.scope.event_of(self.collection), self.scope.field(self.collection, "pt"))

    @_once
    def identities(self) -> np.ndarray:
        return self.scope.identities(self.collection, self.index)


@dataclass(frozen=True)
class Tuples:
    """Rows of different objects of one event, one from each selection, as their `places` in those.

    Without places, there is a row for each object of the one selection. Under a `key`, their measures are cached.
    """

    selections: Sequence[Selection]
    places: Sequence[np.ndarray] = ()
    known_events: np.ndarray | None = None
    key: Hashable = None

    def __len__(self) -> int:
        return len(self.places[0] if self.places else self.selections[0].index)

    @property
    def nbytes(self) -> int:
        return 4 * (1 + 2 * len(self.places)) * len(self)

    def _of_member(self, member: int, values: np.ndarray) -> np.ndarray:
        return picked(values, self.places[member]) if self.places else values

    @_once
    def indexes(self) -> list[np.ndarray]:
        return [self._of_member(member, each.index) for member, each in enumerate(self.selections)]

    @property
    def events(self) -> np.ndarray:
        return self.selections[0].events if self.known_events is None else self.known_events

    def field(self, member: int, name: str) -> np.ndarray:
        selection = self.selections[member]
        values = selection.scope.field(selection.collection, name)
        is_whole = not self.places and len(values) == len(self)
        return values if is_whole else picked(values, self.indexes[member])

    def levels(self) -> Iterator[np.ndarray]:
        return (self._of_member(at, each.levels) for at, each in enumerate(self.selections) if each.levels is not None)


def spans(selections: Sequence[Selection]) -> np.ndarray:
    """Stretches of events, as rows of (start, stop), whose tuples take a bounded memory."""
    first, scope = selections[0], selections[0].scope
    if len(first.index) * math.prod(scope.most_objects(each.collection) for each in selections[1:]) <= MAX_TUPLES:
        return np.array([[0, scope.events]])
    sizes = np.diff(first.starts).astype(np.float64)
    for each in selections[1:]:
        sizes *= np.diff(each.starts)
    if sizes.sum() <= MAX_TUPLES:
        return np.array([[0, len(sizes)]])
    if sizes.max() > MAX_TUPLES_OF_AN_EVENT:
        raise InputError(
            f"one event has {sizes.max():,.0f} combinations of {', '.join(each.collection for each in selections)}; "
            f"the most is {MAX_TUPLES_OF_AN_EVENT:,}. Choose fewer of them in brackets, or with leading."
        )
    edges = np.flatnonzero(np.diff(np.cumsum(sizes) // MAX_TUPLES)) + 1
    return np.array([*pairwise([0, *edges, len(sizes)])])


def tuples_of(selections: Sequence[Selection], unordered: bool, span: np.ndarray, key: Hashable = None) -> Tuples:
    """Those in a stretch of events. If they are `unordered`, each set of objects comes once."""
    first = selections[0]
    start, stop = (0, len(first.index)) if span[1] - span[0] == first.scope.events else first.starts[span]
    if len(selections) == 1:
        return Tuples(selections, [np.arange(start, stop, dtype=np.int32)], first.events[start:stop], key)
    second, own = selections[1], first.identities[start:stop]
    *places, events = extend_tuples(first.events[start:stop], own, own, second.starts, second.identities, unordered)
    if start:
        places[0] += start
    for third in selections[2:]:
        taken = picked(first.identities, places[0]), picked(second.identities, places[1])
        rows, objects, events = extend_tuples(events, *taken, third.starts, third.identities, unordered)
        places = [*(picked(each, rows) for each in places), objects]
    return Tuples(selections, places, events, key)
