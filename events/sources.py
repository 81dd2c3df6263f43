"""A source of events, and how one is made from an array or from columns."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numba
import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import simplified
from qtrigger.events.codes import MAX_FEATURES
from qtrigger.events.collections import Contents, SlotContents
from qtrigger.events.columns import CHUNK_EVENTS, Column, Columns, listed, side_by_side
from qtrigger.events.layout import ADC2021, FEATURE_COUNT, KINDS, SLOT_COUNT, SLOT_KINDS, Floors, Layout
from qtrigger.events.selections import LabelledRows

# ADC2021 stores a fourth number for each object, its class: 1 for MET, and so on to 4 for a jet.
WITH_CLASS = (SLOT_COUNT, 4)
SLOT_CLASSES = np.array([1 + list(KINDS).index(kind) for kind in SLOT_KINDS])
_OBJECT_SHAPES = ((FEATURE_COUNT,), (SLOT_COUNT, 3), WITH_CLASS)


@dataclass(frozen=True)
class Source:
    """`count` events of `features` values. `read(start, stop)` gives some of them as a two-dimensional array.

    `columns` is what else its file holds for each event. `extras(start, stop)` gives those columns that are read
    with the events. An `external` source is a user's, so the order and the unit of its objects are checked.
    If it holds objects, `contents` reads their whole collections, and `layout` is that of any rows that `read` gives.
    Rows that were `cut_to_slots` from the contents serve only that layout. `warned` holds the warnings given so far.

    Plain features from a table have `feature_names`, which its `feature_columns` may spell otherwise. A `selection`
    says which of the file's rows these events are. Copies of a file have the same `identity`.
    """

    name: str
    count: int
    features: int
    read: Callable[[int, int], np.ndarray]
    holds_codes: bool = False
    synthetic: bool = False
    chunk_events: int = CHUNK_EVENTS
    columns: Columns | None = None
    extras: Callable[[int, int], dict[str, np.ndarray]] = lambda start, stop: {}
    external: bool = False
    offline: bool = False
    unit: str | None = None
    layout: Layout | None = None
    contents: Contents | None = None
    cut_to_slots: bool = False
    feature_names: tuple[str, ...] = ()
    feature_columns: tuple[str, ...] = ()
    selection: LabelledRows | None = None
    identity: str = ""
    warned: set[str] = field(default_factory=set, compare=False)

    def spans(self) -> list[tuple[int, int]]:
        step = self.chunk_events
        return [(start, min(start + step, self.count)) for start in range(0, self.count, step)]

    @property
    def floors(self) -> Floors | None:
        return self.contents.floors if self.contents else None

    @property
    def on_grid(self) -> bool:
        """Whether its values came from hardware integers. `InputFormat.digitise` needs to know."""
        return bool(self.contents and self.contents.on_grid)

    def with_features(self, names: Sequence[str]) -> "Source":
        """Its own named features, in that order."""
        if not self.feature_names or self.feature_names == tuple(names):
            return self
        own, wanted = (list(map(simplified, each)) for each in (self.feature_names, names))
        if sorted(own) != sorted(wanted):
            raise InputError(
                f"{self.name}: has the features {listed(self.feature_names)}, where another file has {listed(names)}. "
                "Give them the same columns, or name those to use in data.columns."
            )
        order = list(map(own.index, wanted))
        return replace(self, feature_names=tuple(names), read=lambda start, stop: self.read(start, stop)[:, order])

    def with_rows(self, selection: LabelledRows | None) -> "Source":
        """Only those rows of an array's events."""
        if not selection:
            return self
        return replace(
            self,
            name=selection.name(self.name),
            count=len(selection.rows),
            read=selection.of_rows(self.read, self.chunk_events),
            columns=self.columns and selection.of_columns(self.columns),
            selection=selection,
        )

    def with_slots(self, layout: Layout, floors: Floors | None = None, **marks: bool) -> "Source":
        """Says that its rows are in that layout. The `marks` are attributes of its contents."""
        contents = SlotContents(origin=self.name, unit=self.unit, floors=floors, layout=layout, read=self.read, **marks)
        return replace(self, layout=layout, contents=None if self.holds_codes else contents)

    def in_layout(self, layout: Layout) -> "Source":
        """The same events as rows of that layout. Collections and fields are matched by name."""
        if self.contents:
            self.contents.require_unconverted(layout)
        fits = self.features == layout.size and (self.layout or layout).names == layout.names
        if self.layout == layout or (fits and not self.cut_to_slots):
            return self
        if not (contents := self.contents):
            shapes = "(events, 19, 4), (events, 19, 3) or " if layout.names == ADC2021.names else ""
            shapes += f"(events, {layout.size})"
            raise InputError(f"{self.name}: its events have {self.features} values; the shape must be {shapes}.")
        collections = contents.reader(contents.fields_for(layout))

        def read(start: int, stop: int) -> np.ndarray:
            return contents.slotted(layout, collections(start, stop))

        return replace(self, features=layout.size, read=read, layout=layout, external=False, cut_to_slots=True)


