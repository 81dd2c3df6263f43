"""Opens a file of any format as a source of events."""

import glob
import hashlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.accounts import say_what_is_read
from qtrigger.events.columns import (
    Columns,
    listed,
)
from qtrigger.events.features import plain_source
from qtrigger.events.formats import file_arrays, file_columns
from qtrigger.events.formats.parquet_folders import member_files
from qtrigger.events.labels import labelled_rows
from qtrigger.events.layout import ADC2021, NANOAOD_FLOORS, SLOT_COUNT
from qtrigger.events.objects import object_source, without_values
from qtrigger.events.reading import OBJECTS, Reading
from qtrigger.events.sources import Source, StoredArray, array_source, is_one_event, require_unmasked

_IDENTITY_BYTES = 1 << 16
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
    require_unmasked(array, name)
    array = array[None] if is_one_event(array.shape, how.features) else array
    source = replace(array_source(array, name, holds_codes), external=True)
    return _with_expected_unit(lambda how: _with_layout(replace(source, unit=how.unit), array, how), how)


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


def file_identity(path: Path, inner: str | None) -> str:
    """A hash of the file's size and of stretches from all over it, which its copies share."""
    size, digest = path.stat().st_size, hashlib.sha256(f"{inner}".encode())
    with path.open("rb") as file:
        for start in range(0, size, max(size // 16, _IDENTITY_BYTES)):
            digest.update(os.pread(file.fileno(), _IDENTITY_BYTES, start))
    return f"{size}-{digest.hexdigest()}"


def file_source(location: str | Path, holds_codes: bool = False, how: Reading = OBJECTS) -> Source:
    path, inner = split_location(location)
    source = _with_expected_unit(partial(_file_source, path, inner, holds_codes), how)
    return replace(source, identity=file_identity(path, inner))


def _with_expected_unit(opened: Callable[[Reading], Source], how: Reading) -> Source:
    source = opened(how)
    if (
        how.mev_expected
        and not source.unit
        and source.count
        and source.contents
        and source.contents.is_in_mev(source.count)
    ):
        return opened(replace(how, unit="MeV"))
    return source


def _file_source(path: Path, inner: str | None, holds_codes: bool, how: Reading) -> Source:
    arrays = file_arrays(path)
    if arrays is None or (not arrays and file_columns(path).names):
        tree = inner or (how.branches.tree if how.branches else None)
        return _table_source(file_columns(path, tree), holds_codes, how)
    if how.features == 0 and (table := file_columns(path)).names:
        return _table_source(table, holds_codes, how)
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
        # A unit that the file states itself wins over one that is given for all the files.
        unit=array.unit or how.unit,
    )
    return _with_layout(source.with_rows(labelled_rows(array.columns, how, source.count)), array, how)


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
    values_wanted = how.features != 0 or not table.names
    if values_wanted and not how.objects:
        return replace(plain_source(table, how), holds_codes=holds_codes)
    if selection := labelled_rows(table, how):
        table = selection.of_columns(table)
    source = replace(object_source(table, how) if values_wanted else without_values(table), selection=selection)
    # CMS's own files of integers need no --codes, since their scales are known.
    source = replace(source, holds_codes=holds_codes and not source.on_grid)
    return source.with_slots(source.layout) if source.layout else source


def checked_sources(sources: Iterable[Source], how: Reading, what: str = "events") -> tuple[Source, ...]:
    """Those with events, with their features in one order. It says what is read, and refuses copies in a sample."""
    found = with_events(sources, what)
    # Where the files differ in the order of their features, the longest decides, however they were given.
    names = min(((-each.count, each.feature_names) for each in found if each.feature_names), default=(0, ()))[1]
    seen: dict[str, Source] = {}
    for source in found if how.rows != "all" else ():
        if (first := seen.setdefault(source.identity, source)) is not source:
            raise InputError(
                f"{source.name}: is a copy of {first.name}, so its events would count twice. Leave one out."
            )
    say_what_is_read(found, what)
    return tuple(source.with_features(names) for source in found)


def with_events(sources: Iterable[Source], what: str = "events") -> tuple[Source, ...]:
    """A data set may have some files with no events. Those are left out, and counted."""
    sources = list(sources)
    empty = [source.name for source in sources if not source.count]
    if len(empty) == len(sources) and (selection := sources[0].selection):
        label, meaning = selection.label, ("background", "signal")[selection.label]
        raise InputError(f"{listed(empty, 3)}: no row has the label {label}, so there is no {meaning}.")
    if len(empty) == len(sources):
        raise InputError(f"{listed(empty, 3)}: holds no {what}.")
    if empty:
        log.warning(f"Skipped {len(empty):,} of {len(sources):,} files, which hold no {what}: {listed(empty, 3)}.")
    return tuple(source for source in sources if source.count)
