"""NumPy's .npy files, which hold one array and no columns."""

from pathlib import Path

import numpy as np

from qtrigger.core.errors import reading
from qtrigger.events.columns import Columns, memory_columns
from qtrigger.events.sources import StoredArray


class NpyArray(StoredArray):
    def __init__(self, path: Path) -> None:
        array = read_numbers(path)
        self.path, self.shape, self.dtype = path.absolute(), array.shape, array.dtype

    def __getitem__(self, rows: slice) -> np.ndarray:
        # Each read maps the file anew, so that the pages of earlier chunks leave memory.
        return read_numbers(self.path)[rows]


def read_columns(path: Path, tree: str | None) -> Columns:
    return memory_columns(str(path), "NumPy array", {})


def read_arrays(path: Path) -> dict[str, StoredArray]:
    return {"": NpyArray(path)}


def read_numbers(path: Path) -> np.ndarray:
    with reading(path, ".npy", SyntaxError):
        return np.lib.format.open_memmap(path, mode="r")
