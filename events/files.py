"""Opens a file of any format as a source of events or of scores."""

import glob
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.columns import PILEUP_NAMES, WEIGHT_NAMES, Column, Columns, listed
from qtrigger.events.features import plain_source
from qtrigger.events.formats import file_arrays, file_columns
from qtrigger.events.objects import object_source
from qtrigger.events.reading import OBJECTS, Reading
from qtrigger.events.sources import Source, StoredArray, array_source, column_source, flat, is_one_event

SCORE_NAMES = ("score", "scores", "anomaly score")
Files = str | Path | Sequence[str | Path]


def as_files(files: Files) -> Sequence[str | Path]:
    """A path or a list of paths, as a list."""
    return [files] if isinstance(files, str | Path) else files


def split_location(location: str | Path) -> tuple[Path, str | None]:
    """`FILE:NAME` picks an array of an HDF5 file, or a tree of a ROOT file."""
    file, _, inner = str(location).rpartition(":")
    return (Path(file), inner) if not Path(location).exists() and Path(file).is_file() else (Path(location), None)


def expanded(locations: Files) -> list[str]:
    """With each glob replaced by its files. A file that is named twice is refused: its events would count twice."""
    found = []
    for location in map(str, as_files(locations)):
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


def given_source(array: np.ndarray, name: str, holds_codes: bool, how: Reading) -> Source:
    """A user's array, which may also be one event alone."""
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        raise InputError(f"{name}: has masked values; fill them, with zeros for an absent object.")
    array = array[None] if is_one_event(array.shape, how.features) else array
    return replace(array_source(array, name, holds_codes), external=True, unit=how.unit)


def file_source(location: str | Path, holds_codes: bool = False, how: Reading = OBJECTS) -> Source:
    path, inner = split_location(location)
    arrays = file_arrays(path)
    if arrays is None:
        tree = inner or (how.branches.tree if how.branches else None)
        return _table_source(file_columns(path, tree), holds_codes, how)
    if how.features == 0 and (table := file_columns(path)).names:
        return replace(_without_values(table), synthetic=table.synthetic)
    array = chosen_array(path, arrays, inner, "Particles", "events")
    if is_one_event(array.shape, how.features):
        return given_source(np.array(array[:]), str(path), holds_codes, how)
    return replace(
        array_source(array, str(path), holds_codes),
        read=array.read,
        chunk_events=array.chunk_events,
        columns=array.columns,
        synthetic=array.synthetic,
        offline=array.offline,
        external=True,
        unit=how.unit or array.unit,
    )


def chosen_array(path: Path, arrays: Mapping[str, StoredArray], name: str | None, usual: str, what: str) -> StoredArray:
    """The array called `name`. Without a name, the one with the `usual` name, or else the only one."""
    if not arrays:
        raise InputError(f"{path}: holds no array with a row for each event.")
    first = next(iter(arrays))
    if len(arrays) == 1 and not (name and first):
        return arrays[first]
    if found := arrays.get((name or usual).lstrip("/")):
        return found
    raise InputError(f"{path}: holds the arrays {', '.join(arrays)}. Name the {what}, as in {path}:{first}.")


def _table_source(table: Columns, holds_codes: bool, how: Reading) -> Source:
    if how.features == 0 and table.names:
        source = _without_values(table)
    else:
        source = object_source(table, how.branches) if how.objects else plain_source(table, how)
    if not source.count:
        raise InputError(f"{table.origin}: holds no events.")
    source = replace(source, external=True, unit=how.unit or source.unit)
    return _as_codes(source) if holds_codes else source


def _without_values(table: Columns) -> Source:
    """Events with no values, for work that needs only their columns."""
    reader = table.select(table.names[:1])
    source = Source(table.origin, reader.count, 0, lambda start, stop: np.empty((stop - start, 0)), columns=table)
    return replace(source, chunk_events=reader.chunk_events)


def _as_codes(source: Source) -> Source:
    def read(start: int, stop: int) -> np.ndarray:
        values = source.read(start, stop)
        if len(wrong := np.argwhere((values != np.round(values)) | (np.abs(values) > 1 << 31))):
            event, value = start + wrong[0, 0], values[tuple(wrong[0])]
            raise InputError(f"{source.name}: input codes are integers, but event {event:,} has {value:g}.")
        return values.astype(np.int64)

    return replace(source, read=read, holds_codes=True)


def score_array(scores: np.ndarray | StoredArray, name: str = "the scores") -> Source:
    count = scores.shape[0] if scores.shape else 0
    if scores.dtype.kind not in "fiu" or not count or math.prod(scores.shape) != count:
        raise InputError(
            f"{name}: holds {scores.dtype} of shape {scores.shape}, not one score an event. "
            "To calibrate on events, name the trigger's folder first."
        )
    return Source(name, count, 1, lambda start, stop: flat(scores[start:stop]))


def score_source(location: str | Path, column: str | None = None) -> Source:
    """One score an event: a .npy array, or the column that is named, is called score, or is the only one."""
    path, inner = split_location(location)
    arrays = file_arrays(path)
    if arrays and "" in arrays:
        return score_array(arrays[""], str(path))
    # In a file of arrays, FILE:NAME names a column and not a tree.
    table, column = file_columns(path, inner), column or (None if arrays is None else inner)
    others = [name for name in table.names if name not in (table.find(*WEIGHT_NAMES), table.find(*PILEUP_NAMES))]
    name = table.require(column) if column else table.find(*SCORE_NAMES) or (others[0] if len(others) == 1 else None)
    if not name and not others:
        raise InputError(
            f"{path}: has no column of one score an event. To calibrate on events, name the trigger's folder first."
        )
    if not name:
        hint = "" if table.named else " If its commas are decimal marks, put the word score on a line above them."
        raise InputError(f"{path}: has the columns {listed(others)}; say which holds the scores with --column.{hint}")

    def assemble(columns: list[Column]) -> np.ndarray:
        if not isinstance(columns[0], np.ndarray):
            raise InputError(f"{path}: {name} holds a list in each event, not one score.")
        return columns[0][:, None]

    source = column_source(table, [name], 1, assemble)
    if not source.count:
        raise InputError(f"{path}: holds no scores.")
    return source
