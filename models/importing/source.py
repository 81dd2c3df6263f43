"""A user's model in its own framework, and the choice of the reader for it."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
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


def read_source(model: Any, weights: Path | None = None, layer: str | None = None) -> FrameworkModel:
    """A file, a Keras model or an ONNX ModelProto. With `layer`, the model ends there."""
    if isinstance(model, str | Path):
        model = Path(model)
        require_small_file(model)
        with model.open("rb") as file:
            is_json = file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
        if is_json or h5py.is_hdf5(model) or zipfile.is_zipfile(model):
            from qtrigger.models.importing.keras_files import read_keras

            model, weights = read_keras(model, weights), None
    if weights:
        raise InputError("a weights file goes only with a Keras model's file")
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if isinstance(model, Path) or type(model).__name__ == "ModelProto":
        from qtrigger.models.importing.onnx_files import onnx_source

        return onnx_source(model, layer)
    if "keras" in packages:
        from qtrigger.models.importing.keras_layers import keras_source

        return keras_source(model, layer)
    way = "save it as .h5" if "tf_keras" in packages else "export it as ONNX"
    raise InputError(f"a {type(model).__name__} is no Keras 3 or ONNX model; {way} and give the file")
