"""Keras's files: .keras, .h5, and JSON with a weights file, from Keras 2 or 3.

Keras and QKeras look up and call whatever a file names, so they never see its text. Each layer and quantiser is made
here, from a class that can be compiled and plain values.
"""

import ast
import inspect
import json
import math
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.models.importing.keras_layers import ACTIVATIONS, LAYERS, OPERATIONS, QUANTISERS, unknown_layer
from qtrigger.models.importing.probing import MAX_ELEMENTS, require_size
from qtrigger.models.importing.source import MAX_FILE_BYTES, fixed_shape, require_small_file, summary
from qtrigger.models.networks.tensorflow import keras

_MODELS = ("Sequential", "Functional", "Model")
# Settings that matter only to training, or that are read elsewhere.
_IDLE = (
    "_initializer",
    "_regularizer",
    "_constraint",
    "_range",
    "batch_input_shape",
    "dtype",
    "seed",
    "renorm_momentum",
)
# What Keras and QKeras raise for settings and weights that do not fit.
_MISFITS = (ValueError, TypeError, KeyError, IndexError, AttributeError, AssertionError, OSError, RecursionError)


def read_keras(path: Path, weights: Path | None) -> Any:
    try:
        text, stored = _contents(path, weights)
        model = _model(json.loads(text))
        _load_weights(model, stored)
    except (*_MISFITS, zipfile.BadZipFile) as error:
        raise InputError(f"it cannot be read as a Keras model ({summary(error)})") from error
    return model


def _contents(path: Path, weights: Path | None) -> tuple[str | bytes, bytes]:
    """The model's JSON, and the HDF5 file of its weights."""
    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            if "model_config" not in file.attrs:
                raise InputError("it holds no model. If it holds weights, give the model's JSON, and this as --weights")
            text, weights = file.attrs["model_config"], weights or path
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if "config.json" not in archive.namelist():
                raise InputError("it is an archive, but no .keras file. Export a PyTorch model as ONNX")
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise InputError(f"it unpacks to over {MAX_FILE_BYTES:,} bytes, which is the limit")
            text = archive.read("config.json")
            if weights is None:
                return text, archive.read("model.weights.h5")
    else:
        text = path.read_bytes()
        beside = [path.with_name(path.stem + end) for end in ("_weights.h5", ".weights.h5", ".h5")]
        found = [weights] if weights else [file for file in beside if file.is_file()]
        if len(found) != 1:
            raise InputError("a model's JSON holds no weights; name their file with --weights")
        weights = found[0]
    require_small_file(weights)
    return text, weights.read_bytes()


