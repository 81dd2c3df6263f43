"""The formats that events are stored in. To add one, write its module in this folder and add a line to FORMATS.

A format's module is imported only when such a file is opened. It defines:

- `read_columns(path, tree) -> Columns`, where `tree` picks one table if the format can hold several;
- `read_arrays(path) -> dict[str, StoredArray]`, only if it keeps events in arrays and not in columns. The array of a
  format that has no names for its arrays is called "".
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from qtrigger.core.errors import reading, require_file
from qtrigger.events.columns import Columns
from qtrigger.events.formats.parquet_folders import member_files
from qtrigger.events.sources import StoredArray

# For each module, the first bytes of its files, and their suffixes. Any other file is text: test vectors, or a table.
FORMATS = {
    "npy": (b"\x93NUM", (".npy",)),
    "hdf5": (b"\x89HDF", (".h5", ".hdf5", ".hdf")),
    "root": (b"root\0", (".root",)),
    "parquet": (b"PAR1", (".parquet",)),
}


def file_kind(path: Path) -> str:
    """The name of the module that reads the file. Its first bytes decide, and then its suffix."""
    if member_files(path) == [path]:
        return "parquet_folders"
    require_file(path)
    with reading(path, "events"), path.open("rb") as file:
        start = file.read(64)
    by_start = [kind for kind, (signature, _) in FORMATS.items() if start.startswith(signature)]
    by_suffix = [kind for kind, (_, suffixes) in FORMATS.items() if path.suffix.lower() in suffixes]
    if kinds := by_start or by_suffix:
        return kinds[0]
    return "vectors" if _module("vectors").recognises(path) else "text"


def _module(kind: str) -> ModuleType:
    return import_module(f"{__name__}.{kind}")


def file_columns(path: Path, tree: str | None = None) -> Columns:
    return _module(file_kind(path)).read_columns(path, tree)


def file_arrays(path: Path) -> dict[str, StoredArray] | None:
    """The arrays that could hold events, by name. None if the file's format keeps events in columns."""
    module = _module(file_kind(path))
    return module.read_arrays(path) if hasattr(module, "read_arrays") else None


def file_numbers(path: Path) -> np.ndarray:
    """All of a .npy file or of a text table, with integers kept exact."""
    return _module("npy" if file_kind(path) == "npy" else "text").read_numbers(path)
