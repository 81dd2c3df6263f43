"""Attaches other columns to a sample's events: their weights, their pile-up, or any by name."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.columns import IDENTIFIER_NAMES, PILEUP_NAMES, WEIGHT_NAMES, Column, Lists
from qtrigger.events.formats.npy import NpyArray
from qtrigger.events.samples import Sample
from qtrigger.events.sources import Source, StoredArray

# Keys of a chunk's `extras`. The space in front keeps them apart from the names of columns.
WEIGHT, PILEUP = " weight", " pile-up"
MAX_PILEUP = 1000
_RANGES = {WEIGHT: (-1e100, 1e100), PILEUP: (0, MAX_PILEUP)}
# A column's name, a .npy file, an array, "none", or None for a column with a usual name.
Given = str | Path | np.ndarray | None


def with_weights(sample: Sample, given: Given = None) -> tuple[Sample, str | None]:
    """The sample with its weights, and where they come from."""
    return _with(sample, WEIGHT, given, WEIGHT_NAMES)


def with_signal_weights(sample: Sample, given: Given) -> Sample:
    """A signal with its own weights, unless "none" was `given` for the background."""
    return sample if _is_none(given) else with_weights(sample)[0]


def with_pileup(sample: Sample, given: Given = None) -> tuple[Sample, str | None]:
    return _with(sample, PILEUP, given, PILEUP_NAMES)


def with_columns(sample: Sample, names: Sequence[str]) -> Sample:
    """The sample with those columns as `extras`. Each source must have them all."""
    if not names:
        return sample
    return replace(sample, sources=tuple(_attach_columns(source, names, names) for source in sample.sources))


def with_identifiers(sample: Sample) -> Sample:
    """With the run, the event number and the like as `extras`, under the names that the first file has for them."""
    sources = list(sample.sources)
    for spellings in IDENTIFIER_NAMES:
        found = [name for source in sources if source.columns and (name := source.columns.find(*spellings))]
        if len(found) == len(sources):
            sources = [_attach_identifier(source, found[0], name) for source, name in zip(sources, found, strict=True)]
        elif found:
            log.warning(f"{found[0]} is left out, since only {len(found):,} of the {len(sources):,} files have it.")
    return replace(sample, sources=tuple(sources))


def _attach_identifier(source: Source, key: str, name: str) -> Source:
    """As int64, since the files of one data set may differ in their types."""
    attached = _attach_columns(replace(source, extras=lambda start, stop: {}), [key], [name])
    return _attach(source, [key], lambda start, stop: [attached.extras(start, stop)[key].astype(np.int64)])


def with_places(sample: Sample) -> Sample:
    """With the `extras` file, the number of each event's source, and entry, its place there."""

    def attach(number: int, source: Source) -> Source:
        return _attach(
            source, ["file", "entry"], lambda start, stop: [np.full(stop - start, number), np.arange(start, stop)]
        )

    return replace(sample, sources=tuple(attach(*each) for each in enumerate(sample.sources)))


def _is_none(given: Given) -> bool:
    return isinstance(given, str) and given.lower() == "none"


def _with(sample: Sample, key: str, given: Given, usual: Sequence[str]) -> tuple[Sample, str | None]:
    if isinstance(given, np.ndarray):
        return _with_array(sample, key, given, "an array"), "an array"
    if str(given).lower().endswith(".npy"):
        return _with_array(sample, key, NpyArray(Path(str(given)).absolute()), str(given)), str(given)
    if _is_none(given):
        return sample, None
    found = [str(given) if given else source.columns and source.columns.find(*usual) for source in sample.sources]
    names = [name for name in found if name]
    if not names or (key == PILEUP and None in found):
        return sample, None
    if None in found:
        raise InputError(
            f"{sample.sources[found.index(None)].name}: has no weights, while other files have {names[0]}. "
            "Add them, or count every event once with --weights none."
        )
    sources = (_attach_columns(source, [key], [name]) for source, name in zip(sample.sources, names, strict=True))
    return replace(sample, sources=tuple(sources)), ", ".join(dict.fromkeys(names))


def _with_array(sample: Sample, key: str, array: np.ndarray | StoredArray, origin: str) -> Sample:
    if array.shape not in ((sample.total,), (sample.total, 1)) or array.dtype.kind not in "fiu":
        raise InputError(f"{origin}: has shape {array.shape}; it needs a{key} for each of {sample.total:,} events.")

    def attach(source: Source, first: int) -> Source:
        return _attach(source, [key], lambda start, stop: [np.ravel(array[first + start : first + stop])])

    return replace(sample, sources=tuple(map(attach, sample.sources, sample.firsts)))


def _attach_columns(source: Source, keys: Sequence[str], names: Sequence[str]) -> Source:
    if not source.columns:
        raise InputError(f"{source.name}: has no columns beside its events, so none is called {names[0]}.")
    reader = source.columns.select([source.columns.require(name) for name in names])
    if reader.count != source.count:
        raise InputError(f"{source.name}: {names[0]} has {reader.count:,} values for {source.count:,} events.")
    return _attach(source, keys, reader.read)


def _attach(source: Source, keys: Sequence[str], read: Callable[[int, int], list[Column]]) -> Source:
    def extras(start: int, stop: int) -> dict[str, np.ndarray]:
        found = source.extras(start, stop)
        for key, column in zip(keys, read(start, stop), strict=True):
            values = column.highest if isinstance(column, Lists) else column
            found[key] = _in_range(values.astype(np.float64), key, source.name, start) if key in _RANGES else values
        return found

    return replace(source, extras=extras)


def _in_range(values: np.ndarray, key: str, origin: str, first: int) -> np.ndarray:
    low, high = _RANGES[key]
    if len(wrong := np.flatnonzero(~((values >= low) & (values <= high)))):
        raise InputError(
            f"{origin}: the{key} of event {first + wrong[0]:,} is {values[wrong[0]]:g}; "
            f"it must lie from {low:g} to {high:g}."
        )
    return values
