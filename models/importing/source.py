"""A user's model in its own framework."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError, require_file
from qtrigger.models.importing.builder import Builder, Value

MAX_FILE_BYTES = 1 << 28


@dataclass(frozen=True)
class FrameworkModel:
    """`run` gives the framework's own outputs for a float32 batch of each input; `trace` writes the same as nodes."""

    framework: str
    shapes: list[tuple[int, ...]]
    run: Callable[[list[np.ndarray]], list[np.ndarray]]
    trace: Callable[[Builder, list[Value]], list[Value]]

    def outputs(self, values: np.ndarray) -> np.ndarray:
        """A row of all outputs, for each row of all inputs."""
        parts = np.split(values.astype(np.float32), np.cumsum([np.prod(shape) for shape in self.shapes])[:-1], axis=1)
        results = self.run([part.reshape(-1, *shape) for part, shape in zip(parts, self.shapes, strict=True)])
        return np.hstack([np.asarray(result, np.float64).reshape(len(values), -1) for result in results])


def fixed_shape(name: str, shape: Any) -> tuple[int, ...]:
    """An input's shape without its batch axis."""
    if len(shape) < 2 or not all(isinstance(length, int) and length > 0 for length in shape[1:]):
        raise InputError(f"input {name!r} has shape {tuple(shape)}; it needs a batch axis and then fixed lengths")
    return tuple(shape[1:])


def summary(error: Exception) -> str:
    """Of a framework's error, which may run to pages."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"


def require_small_file(path: Path) -> None:
    require_file(path)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: has {path.stat().st_size:,} bytes, and the limit is {MAX_FILE_BYTES:,}")
