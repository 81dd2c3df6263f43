"""Opens a file of any kind as a source of events or of scores."""

import glob
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError, reading, require_file
from qtrigger.core.progress import log
from qtrigger.events.columns import PILEUP_NAMES, WEIGHT_NAMES, Columns, listed, table_columns
from qtrigger.events.objects import feature_source, object_source
from qtrigger.events.reading import OBJECTS, Reading
from qtrigger.events.sources import WITH_CLASS, Source, array_source, feature_count, flat, is_one_event

SCORE_NAMES = ("score", "scores", "anomaly score")
_SUFFIXES = {".npy": "npy", ".h5": "hdf5", ".hdf5": "hdf5", ".hdf": "hdf5", ".root": "root"}
_SIGNATURES = {b"\x93NUM": "npy", b"\x89HDF": "hdf5"}


def split_location(location: str | Path) -> tuple[Path, str | None]:
    """`FILE:NAME` picks an array of an HDF5 file, or a tree of a ROOT file."""
    file, _, inner = str(location).rpartition(":")
    return (Path(file), inner) if not Path(location).exists() and Path(file).is_file() else (Path(location), None)


def expanded(locations: Sequence[str | Path]) -> list[str]:
    """With each glob replaced by its files. A file that is named twice is refused: its events would count twice."""
    found = []
    for location in map(str, locations):
        if not glob.has_magic(location) or split_location(location)[0].exists():
            found.append(location)
            continue
        pattern, _, inner = location.rpartition(":")
        files = sorted(glob.glob(location, recursive=True))  # noqa: PTH207
        files = files or [f"{file}:{inner}" for file in sorted(glob.glob(pattern, recursive=True))]  # noqa: PTH207
        if not files:
            raise InputError(f"{location}: no file matches.")
        found += files
    seen = set()
    for location in found:
        path, name = split_location(location)
        if (path.resolve(), name) in seen:
            raise InputError(f"{location}: is given twice.")
        seen.add((path.resolve(), name))
    return found


def file_kind(path: Path) -> str:
    require_file(path)
    with reading(path, "events"), path.open("rb") as file:
        start = file.read(5)
    kind = "root" if start == b"root\0" else _SIGNATURES.get(start[:4])
    return kind or _SUFFIXES.get(path.suffix.lower(), "table")


def open_npy(path: Path) -> np.ndarray:
    with reading(path, ".npy", SyntaxError):
        return np.lib.format.open_memmap(path, mode="r")


def file_columns(location: str | Path, tree: str | None = None) -> Columns:
    """Of any file but a .npy."""
    path, inner = split_location(location)
    kind = file_kind(path)
    if kind == "root":
        from qtrigger.events.formats.root import root_columns

        return root_columns(path, inner or tree)
    if kind == "hdf5":
        from qtrigger.events.formats.hdf5 import hdf5_columns, opened

        with opened(path) as file:
            return hdf5_columns(path, file)
    return table_columns(path)


def given_source(array: np.ndarray, name: str, holds_codes: bool, how: Reading) -> Source:
    """A user's array, which may also be one event alone."""
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        raise InputError(f"{name}: has masked values; fill them, with zeros for an absent object.")
    array = array[None] if is_one_event(array.shape, how.features) else array
    return replace(array_source(array, name, holds_codes), external=True, unit=how.unit)


def file_source(location: str | Path, holds_codes: bool = False, how: Reading = OBJECTS) -> Source:
    path, inner = split_location(location)
    kind = file_kind(path)
    if kind == "npy":
        return _npy_source(path, holds_codes, how)
    if kind == "hdf5":
        return _hdf5_source(path, inner, holds_codes, how)
    table = file_columns(location, how.branches.tree if how.branches else None)
    if how.features == 0 and table.names:
        source = _without_values(table)
    else:
        source = object_source(table, how.branches) if how.objects else _feature_source(table, how)
    if not source.count:
        raise InputError(f"{path}: holds no events.")
    source = replace(source, columns=source.columns or table, external=True, unit=how.unit or source.unit)
    return _as_codes(source) if holds_codes else source


def _npy_source(path: Path, holds_codes: bool, how: Reading) -> Source:
    array, absolute = open_npy(path), path.absolute()
    if is_one_event(array.shape, how.features):
        return given_source(np.array(array), str(path), holds_codes, how)
    # Each read maps the file anew, so that the pages of earlier chunks leave memory.
    source = given_source(array, str(path), holds_codes, how)
    return replace(source, read=lambda start, stop: flat(open_npy(absolute)[start:stop]))


