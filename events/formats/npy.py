"""NumPy's .npy files, which hold one array and no columns."""

from pathlib import Path

import numpy as np

from qtrigger.core.errors import reading
from qtrigger.events.columns import Columns, memory_columns
from qtrigger.events.sources import StoredArray


def read_columns(path: Path, tree: str | None) -> Columns:
    return memory_columns(str(path), "NumPy array", {})


def read_arrays(path: Path) -> dict[str, StoredArray]:
    array, absolute = read_numbers(path), path.absolute()
    # Each read maps the file anew, so that the pages of earlier chunks leave memory.
    return {"": StoredArray(array.shape, array.dtype, lambda rows: read_numbers(absolute)[rows])}


def read_numbers(path: Path) -> np.ndarray:
    with reading(path, ".npy", SyntaxError):
        return np.lib.format.open_memmap(path, mode="r")