def _load_weights(model: Any, stored: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.h5"
        path.write_bytes(stored)
        with h5py.File(path, "r") as file:
            classic = "model_weights" in file or "layer_names" in file.attrs
        # Keras tells the two layouts apart by the file's name.
        model.load_weights(path if classic else path.rename(path.with_suffix(".weights.h5")))
    # Keras leaves this undone inside inner models, whose Normalization would then ignore its weights.
    for layer in model._flatten_layers():
        if isinstance(layer, keras.layers.Normalization) and layer.input_mean is None:
            layer.finalize_state()


def _plain(value: Any, tensors: Any = None) -> Any:
    """A setting as Python values. `tensors` finds the tensors among a layer's arguments."""
    if isinstance(value, list):
        return [_plain(item, tensors) for item in value]
    if not isinstance(value, dict):
        return value
    inner: Any = value.get("config")
    match value.get("class_name"):
        case "__tuple__":
            return tuple(_plain(value["items"] if inner is None else inner["value"], tensors))
        case "__tensor__" | "__numpy__":
            return np.array(inner["value"], np.float32)[()]
        case "__slice__":
            return slice(inner["start"], inner["stop"], inner["step"])
        case "__ellipsis__":
            return ...
        case "__keras_tensor__" if tensors:
            return tensors(*inner["keras_history"])
    raise InputError(f"it holds an object, {value.get('class_name')!r}, where a plain value belongs")


def _function(described: Any) -> Any:
    """An activation or a quantiser, from its name, a call such as "quantized_bits(8, 0)", or its configuration."""
    arguments, options = [], {}
    if isinstance(described, dict) and described["class_name"] != "function":
        name = described["class_name"]
        options = {key: _plain(value) for key, value in described["config"].items()} if name in QUANTISERS else {}
        if options.get("relu_upper_bound") and "is_quantized_clip" not in options:
            raise InputError(
                "QKeras does not save is_quantized_clip, which says whether its relu_upper_bound applies; "
                "give the model itself to qtrigger.compile"
            )
    else:
        text = described["config"] if isinstance(described, dict) else described
        name = text.partition("(")[0].strip().removeprefix("qkeras>")
        if name in QUANTISERS and "(" in text:
            try:
                call: Any = ast.parse(text.strip(), mode="eval").body
                arguments = [ast.literal_eval(argument) for argument in call.args]
                options = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
            except (SyntaxError, ValueError, AttributeError):
                raise InputError(f"its quantiser {text!r} has arguments that are not plain values") from None
    found = (ACTIVATIONS | QUANTISERS).get(name)
    if found is None:
        raise InputError(f"its activation or quantiser {name!r} is not known")
    if not isinstance(found, type):
        return found
    arrays = {key: np.array(value) for key, value in options.items() if key == "alpha" and isinstance(value, list)}
    return found(*arguments, **options | arrays)


def _layer(entry: dict[str, Any]) -> Any:
    kind, config = entry["class_name"], entry["config"]
    name = config.get("name", entry.get("name"))
    if kind in _MODELS:
        return _model(entry)
    is_operation = str(entry.get("module")).startswith("keras.src.ops")
    made = (OPERATIONS if is_operation else LAYERS).get(kind)
    # A user's own class may share its name with one of Keras's.
    if made is None or not str(entry.get("module", "keras")).startswith(("keras", "qkeras", "tf_keras")):
        raise unknown_layer(name, kind)
    if is_operation:
        return made()
    taken = {key for base in made.__mro__ for key in inspect.signature(base.__init__).parameters}
    try:
        policy = config.get("dtype") or "float32"
        options: dict[str, Any] = {
            "dtype": str(policy["config"].get("name", policy) if isinstance(policy, dict) else policy)
        }
        for key, value in config.items():
            key = "negative_slope" if (kind, key) == ("LeakyReLU", "alpha") else key
            if key.endswith(_IDLE) or (key, value) == ("groups", 1) or (key not in taken and not value):
                continue
            if key == "activation" or key.endswith("_quantizer"):
                options[key] = value and _function(value)
            elif key == "mask":
                options[key] = value and np.array(_plain(value), np.float32)
            else:
                options[key] = value[0] if key == "axis" and np.shape(value) == (1,) else _plain(value)
        if np.prod(options.get("kernel_size", 1)) * options.get("units", options.get("filters", 1)) > MAX_ELEMENTS:
            raise InputError(f"it has over {MAX_ELEMENTS:,} values an event, which is the limit")
        return made(**options)
    except (InputError, *_MISFITS) as error:
        cause = error if isinstance(error, InputError) else summary(error)
        raise InputError(f"layer {name!r} ({kind}) cannot be compiled: {cause}") from error


def _input(name: str, shape: Any) -> Any:
    shape = fixed_shape(name, _plain(shape))
    require_size(math.prod(shape))
    return keras.Input(shape, name=name)


def _shape_of(config: dict[str, Any]) -> Any:
    return config.get("batch_shape") or config.get("batch_input_shape")


def _model(entry: dict[str, Any]) -> Any:
    kind, config = entry["class_name"], entry["config"]
    if kind not in _MODELS:
        raise InputError(f"a {kind} has code of its own; make it a Sequential or functional model")
    if kind != "Sequential":
        return _functional(config)
    shape = _shape_of(config["layers"][0]["config"]) or config.get("build_input_shape")
    layers = [_layer(layer) for layer in config["layers"] if layer["class_name"] != "InputLayer"]
    return keras.Sequential(
        [_input(f"{config['name']}_input", shape), *layers] if shape else layers, name=config["name"]
    )


def _functional(config: dict[str, Any]) -> Any:
    results: dict[str, list[Any]] = {}
    waiting, called_once = [], set()
    for entry in config["layers"]:
        name, calls = entry["name"], entry["inbound_nodes"]
        if entry["class_name"] == "InputLayer":
            results[name] = [_input(name, _shape_of(entry["config"]))]
            continue
        if len(calls) == 1:
            called_once.add(name)
        elif entry["class_name"] in _MODELS:
            raise InputError(f"the inner model {name!r} is used {len(calls)} times; share its layers instead")
        results[name], layer = [], _layer(entry)
        waiting += [(name, number, layer, call) for number, call in enumerate(calls)]

    def tensor(name: str, call: int, output: int, options: Any = None) -> Any:
        _require_inference(name, options)
        # Versions of Keras differ on whether the calls of an inner model count from 0 or 1.
        return keras.tree.flatten(results[name][0 if name in called_once else call])[output]

    def tensors(places: Any) -> Any:
        if isinstance(places, dict):
            return {key: tensors(place) for key, place in places.items()}
        found = [tensor(*places)] if isinstance(places[0], str) else [tensors(place) for place in places]
        return found[0] if len(found) == 1 else found

    def arguments(name: str, call: Any) -> Any:
        if isinstance(call, list):
            return [tensors(call)]
        _require_inference(name, call["kwargs"])
        return _plain(call["args"], tensor)

    # A shared layer's later calls may read layers that are listed after it.
    while waiting:
        for place, (name, number, layer, call) in enumerate(waiting):
            try:
                given = arguments(name, call)
            except IndexError:
                continue
            if number == len(results[name]):
                results[name].append(layer(*given))
                del waiting[place]
                break
        else:
            raise InputError(f"layer {waiting[0][0]!r} reads a tensor that nothing makes")
    return keras.Model(tensors(config["input_layers"]), tensors(config["output_layers"]), name=config["name"])


def _require_inference(name: str, options: dict[str, Any] | None) -> None:
    if any(keras.tree.flatten(options or {})):
        raise InputError(f"at layer {name!r}, a call passes {', '.join(options or {})}; call layers with tensors alone")