def _hdf5_source(path: Path, name: str | None, holds_codes: bool, how: Reading) -> Source:
    from qtrigger.events.formats.hdf5 import StoredArray, events_dataset, hdf5_columns, opened

    with opened(path) as file:
        if how.features == 0 and (table := hdf5_columns(path, file)).names:
            return replace(_without_values(table), columns=table, synthetic="synthetic" in file.attrs)
        dataset = events_dataset(path, file, name)
        if is_one_event(dataset.shape, how.features):
            return given_source(dataset[...], str(path), holds_codes, how)
        features = feature_count(str(path), dataset.shape, dataset.dtype, holds_codes)
        wanted = np.arange(math.prod(dataset.shape[1:]))
        stored = StoredArray.of(path, dataset, wanted[wanted % 4 < 3] if dataset.shape[1:] == WITH_CLASS else wanted)
        return Source(
            str(path),
            len(dataset),
            features,
            stored.read,
            holds_codes,
            synthetic="synthetic" in file.attrs,
            chunk_events=stored.chunk_events,
            columns=hdf5_columns(path, file, len(dataset)),
            external=True,
            offline="offline" in file.attrs,
            unit=how.unit or ("GeV" if file.attrs.get("unit") == "GeV" else None),
        )


def _without_values(table: Columns) -> Source:
    reader = table.select(table.names[:1])
    source = Source(table.origin, reader.count, 0, lambda start, stop: np.empty((stop - start, 0)))
    return replace(source, chunk_events=reader.chunk_events)


def _feature_source(table: Columns, how: Reading) -> Source:
    from qtrigger.events import labelled

    table = labelled.with_susy_names(table) if how.features != len(table.names) else table
    label = (how.label and table.find(how.label)) or labelled.label_column(table, None, how.columns)
    names = labelled.feature_columns(table, how.columns or labelled.usual_features(table, label, how.features))
    if not (label and how.background_only):
        return feature_source(table, names)
    background, _ = labelled.by_label(table, names, label)
    if not background:
        raise InputError(f"{table.origin}: no row has the label 0, so there is no background.")
    log.warning(f"{table.origin}: only the {background.count:,} rows of label 0 are background; the rest are left out.")
    return background


def _as_codes(source: Source) -> Source:
    def read(start: int, stop: int) -> np.ndarray:
        values = source.read(start, stop)
        if len(wrong := np.argwhere((values != np.round(values)) | (np.abs(values) > 1 << 31))):
            event, value = start + wrong[0, 0], values[tuple(wrong[0])]
            raise InputError(f"{source.name}: input codes are integers, but event {event:,} has {value:g}.")
        return values.astype(np.int64)

    return replace(source, read=read, holds_codes=True)


def score_array(scores: np.ndarray, name: str = "the scores") -> Source:
    if scores.dtype.kind not in "fiu" or not scores.ndim or not scores.size or scores.size != len(scores):
        raise InputError(
            f"{name}: holds {scores.dtype} of shape {scores.shape}, not one score an event. "
            "To calibrate on events, name the trigger's folder first."
        )
    return Source(name, len(scores), 1, lambda start, stop: flat(scores[start:stop]))


def score_source(location: str | Path, column: str | None = None) -> Source:
    """One score an event: a .npy array, or the column that is named, is called score, or is the only one."""
    path, inner = split_location(location)
    kind, absolute = file_kind(path), path.absolute()
    if kind == "npy":
        source = score_array(open_npy(path), str(path))
        return replace(source, read=lambda start, stop: flat(open_npy(absolute)[start:stop]))
    table, column = file_columns(location), column or (inner if kind == "hdf5" else None)
    others = [name for name in table.names if name not in (table.find(*WEIGHT_NAMES), table.find(*PILEUP_NAMES))]
    name = table.require(column) if column else table.find(*SCORE_NAMES) or (others[0] if len(others) == 1 else None)
    if not name:
        raise InputError(
            f"{path}: has no column of one score an event. To calibrate on events, name the trigger's folder first."
            if not others
            else f"{path}: has the columns {listed(others)}; say which holds the scores with --column."
            + " If its commas are decimal marks, put the word score on a line above them." * (not table.named)
        )
    reader = table.select([name])
    if not reader.count:
        raise InputError(f"{path}: holds no scores.")

    def read(start: int, stop: int) -> np.ndarray:
        (scores,) = reader.read(start, stop)
        if not isinstance(scores, np.ndarray):
            raise InputError(f"{path}: {name} holds a list in each event, not one score.")
        return scores[:, None]

    return Source(str(path), reader.count, 1, read, chunk_events=reader.chunk_events, columns=table)