class StoredArray(ABC):
    """An array in a file. It keeps no file open, so that threads can share it and Dask can send it.

    `labels` are the file's names for the last axis. The attributes after it are as in `Source`.
    `reduced` objects come from central NanoAOD. `resorted` and `stripped` are as in `Contents`.
    """

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype
    labels: tuple[str, ...] = ()
    chunk_events: int = CHUNK_EVENTS
    columns: Columns | None = None
    synthetic: bool = False
    offline: bool = False
    unit: str | None = None
    reduced: bool = False
    resorted: bool = False
    stripped: bool = False

    @abstractmethod
    def __getitem__(self, rows: slice) -> np.ndarray:
        """Those rows, as they are stored."""

    def read(self, start: int, stop: int) -> np.ndarray:
        return without_classes(self[start:stop], str(self.path), start)


def array_source(array: np.ndarray | StoredArray, name: str = "the events", holds_codes: bool = False) -> Source:
    features = _feature_count(name, array.shape, array.dtype, holds_codes)

    def read(start: int, stop: int) -> np.ndarray:
        return (
            array.read(start, stop)
            if isinstance(array, StoredArray)
            else without_classes(array[start:stop], name, start)
        )

    return Source(name, array.shape[0], features, read, holds_codes)


def column_source(
    table: Columns, names: Sequence[str], features: int, assemble: Callable[[list[Column]], np.ndarray]
) -> Source:
    """The events that `assemble` makes from each chunk of the named columns."""
    reader = table.select(names)

    def read(start: int, stop: int) -> np.ndarray:
        return assemble(reader.read(start, stop))

    return Source(table.origin, reader.count, features, read, chunk_events=reader.chunk_events, columns=table)


def feature_source(table: Columns, names: Sequence[str]) -> Source:
    source = column_source(table, names, len(names), partial(side_by_side, table, names))
    return replace(source, synthetic=table.synthetic)


def require_unmasked(array: np.ndarray | StoredArray, name: str) -> None:
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        raise InputError(f"{name}: has masked values. Leave those events out, or fill in zeros for an absent object.")


def is_one_event(shape: tuple[int, ...], features: int | None) -> bool:
    return shape in _OBJECT_SHAPES if features == FEATURE_COUNT else shape == (features,)


def _feature_count(name: str, shape: tuple[int, ...], dtype: np.dtype, holds_codes: bool) -> int:
    if dtype.kind not in "fiu":
        raise InputError(f"{name}: holds {dtype}, not numbers.")
    if dtype.kind != "f" and not holds_codes:
        raise InputError(
            f"{name}: holds integers, which may be input codes or measured values. "
            "Pass --codes if they are codes; otherwise save them as floats."
        )
    if len(shape) < 2:
        raise InputError(f"{name}: has shape {shape}; it needs a row for each event.")
    if 0 in shape[1:]:
        raise InputError(f"{name}: holds no events (shape {shape}).")
    features = FEATURE_COUNT if shape[1:] == WITH_CLASS else math.prod(shape[1:])
    if features == FEATURE_COUNT and shape[1:] not in _OBJECT_SHAPES:
        raise InputError(f"{name}: has shape {shape}; objects need (events, 19, 4), (events, 19, 3) or (events, 57).")
    if features > MAX_FEATURES:
        raise InputError(f"{name}: shape {shape} has {features:,} features an event; the limit is {MAX_FEATURES:,}.")
    return features


def flat(events: np.ndarray) -> np.ndarray:
    """One row for each event, without the objects' classes."""
    return np.asarray(events[:, :, :3] if events.shape[1:] == WITH_CLASS else events).reshape(len(events), -1)


def without_classes(events: np.ndarray, origin: str, first: int) -> np.ndarray:
    """Like `flat`, after checking that any classes are those of their slots."""
    rows = flat(events)
    if events.shape[1:] == WITH_CLASS:
        require_classes(rows, events[:, :, 3], origin, first)
    return rows


def require_classes(rows: np.ndarray, classes: np.ndarray, origin: str, first: int) -> None:
    """A fourth column that holds anything but classes, such as masses or a mask, is ignored."""
    if _all_in_their_slots(classes if classes.dtype in (np.float32, np.float64) else classes.astype(np.float64)):
        return
    wrong = (classes != SLOT_CLASSES) & (classes != 0) & (rows[:, 0::3] != 0)
    if wrong.any() and np.isin(classes, range(5)).all() and classes.max() > 1:
        event, slot = np.argwhere(wrong)[0]
        raise InputError(
            f"{origin}: slot {slot} of event {first + event:,} is for class {SLOT_CLASSES[slot]} ({SLOT_KINDS[slot]}), "
            f"but holds class {classes[event, slot]:g}. The slots are MET, 4 electrons, 4 muons and 10 jets, with "
            "classes 1 to 4. Put each object in a slot of its kind."
        )


@numba.njit(cache=True, nogil=True)
def _all_in_their_slots(classes: np.ndarray) -> bool:
    fitting = True
    for event in range(len(classes)):
        for slot in range(SLOT_COUNT):
            fitting &= (classes[event, slot] == SLOT_CLASSES[slot]) | (classes[event, slot] == 0)
    return fitting
