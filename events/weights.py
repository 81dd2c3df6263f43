"""Attaches other columns to a sample's events: their weights, their pile-up, or any by name."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.accounts import say_weights
from qtrigger.events.columns import (
    CHUNK_EVENTS,
    IDENTIFIER_NAMES,
    LABEL_NAMES,
    PILEUP_NAMES,
    WEIGHT_NAMES,
    Column,
    Columns,
    Lists,
    is_none,
    listed,
)
from qtrigger.events.formats.npy import NpyArray
from qtrigger.events.labels import label_column
from qtrigger.events.reading import Reading
from qtrigger.events.samples import PILEUP, WEIGHT, Chunk, Sample
from qtrigger.events.sources import Source, StoredArray, require_unmasked

MAX_PILEUP = 1000
_RANGES = {WEIGHT: (-1e100, 1e100), PILEUP: (0, MAX_PILEUP)}
# A column's name, a .npy file, an array, "none", or None for a column with a usual name.
Given = str | Path | np.ndarray | None


def with_weights(sample: Sample, given: Given = None) -> tuple[Sample, str | None]:
    """The sample with its weights, and where they come from."""
    weighted, origin = _with(sample, WEIGHT, given, WEIGHT_NAMES)
    say_weights(sample.sources, origin, asked_for_none=is_none(given))
    return weighted, origin


def with_signal_weights(sample: Sample, given: Given) -> Sample:
    """A signal with the column that was `given` for the background if it has that, and otherwise with its own."""
    has_it = isinstance(given, str) and all(each.columns and each.columns.find(given) for each in sample.sources)
    return with_weights(sample, given if has_it or is_none(given) else None)[0]


def is_array_file(given: Given) -> bool:
    return isinstance(given, str | Path) and str(given).lower().endswith(".npy")


def drawn_by_weight(chunk: Chunk, most: int) -> np.ndarray:
    """The codes, each repeated in proportion to its weight, so that what trains on them need not know of weights.

    The lightest event occurs once if that gives at most `most` events, and at most four times as many as there were.
    An event of negative weight cannot be drawn.
    """
    if chunk.weights is None:
        return chunk.codes
    if chunk.weights.sum() <= 0:
        raise InputError(f"{chunk.origin}: the weights of its training events add up to {chunk.weights.sum():g}.")
    if negative := np.count_nonzero(chunk.weights < 0):
        log.warning(f"{chunk.origin}: {negative:,} training events have a negative weight, and are not trained on.")
    weights, events = np.maximum(chunk.weights, 0), len(chunk.codes)
    count = round(min(weights.sum() / weights[weights > 0].min(), 4 * events, max(most, events)))
    summed = np.cumsum(weights)
    return chunk.codes[np.searchsorted(summed, (np.arange(count) + 0.5) * summed[-1] / count, "right")]


def warn_of_unused_weights(samples: Iterable[Sample]) -> None:
    for source in (source for sample in samples for source in sample.sources):
        if source.columns and (name := source.columns.find(*WEIGHT_NAMES)) and name not in source.feature_columns:
            log.warning(f"warning: {source.name}: its {name} is not used here, so each event counts once.")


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


def with_labels(sample: Sample, how: Reading) -> Sample:
    """With the `extras` label, if its files have one."""
    found = [source.columns and label_column(source.columns, how) for source in sample.sources]
    if not (names := [name for name in found if name]):
        return sample
    if len(names) < len(found):
        raise InputError(f"{sample.sources[found.index(None)].name}: has no label, while other files have {names[0]}.")
    sources = (_attach_columns(source, ["label"], [name]) for source, name in zip(sample.sources, names, strict=True))
    return replace(sample, sources=tuple(sources))


def with_roles(sample: Sample, how: Reading) -> Sample:
    """With the `extras` weight and label, to be stored beside scores. It asks nothing of files that lack them."""
    sources = list(sample.sources)
    for key, own, usual in (("weight", how.weights, WEIGHT_NAMES), ("label", how.label, set(LABEL_NAMES) - {"y"})):
        if is_none(own):
            continue
        found = [_columns_of_role(source, own, usual) for source in sources]
        if all(len(names) == 1 for names in found):
            sources = [_attach_columns(source, [key], names) for source, names in zip(sources, found, strict=True)]
        elif any(found):
            log.warning(f"warning: the scores get no {key}, since not every file has one such column of numbers.")
    return replace(sample, sources=tuple(sources))


def _columns_of_role(source: Source, own: str | None, usual: Iterable[str]) -> list[str]:
    if not (table := source.columns):
        return []
    found = [name] if own and (name := table.find(own)) else replace(table, unreadable=()).of_role(usual, "")
    found = [
        name for name in found if name not in source.feature_columns and table.select([name]).count == source.count
    ]
    found = list(filter(table.has_one_an_event, found))
    return found[:1] if len(found) > 1 and _are_alike(table, found) else found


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


def _with(sample: Sample, key: str, given: Given, usual: Sequence[str]) -> tuple[Sample, str | None]:
    if isinstance(given, np.ndarray):
        return _with_array(sample, key, given, "an array"), "an array"
    if is_array_file(given):
        return _with_array(sample, key, NpyArray(Path(str(given)).absolute()), str(given)), str(given)
    if is_none(given):
        return sample, None
    found = [str(given) if given else _usual_column(source, key, usual) for source in sample.sources]
    names = [name for name in found if name]
    if not names or (key == PILEUP and None in found):
        return sample, None
    if None in found:
        raise InputError(
            f"{sample.sources[found.index(None)].name}: has no weights, while other files have {names[0]}. "
            "Add them, or count every event once with --weights none."
        )
    for source in sample.sources if key == WEIGHT else ():
        if given and not (source.columns and source.columns.find(str(given))):
            has = listed(source.columns.names, 10) if source.columns else ""
            raise InputError(
                f"{source.name}: has no column of weights called {given}. It has {has or 'none'}. "
                "Name another with --weights, or count every event once with --weights none."
            )
    sources = (_attach_columns(source, [key], [name]) for source, name in zip(sample.sources, names, strict=True))
    return replace(sample, sources=tuple(sources)), ", ".join(dict.fromkeys(names))


def _usual_column(source: Source, key: str, usual: Sequence[str]) -> str | None:
    """A feature is not the weights as well, and of two columns that differ, neither is taken."""
    if not (table := source.columns) or key != WEIGHT:
        return table.find(*usual) if table else None
    way_out = "Name the weights with --weights, or count every event once with --weights none."
    found = [name for name in table.of_role(usual, way_out) if name not in source.feature_columns]
    if len(found) > 1 and not _are_alike(table, found):
        raise InputError(f"{source.name}: the weights could be any of {listed(found)}. {way_out}")
    return found[0] if found else None


def _are_alike(table: Columns, names: Sequence[str]) -> bool:
    heads = (table.head(name, CHUNK_EVENTS) for name in names)
    first, *others = (head.values if isinstance(head, Lists) else head for head in heads)
    return all(np.array_equal(first, each) for each in others)


def _with_array(sample: Sample, key: str, array: np.ndarray | StoredArray, origin: str) -> Sample:
    """The array has a value for each row of the files, whatever its label."""
    require_unmasked(array, origin)
    sizes = [source.selection.total if source.selection else source.count for source in sample.sources]
    if array.shape not in ((sum(sizes),), (sum(sizes), 1)) or array.dtype.kind not in "fiu":
        raise InputError(f"{origin}: has shape {array.shape}; it needs a{key} for each of {sum(sizes):,} events.")

    def attach(source: Source, first: int) -> Source:
        def stored(start: int, stop: int) -> np.ndarray:
            return np.ravel(array[first + start : first + stop])

        read = source.selection.of_rows(stored, source.chunk_events) if source.selection else stored
        return _attach(source, [key], lambda start, stop: [read(start, stop)])

    return replace(sample, sources=tuple(map(attach, sample.sources, accumulate(sizes, initial=0))))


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
            if key == WEIGHT and isinstance(column, Lists) and column.counts.max(initial=0) > 1:
                raise InputError(f"{source.name}: has several weights for one event. Name a column that has one.")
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
