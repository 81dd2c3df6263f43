"""Attaches other columns to a sample's events: their weights, their pile-up, or any by name."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.columns import PILEUP_NAMES, WEIGHT_NAMES, Column, ColumnReader, one_value
from qtrigger.events.formats.npy import read_arrays
from qtrigger.events.samples import Sample
from qtrigger.events.sources import Source, StoredArray

# Keys of a chunk's `extras`. The space in front keeps them apart from the names of columns.
WEIGHT, PILEUP = " weight", " pile-up"
MAX_PILEUP = 1000
_RANGES = {WEIGHT: (-1e100, 1e100), PILEUP: (0, MAX_PILEUP)}
# A column's name, a .npy file, an array, "none", or None for a column with a usual name.
Given = str | Path | np.ndarray | None


def with_weights(sample: Sample, given: Given = None) -> tuple[Sample, str | None]:
    """The sample with its weights, and where they come from. By default, that is a column with a usual name."""
    return _with(sample, WEIGHT, given, WEIGHT_NAMES)


def with_signal_weights(sample: Sample, given: Given) -> Sample:
    """A signal with its own weights, unless "none" was `given` for the background."""
    return with_weights(sample, given if _is_none(given) else None)[0]


def _is_none(given: object) -> bool:
    return isinstance(given, str) and given.lower() == "none"


def with_pileup(sample: Sample, given: Given = None) -> tuple[Sample, str | None]:
    return _with(sample, PILEUP, given, PILEUP_NAMES)


def with_columns(sample: Sample, names: Sequence[str]) -> Sample:
    """The sample with those columns as `extras`. Each source must have them all."""
    if not names:
        return sample
    return _attach(sample, tuple(names), [_reader(source, names) for source in sample.sources])


def _with(sample: Sample, role: str, given: Given, usual: Sequence[str]) -> tuple[Sample, str | None]:
    if isinstance(given, np.ndarray):
        origin, readers = "an array", _from_array(sample, role, given, "an array")
    elif (origin := str(given)).lower().endswith(".npy"):
        readers = _from_array(sample, role, read_arrays(Path(origin).absolute())[""], origin)
    elif _is_none(given):
        return sample, None
    else:
        names = [str(given) if given else source.columns and source.columns.find(*usual) for source in sample.sources]
        if not any(names) or (role == PILEUP and not all(names)):
            return sample, None
        if not all(names):
            raise InputError(
                f"{sample.sources[names.index(None)].name}: has no weights, while other files have "
                f"{next(filter(None, names))}. Add them, or count every event once with --weights none."
            )
        readers = [_reader(source, [str(name)]) for source, name in zip(sample.sources, names, strict=True)]
        origin = ", ".join(dict.fromkeys(map(str, names)))
    checked = [_checked(reader, role, source.name) for reader, source in zip(readers, sample.sources, strict=True)]
    return _attach(sample, (role,), checked), origin


def _from_array(sample: Sample, role: str, array: np.ndarray | StoredArray, origin: str) -> list[ColumnReader]:
    """A reader of each source's part of the array."""
    if array.shape not in ((sample.total,), (sample.total, 1)) or array.dtype.kind not in "fiu":
        raise InputError(f"{origin}: has shape {array.shape}; it needs a{role} for each of {sample.total:,} events.")

    def reader(source: Source, first: int) -> ColumnReader:
        return ColumnReader(source.count, lambda start, stop: [np.ravel(array[first + start : first + stop])])

    return list(map(reader, sample.sources, sample.firsts))


def _reader(source: Source, names: Sequence[str]) -> ColumnReader:
    if not source.columns:
        raise InputError(f"{source.name}: has no columns beside its events, so none is called {names[0]}.")
    reader = source.columns.select([source.columns.require(name) for name in names])
    if reader.count != source.count:
        raise InputError(f"{source.name}: {names[0]} has {reader.count:,} values for {source.count:,} events.")
    return reader


def _checked(reader: ColumnReader, role: str, origin: str) -> ColumnReader:
    low, high = _RANGES[role]

    def read(start: int, stop: int) -> list[Column]:
        values = one_value(reader.read(start, stop)[0]).astype(np.float64)
        if len(wrong := np.flatnonzero(~((values >= low) & (values <= high)))):
            raise InputError(
                f"{origin}: the{role} of event {start + wrong[0]:,} is {values[wrong[0]]:g}; "
                f"it must lie from {low:g} to {high:g}."
            )
        return [values]

    return replace(reader, read=read)


def _attach(sample: Sample, roles: tuple[str, ...], readers: Sequence[ColumnReader]) -> Sample:
    pairs = zip(sample.sources, readers, strict=True)
    sources = (replace(source, attached=(*source.attached, (roles, reader))) for source, reader in pairs)
    return replace(sample, sources=tuple(sources))
