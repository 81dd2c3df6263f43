"""Opens a file of any format as a source of events or of scores."""

import glob
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.columns import PILEUP_NAMES, WEIGHT_NAMES, Column, Columns, listed
from qtrigger.events.features import plain_source
from qtrigger.events.formats import file_arrays, file_columns
from qtrigger.events.formats.parquet_folders import member_files
from qtrigger.events.layout import ADC2021, NANOAOD_FLOORS, SLOT_COUNT
from qtrigger.events.objects import object_source, without_values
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
            found += _joined([location])
            continue
        pattern, _, inner = location.rpartition(":")
        files = sorted(glob.glob(location, recursive=True))  # noqa: PTH207
        files = files or [f"{file}:{inner}" for file in sorted(glob.glob(pattern, recursive=True))]  # noqa: PTH207
        if not files:
            raise InputError(f"{location}: no file matches.")
        found += _joined(files)
    seen = set()
    for location in found:
        path, name = split_location(location)
        if (path.resolve(), name) in seen:
            raise InputError(f"{location}: is given twice.")
        seen.add((path.resolve(), name))
    return found


def _joined(locations: list[str]) -> list[str]:
    """Level-1 Parquet folders keep each event in several files, of which one stands for them all."""
    found: list[str] = []
    for location in locations:
        found += map(str, members) if (members := member_files(Path(location))) else [location]
    return list(dict.fromkeys(found))


def given_source(array: np.ndarray, name: str, holds_codes: bool, how: Reading) -> Source:
    """A user's array, which may also be one event alone."""
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        raise InputError(f"{name}: has masked values; fill them, with zeros for an absent object.")
    array = array[None] if is_one_event(array.shape, how.features) else array
    return _with_layout(replace(array_source(array, name, holds_codes), external=True, unit=how.unit), array, how)


def _with_layout(source: Source, array: np.ndarray | StoredArray, how: Reading) -> Source:
    """An array of (events, 19, ...) is in ADC2021's layout. A flat one may also be in that of its trigger."""
    layouts = [ADC2021] if array.shape[1:-1] == (SLOT_COUNT,) else [how.layout, ADC2021]
    fitting = [layout for layout in layouts if layout.size == source.features]
    if not (how.objects and fitting):
        return source
    if isinstance(array, np.ndarray):
        return source.with_slots(fitting[0])
    floors = NANOAOD_FLOORS if array.reduced else None
    return source.with_slots(fitting[0], floors, resorted=array.resorted, stripped=array.stripped)


def file_source(location: str | Path, holds_codes: bool = False, how: Reading = OBJECTS) -> Source:
    path, inner = split_location(location)
    arrays = file_arrays(path)
    if arrays is None or (not arrays and file_columns(path).names):
        tree = inner or (how.branches.tree if how.branches else None)
        return _table_source(file_columns(path, tree), holds_codes, how)
    if how.features == 0 and (table := file_columns(path)).names:
        return without_values(table)
    array = chosen_array(path, arrays, inner, "Particles", "events")
    if is_one_event(array.shape, how.features):
        return given_source(np.array(array[:]), str(path), holds_codes, how)
    source = replace(
        array_source(array, str(path), holds_codes),
        chunk_events=array.chunk_events,
        columns=array.columns,
        synthetic=array.synthetic,
        offline=array.offline,
        external=True,
        unit=how.unit or array.unit,
    )
    return _with_layout(source, array, how)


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
        return without_values(table)
    if not how.objects:
        return replace(plain_source(table, how), external=True, holds_codes=holds_codes)
    source = object_source(table, how)
    # CMS's own files of integers need no --codes, since their scales are known.
    source = replace(source, holds_codes=holds_codes and not source.on_grid)
    return source.with_slots(source.layout) if source.layout else source


def with_events(sources: Iterable[Source], what: str = "events") -> tuple[Source, ...]:
    """A data set may have some files with no events. Those are left out, and counted."""
    sources = list(sources)
    empty = [source.name for source in sources if not source.count]
    if len(empty) == len(sources):
        raise InputError(f"{listed(empty, 3)}: holds no {what}.")
    if empty:
        log.warning(f"Skipped {len(empty):,} of {len(sources):,} files, which hold no {what}: {listed(empty, 3)}.")
    return tuple(source for source in sources if source.count)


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

    return column_source(table, [name], 1, assemble)
