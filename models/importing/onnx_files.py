"""ONNX and QONNX files, and onnxruntime as the reference for them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import external_data_helper, numpy_helper

from qtrigger.core.errors import InputError
from qtrigger.models.importing.builder import Builder, Value
from qtrigger.models.importing.onnx_nodes import RULES, traced
from qtrigger.models.importing.onnx_runtime import QUANTISERS, Runtime
from qtrigger.models.importing.source import MAX_FILE_BYTES, FrameworkModel, fixed_shape, summary

# Exporters work out shapes and weights with these.
_ON_CONSTANTS = {"Constant", "ConstantOfShape", "Shape", "Sqrt", "Reciprocal", "Equal", "Where", "Range", "Abs", "Mod"}


def _load(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.node:
        raise InputError("it is no .keras, .h5, JSON or ONNX model, or it is truncated")
    folder = path.resolve().parent
    for tensor in external_data_helper._get_all_tensors(model):
        if external_data_helper.uses_external_data(tensor):
            location = external_data_helper.ExternalDataInfo(tensor).location
            file = (folder / location).resolve()
            if not file.is_relative_to(folder) or not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
                raise InputError(f"its weights are in {location!r}, which is no small file inside the model's folder")
            external_data_helper.load_external_data_for_tensor(tensor, str(folder))
            tensor.data_location = onnx.TensorProto.DEFAULT
            del tensor.external_data[:]
    return model


def _needed(graph: onnx.GraphProto, outputs: Sequence[str]) -> list[onnx.NodeProto]:
    wanted, nodes = set(outputs), []
    for node in reversed(graph.node):
        if wanted.intersection(node.output):
            wanted.update(node.input)
            nodes.append(node)
    return nodes[::-1]


def _require_known(nodes: list[onnx.NodeProto]) -> None:
    for node in nodes:
        standard = node.domain in ("", "ai.onnx") and node.op_type in _ON_CONSTANTS | RULES.keys()
        if not standard and node.op_type not in QUANTISERS:
            raise InputError(
                f"layer {_name(node)!r} ({node.op_type}) is not a kind that can be compiled; "
                "docs/own-models.md lists those known"
            )


def _name(node: onnx.NodeProto) -> str:
    return node.name or node.output[0]


@contextmanager
def _refusals() -> Iterator[None]:
    """onnxruntime's errors share no base but Exception, and a damaged graph fails in NumPy in several ways."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"it is not valid ONNX ({summary(error)})") from error


def _runtime(model: onnx.ModelProto, batch: int | None = None) -> Runtime:
    return Runtime(next((each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), 13), batch)


def _constants(model: onnx.ModelProto) -> dict[str, np.ndarray]:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


def runnable(model: onnx.ModelProto, outputs: list[str]) -> Callable[..., list[np.ndarray]]:
    """A function from the model's inputs to some of its tensors. It knows QONNX's quantisers."""
    constants = _constants(model)
    inputs = [each.name for each in model.graph.input if each.name not in constants]
    return _runtime(model).session(_needed(model.graph, outputs), inputs, constants, outputs)


def onnx_source(given: Path | onnx.ModelProto, last_layer: str | None) -> FrameworkModel:
    with _refusals():
        model = _load(given) if isinstance(given, Path) else given
        if any(map(external_data_helper.uses_external_data, external_data_helper._get_all_tensors(model))):
            raise InputError("its weights are in other files; give the model's own file")
        graph, constants = model.graph, _constants(model)
    outputs = [output.name for output in graph.output]
    if last_layer is not None:
        outputs = [node.output[0] for node in graph.node if last_layer in (node.name, node.output[0])][:1]
        if not outputs:
            raise InputError(f"it has no layer {last_layer!r}; its layers are {', '.join(map(_name, graph.node))}")
    nodes = _needed(graph, outputs)
    _require_known(nodes)
    inputs = {each.name: each.type.tensor_type for each in graph.input if each.name not in constants}
    for name, kind in inputs.items():
        if kind.elem_type != onnx.TensorProto.FLOAT:
            raise InputError(f"input {name!r} is not float32; export the model in float32")
    if not inputs or not nodes:
        raise InputError("it has no input, or no layer between its input and its output")
    lengths = {name: [axis.dim_value or None for axis in kind.shape.dim] for name, kind in inputs.items()}
    shapes = [fixed_shape(name, shape) for name, shape in lengths.items()]
    batch = next(iter(lengths.values()))[0]
    runtime = _runtime(model, batch)

    def run(events: list[np.ndarray]) -> list[np.ndarray]:
        count, step = len(events[0]), batch or 4096
        rows = np.arange(count + (-count % step if batch else 0)) % count
        with _refusals():
            session = runnable(model, outputs)
            results = [
                session(*(each[rows[start : start + step]] for each in events)) for start in range(0, count, step)
            ]
            joined = (np.concatenate([np.ravel(part) for part in output]) for output in zip(*results, strict=True))
            return [output.reshape(len(rows), -1)[:count] for output in joined]

    def trace(builder: Builder, values: list[Value]) -> list[Value]:
        known: dict[str, Any] = {"": None, **constants, **dict(zip(inputs, values, strict=True))}
        for node in nodes:
            with builder.layer(_name(node), node.op_type), _refusals():
                results = traced(builder, runtime, node, [known[name] for name in node.input])
                known.update((name, result) for name, result in zip(node.output, results, strict=False) if name)
        if not all(isinstance(known.get(name), Value) for name in outputs):
            raise InputError("one of its outputs does not depend on its input")
        return [known[name] for name in outputs]

    return FrameworkModel("QONNX" if any(node.op_type in QUANTISERS for node in nodes) else "ONNX", shapes, run, trace)
