"""Chooses the reader for a user's model. Only that reader's framework is imported."""

import zipfile
from pathlib import Path
from typing import Any

import h5py

from qtrigger.core.errors import InputError
from qtrigger.models.importing.source import FrameworkModel, require_small_file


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
