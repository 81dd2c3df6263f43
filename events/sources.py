"""A source of events, and how one is made from an array, from columns or by the synthetic generator."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.codes import MAX_FEATURES
from qtrigger.events.columns import CHUNK_EVENTS, Column, Columns, side_by_side
from qtrigger.events.layout import FEATURE_COUNT, SLOT_COUNT

# ADC2021 stores a fourth number for each object, its class, which is ignored.
WITH_CLASS = (SLOT_COUNT, 4)
_OBJECT_SHAPES = ((FEATURE_COUNT,), (SLOT_COUNT, 3), WITH_CLASS)


@dataclass(frozen=True)
class Source:
    """`count` events of `features` values. `read(start, stop)` gives some of them as a two-dimensional array.

    `columns` is what else its file holds for each event. `extras(start, stop)` gives those columns that are read
    with the events. An `external` source is a user's, so the order and the unit of its objects are checked.
    `mapping` says which columns each kind of object comes from, and `warned` holds the warnings given so far.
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
    mapping: tuple[tuple[str, str], ...] = ()
    warned: set[str] = field(default_factory=set, compare=False)

    def spans(self) -> list[tuple[int, int]]:
        step = self.chunk_events
        return [(start, min(start + step, self.count)) for start in range(0, self.count, step)]


class StoredArray(ABC):
    """An array in a file. It keeps no file open, so that threads can share it and Dask can send it.

    `labels` are the file's names for the last axis. The attributes after it are as in `Source`.
    """

    shape: tuple[int, ...]
    dtype: np.dtype
    labels: tuple[str, ...] = ()
    chunk_events: int = CHUNK_EVENTS
    columns: Columns | None = None
    synthetic: bool = False
    offline: bool = False
    unit: str | None = None

    @abstractmethod
    def __getitem__(self, rows: slice) -> np.ndarray:
        """Those rows, as they are stored."""

    def read(self, start: int, stop: int) -> np.ndarray:
        return flat(self[start:stop])


def array_source(array: np.ndarray | StoredArray, name: str = "the events", holds_codes: bool = False) -> Source:
    features = _feature_count(name, array.shape, array.dtype, holds_codes)
    return Source(name, array.shape[0], features, lambda start, stop: flat(array[start:stop]), holds_codes)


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


def synthetic_source(sample: str, count: int, seed: int, first: int = 0) -> Source:
    """Events `first` to `first + count` of the generator's stream."""
    from qtrigger.events.synthetic import simulate

    def read(start: int, stop: int) -> np.ndarray:
        return flat(simulate(sample, stop - start, seed, first + start))

    return Source(f"synthetic {sample}", count, FEATURE_COUNT, read, synthetic=True)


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
    if 0 in shape:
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
