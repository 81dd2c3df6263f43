"""CMS's open Level-1 data: a subfolder for each collection, with Parquet files of the same names, row for row.

The files of one name are read as one table. The one in the first subfolder that exists stands for them all.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.columns import Column, ColumnReader, Columns, Lists, listed

KIND = "Level-1 Parquet folders"
# Their columns keep their bare names, and have one value an event.
EVENT_FOLDERS = ("seeds", "event_info")
FOLDERS = ("muons", "egammas", "taus", "jets", "ET", "HT", "MET", "MHT", "FET", "FHT", *EVENT_FOLDERS, "cicada")
_FEWEST_FOLDERS = 3


def member_files(path: Path) -> list[Path] | None:
    """The path that stands for each file name of a data set's folder, or for one of its files. Otherwise None.

    A name counts if any subfolder has it, so that a missing file is reported when it is read, and not passed over.
    """
    if path.is_dir():
        subfolders = _subfolders(path)
        names = {file.name for subfolder in subfolders for file in subfolder.iterdir() if _is_parquet(file)}
    else:
        subfolders = _subfolders_beside(path) if _is_parquet(path) and path.is_file() else []
        names = {path.name}
    return [subfolders[0] / name for name in sorted(names)] if subfolders else None


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet" and not path.name.startswith(".")


def _subfolders(folder: Path) -> list[Path]:
    """The collections' folders, or none if there are too few for a data set."""
    found = [folder / name for name in FOLDERS if (folder / name).is_dir()]
    return found if len(found) >= _FEWEST_FOLDERS else []


def _subfolders_beside(file: Path) -> list[Path]:
    # A path such as run.parquet or ../run.parquet does not name its folder.
    folder = file.parent.resolve() if file.parent.name in ("", "..") else file.parent
    return _subfolders(folder.parent) if folder.name in FOLDERS else []


def read_columns(path: Path, tree: str | None) -> Columns:
    tables = _open_members(path)
    count, chunk_events = _common_rows(tables)
    all_names = tuple(_places(tables))

    def select(names: Sequence[str]) -> ColumnReader:
        places = _places(tables)
        chosen = [places[name] for name in names]
        by_folder: dict[str, list[str]] = {}
        for folder, name in dict.fromkeys(chosen):
            by_folder.setdefault(folder, []).append(name)
        readers = {folder: tables[folder].select(stored) for folder, stored in by_folder.items()}
        origins = {folder: tables[folder].origin for folder in readers}

        def read(start: int, stop: int) -> list[Column]:
            found = {}
            for folder, reader in readers.items():
                for name, column in zip(by_folder[folder], reader.read(start, stop), strict=True):
                    single = folder in EVENT_FOLDERS
                    found[folder, name] = _one_an_event(column, origins[folder], name, start) if single else column
            return [found[place] for place in chosen]

        return ColumnReader(count, read, chunk_events)

    return Columns(str(path), KIND, all_names, select)


def _open_members(path: Path) -> dict[str, Columns]:
    """The files called like `path`, by the name of their folder."""
    from qtrigger.events.formats import parquet

    files = [subfolder / path.name for subfolder in _subfolders_beside(path)]
    if not files:
        raise InputError(
            f"{path}: is not in a data set with {_FEWEST_FOLDERS} or more of the folders {listed(FOLDERS)}."
        )
    if missing := [str(file) for file in files if not file.is_file()]:
        raise InputError(
            f"{listed(missing)}: no such file. Each collection's folder needs a file of that name; "
            "fetch what is missing, or remove that name from the other folders."
        )
    return {file.parent.name: parquet.read_columns(file, None) for file in files}


def _common_rows(tables: dict[str, Columns]) -> tuple[int, int]:
    """The number of events that all the files hold, and the size of a chunk."""
    (first, expected), *others = ((table.origin, table.select([])) for table in tables.values())
    if differing := [f"{origin} has {reader.count:,}" for origin, reader in others if reader.count != expected.count]:
        raise InputError(
            f"{first}: has {expected.count:,} events, but {listed(differing)}. "
            "Files of the same name must hold the same events, row for row."
        )
    return expected.count, expected.chunk_events


def _places(tables: dict[str, Columns]) -> dict[str, tuple[str, str]]:
    """For each column, its folder and its name in that folder's file."""
    return {
        name if folder in EVENT_FOLDERS else sys.intern(f"{folder}.{name}"): (folder, name)
        for folder, table in tables.items()
        for name in table.names
    }


def _one_an_event(column: Column, origin: str, name: str, start: int) -> np.ndarray:
    if not isinstance(column, Lists):
        return column
    if len(wrong := np.flatnonzero(column.counts != 1)):
        event, count = start + wrong[0], column.counts[wrong[0]]
        raise InputError(f"{origin}: {name} needs one value in each event, but event {event:,} has {count:,}.")
    return column.values
