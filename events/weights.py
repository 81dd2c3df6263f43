"""Finds the weights and the pile-up of a sample's events, and attaches them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.accounts import say_weights
from qtrigger.events.columns import (
    PILEUP_NAMES,
    WEIGHT_NAMES,
    Column,
    Lists,
    is_none,
    listed,
)
from qtrigger.events.extras import are_alike, attach, column_reader
from qtrigger.events.formats.npy import NpyArray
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
    sources = (
        _attach_checked(source, key, column_reader(source, [name]))
        for source, name in zip(sample.sources, names, strict=True)
    )
    return replace(sample, sources=tuple(sources)), ", ".join(dict.fromkeys(names))


def _usual_column(source: Source, key: str, usual: Sequence[str]) -> str | None:
    """A feature is not the weights as well, and of two columns that differ, neither is taken."""
    if not (table := source.columns) or key != WEIGHT:
        return table.find(*usual) if table else None
    way_out = "Name the weights with --weights, or count every event once with --weights none."
    found = [name for name in table.of_role(usual, way_out) if name not in source.feature_columns]
    if len(found) > 1 and not are_alike(table, found):
        raise InputError(f"{source.name}: the weights could be any of {listed(found)}. {way_out}")
    return found[0] if found else None


def _with_array(sample: Sample, key: str, array: np.ndarray | StoredArray, origin: str) -> Sample:
    """The array has a value for each row of the files, whatever its label."""
    require_unmasked(array, origin)
    sizes = [source.selection.total if source.selection else source.count for source in sample.sources]
    if array.shape not in ((sum(sizes),), (sum(sizes), 1)) or array.dtype.kind not in "fiu":
        raise InputError(f"{origin}: has shape {array.shape}; it needs a{key} for each of {sum(sizes):,} events.")

    def with_its_part(source: Source, first: int) -> Source:
        def stored(start: int, stop: int) -> np.ndarray:
            return np.ravel(array[first + start : first + stop])

        read = source.selection.of_rows(stored, source.chunk_events) if source.selection else stored
        return _attach_checked(source, key, lambda start, stop: [read(start, stop)])

    return replace(sample, sources=tuple(map(with_its_part, sample.sources, accumulate(sizes, initial=0))))


def _attach_checked(source: Source, key: str, read: Callable[[int, int], list[Column]]) -> Source:
    def checked(start: int, stop: int) -> list[Column]:
        (column,) = read(start, stop)
        if key == WEIGHT and isinstance(column, Lists) and column.counts.max(initial=0) > 1:
            raise InputError(f"{source.name}: has several weights for one event. Name a column that has one.")
        values = column.highest if isinstance(column, Lists) else column
        return [_in_range(values.astype(np.float64), key, source.name, start)]

    return attach(source, [key], checked)


def _in_range(values: np.ndarray, key: str, origin: str, first: int) -> np.ndarray:
    low, high = _RANGES[key]
    if len(wrong := np.flatnonzero(~((values >= low) & (values <= high)))):
        raise InputError(
            f"{origin}: the{key} of event {first + wrong[0]:,} is {values[wrong[0]]:g}; "
            f"it must lie from {low:g} to {high:g}."
        )
    return values
