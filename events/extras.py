"""Attaches other columns to a sample's events: their identifiers, their label, or any by name."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.columns import (
    CHUNK_EVENTS,
    IDENTIFIER_NAMES,
    LABEL_NAMES,
    WEIGHT_NAMES,
    Column,
    Columns,
    Lists,
    is_none,
)
from qtrigger.events.labels import label_column
from qtrigger.events.reading import Reading
from qtrigger.events.samples import Sample
from qtrigger.events.sources import Source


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
    return found[:1] if len(found) > 1 and are_alike(table, found) else found


def _attach_identifier(source: Source, key: str, name: str) -> Source:
    """As int64, since the files of one data set may differ in their types."""
    attached = _attach_columns(replace(source, extras=lambda start, stop: {}), [key], [name])
    return attach(source, [key], lambda start, stop: [attached.extras(start, stop)[key].astype(np.int64)])


def with_places(sample: Sample) -> Sample:
    """With the `extras` file, the number of each event's source, and entry, its place there."""

    def with_place(number: int, source: Source) -> Source:
        return attach(
            source, ["file", "entry"], lambda start, stop: [np.full(stop - start, number), np.arange(start, stop)]
        )

    return replace(sample, sources=tuple(with_place(*each) for each in enumerate(sample.sources)))


def are_alike(table: Columns, names: Sequence[str]) -> bool:
    heads = (table.head(name, CHUNK_EVENTS) for name in names)
    first, *others = (head.values if isinstance(head, Lists) else head for head in heads)
    return all(np.array_equal(first, each) for each in others)


def _attach_columns(source: Source, keys: Sequence[str], names: Sequence[str]) -> Source:
    return attach(source, keys, column_reader(source, names))


def column_reader(source: Source, names: Sequence[str]) -> Callable[[int, int], list[Column]]:
    if not source.columns:
        raise InputError(f"{source.name}: has no columns beside its events, so none is called {names[0]}.")
    reader = source.columns.select([source.columns.require(name) for name in names])
    if reader.count != source.count:
        raise InputError(f"{source.name}: {names[0]} has {reader.count:,} values for {source.count:,} events.")
    return reader.read


def attach(source: Source, keys: Sequence[str], read: Callable[[int, int], list[Column]]) -> Source:
    def extras(start: int, stop: int) -> dict[str, np.ndarray]:
        found = source.extras(start, stop)
        for key, column in zip(keys, read(start, stop), strict=True):
            found[key] = column.highest if isinstance(column, Lists) else column
        return found

    return replace(source, extras=extras)
