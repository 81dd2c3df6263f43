"""Attaches other columns to a sample's events: their weights, their pile-up, or any by name."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.columns import PILEUP_NAMES, WEIGHT_NAMES, Column, ColumnReader, one_value
from qtrigger.events.files import open_npy
from qtrigger.events.samples import Sample
from qtrigger.events.sources import Source

# No column is called by these, which have a space in front.
WEIGHT, PILEUP = " weight", " pile-up"
MAX_PILEUP = 1000
_RANGES = {WEIGHT: (-1e100, 1e100), PILEUP: (0, MAX_PILEUP)}


def with_weights(sample: Sample, given: str | Path | np.ndarray | None = None) -> tuple[Sample, str | None]:
    """The sample with its weights, and where they come from. By default, that is a column with a usual name."""
    return _with(sample, WEIGHT, given, WEIGHT_NAMES, "--weights")


def with_signal_weights(sample: Sample, given: str | Path | np.ndarray | None) -> Sample:
    """What was `given` for the background holds for a signal only if it is none."""
    return with_weights(sample, given if _is_none(given) else None)[0]


def _is_none(given: object) -> bool:
    return isinstance(given, str) and given.lower() == "none"


def with_pileup(sample: Sample, given: str | Path | np.ndarray | None = None) -> tuple[Sample, str | None]:
    return _with(sample, PILEUP, given, PILEUP_NAMES, "--pileup")


def with_columns(sample: Sample, names: Sequence[str]) -> Sample:
    """Each source must have them all."""
    if not names:
        return sample
    readers = [_reader(source, names) for source in sample.sources]
    return _attach(sample, tuple(names), readers)


def _with(
    sample: Sample, role: str, given: str | Path | np.ndarray | None, usual: Sequence[str], option: str
) -> tuple[Sample, str | None]:
    if isinstance(given, np.ndarray) or str(given).lower().endswith(".npy"):
        origin, readers = _from_array(sample, role, given)
    elif _is_none(given):
        return sample, None
    else:
        names = [str(given) if given else source.columns and source.columns.find(*usual) for source in sample.sources]
        if not any(names):
            return sample, None
        if not all(names):
            if role == PILEUP:
                return sample, None
            raise InputError(
                f"{sample.sources[names.index(None)].name}: has no weights, while other files have "
                f"{next(filter(None, names))}. Add them, or count every event once with {option} none."
            )
        readers = [_reader(source, [str(name)]) for source, name in zip(sample.sources, names, strict=True)]
        origin = ", ".join(dict.fromkeys(map(str, names)))
    checked = [_checked(reader, role, source.name) for reader, source in zip(readers, sample.sources, strict=True)]
    return _attach(sample, (role,), checked), origin


def _from_array(sample: Sample, role: str, given: str | Path | np.ndarray | None) -> tuple[str, list[ColumnReader]]:
    stored = given if isinstance(given, np.ndarray) else Path(str(given)).absolute()
    origin = "an array" if isinstance(given, np.ndarray) else str(given)

    def array() -> np.ndarray:
        return stored if isinstance(stored, np.ndarray) else open_npy(stored)

    if array().shape not in ((sample.total,), (sample.total, 1)) or array().dtype.kind not in "fiu":
        raise InputError(f"{origin}: has shape {array().shape}; it needs a{role} for each of {sample.total:,} events.")

    def reader(first: int, count: int) -> ColumnReader:
        return ColumnReader(count, lambda start, stop: [np.ravel(array()[first + start : first + stop])])

    counts = [source.count for source in sample.sources]
    return origin, list(map(reader, np.cumsum([0, *counts[:-1]]).tolist(), counts))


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
