"""ONNX and QONNX operators as nodes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import onnx

from qtrigger.core.errors import InputError
from qtrigger.models.importing.builder import Builder, Value
from qtrigger.models.importing.onnx_runtime import QUANTISERS, Runtime, attributes, quantisation


@dataclass(frozen=True)
class OnnxCall:
    """A node with its inputs, each a Value, a constant array or None."""

    builder: Builder
    runtime: Runtime
    node: onnx.NodeProto
    inputs: list[Any]

    @property
    def value(self) -> Value:
        """The first input, of a node whose others must be constant."""
        if any(isinstance(each, Value) for each in self.inputs[1:]):
            raise InputError("only its first input may depend on the event")
        return self.inputs[0]

    def setting(self, name: str, default: Any = None, place: int | None = None) -> Any:
        """An attribute, which later versions of ONNX may have made the input at `place`."""
        if place is not None and place < len(self.inputs) and self.inputs[place] is not None:
            return self.inputs[place]
        return attributes(self.node).get(name, default)

    @cached_property
    def run(self) -> Callable[..., list[np.ndarray]]:
        return self.runtime.function(self.node)

    def on_batch(self, batch: np.ndarray) -> np.ndarray:
        return self.run(batch, *self.inputs[1:])[0]

    def by_channel(self, constants: np.ndarray, axis: int = 1) -> np.ndarray:
        rank = len(self.value.shape)
        return constants.reshape(-1, *[1] * (rank - 1 - axis % rank)) if constants.ndim else constants


def _moved(call: OnnxCall) -> list[Value]:
    inputs = list(call.inputs)
    if call.node.op_type == "Reshape" and inputs[1][0] == call.runtime.batch:
        inputs[1] = np.array([1, *inputs[1][1:]])
    if call.node.op_type != "Concat":
        return call.builder.rearranged([call.value], lambda entries: call.run(entries, *inputs[1:]))
    if not all(isinstance(each, Value) for each in inputs):
        raise InputError("it joins constants to the event")
    return call.builder.rearranged(inputs, call.run)


def _padded(call: OnnxCall) -> list[Value]:
    if np.any(call.setting("value", 0, 2)):
        raise InputError("it pads with a value other than 0")
    return _moved(call)


def _resized(call: OnnxCall) -> list[Value]:
    if call.setting("mode", b"nearest") != b"nearest":
        raise InputError("its mode must be 'nearest'")
    return _moved(call)


def _gemm(call: OnnxCall) -> Value:
    if call.setting("transA"):
        raise InputError("it mixes the events of a batch")
    weights = call.inputs[1].T if call.setting("transB") else call.inputs[1]
    value = call.builder.linear(call.value, lambda batch: batch @ weights)
    value = call.builder.arithmetic(value, "multiply", call.setting("alpha", 1))
    return call.builder.arithmetic(value, "add", call.setting("C", 0, 2) * np.float32(call.setting("beta", 1)))


def _convolved(call: OnnxCall) -> Value:
    value = call.builder.linear(call.value, lambda batch: call.run(batch, call.inputs[1])[0])
    return call.builder.arithmetic(value, "add", call.by_channel(np.asarray(call.setting("B", 0, 2))))


def _normalised(call: OnnxCall) -> Value:
    if call.setting("training_mode"):
        raise InputError("it is in training mode; export the model for inference")
    return call.builder.scaled(call.value, call.on_batch)


def _softmax(call: OnnxCall) -> Value:
    rank = len(call.value.shape)
    axes = [call.setting("axis", -1)] if call.runtime.opset >= 13 else range(call.setting("axis", 1) % rank, rank)
    return call.builder.softmax(call.value, tuple(axes))


def _power(call: OnnxCall) -> Value:
    if not np.all(call.inputs[1] == 2):
        raise InputError("its exponent must be 2")
    return call.builder.product(call.value, call.value)


def _extreme(call: OnnxCall) -> Value:
    builder, largest = call.builder, call.node.op_type == "Max"
    values = [each for each in call.inputs if isinstance(each, Value)]
    value = values[0] if len(values) == 1 else (builder.maximum if largest else builder.minimum)(values)
    for limit in (each for each in call.inputs if not isinstance(each, Value)):
        if np.unique(limit).size > 1:
            raise InputError("its limit must be one number")
        value = builder.clip(value, *(limit.flat[0], None)[:: 1 if largest else -1])
    return value


def _squares(call: OnnxCall) -> Value:
    # A unit input is its own square, so the operator shows which elements it adds.
    return call.builder.linear(call.builder.product(call.value, call.value), call.on_batch)


def _tabled(name: str, **defaults: Any) -> Callable[[OnnxCall], Value]:
    def rule(call: OnnxCall) -> Value:
        for key, default in defaults.items():
            given = call.setting(key, default)
            if given != default and not (isinstance(given, float) and np.isclose(given, default)):
                raise InputError(f"its {key} must be {default}")
        return call.builder.function(call.value, name, call.on_batch)

    return rule


def _unchanged(call: OnnxCall) -> Value:
    if call.setting("to", onnx.TensorProto.FLOAT) != onnx.TensorProto.FLOAT or np.any(call.setting("training", 0, 2)):
        raise InputError("it casts to a type other than float32, or is in training mode")
    return call.value


def _quantised(call: OnnxCall) -> Value:
    builder, found = call.builder, quantisation(call.node, call.inputs[1:])
    value = builder.arithmetic(builder.arithmetic(call.value, "divide", found.scale), "add", found.zero)
    to_integers, limit = found.to_integers, found.limit
    if (unit := found.unit) is not None:
        widest = max(float(unit.max()), 1) * limit
        if np.unique(unit).size == 1:
            to_integers, limit = lambda x: found.to_integers(np.rint(x) / unit.flat[0]), widest
        else:
            value = builder.quantise(value, lambda x: np.rint(x).clip(-widest / 2 - 1, widest / 2 + 1), 2 * widest)
            value = builder.arithmetic(value, "divide", unit)
    value = builder.quantise(value, to_integers, limit)
    return builder.arithmetic(builder.arithmetic(value, "add", -found.result_zero), "multiply", found.result_scale)


def _linear_scale(call: OnnxCall) -> tuple[np.ndarray, np.ndarray]:
    scale, zero = call.inputs[1], call.setting("zero", np.zeros((), np.uint8), 2)
    if zero.dtype.kind not in "iu" or call.setting("block_size") or call.setting("output_dtype"):
        raise InputError("it must give 8 or 16-bit integers, with a zero point of that type and no blocks")
    return call.by_channel(scale, call.setting("axis", 1)), call.by_channel(zero, call.setting("axis", 1))


def _quantise_linear(call: OnnxCall) -> Value:
    scale, zero = _linear_scale(call)
    if np.unique(zero).size > 1:
        raise InputError("it has a zero point for each channel; give it one for all")
    limits, shift = np.iinfo(zero.dtype), int(zero.flat[0])
    value = call.builder.arithmetic(call.value, "divide", scale)
    value = call.builder.quantise(value, lambda x: np.rint(x).clip(limits.min - shift, limits.max - shift), 2.0**18)
    return call.builder.arithmetic(value, "add", shift)


def _dequantise_linear(call: OnnxCall) -> Value:
    scale, zero = _linear_scale(call)
    return call.builder.arithmetic(call.builder.arithmetic(call.value, "add", -1.0 * zero), "multiply", scale)


_OPERATORS = {"Add": "add", "Sub": "subtract", "Mul": "multiply", "Div": "divide"}
_BY_NAMES: dict[str, Callable[[OnnxCall], Value | list[Value]]] = {
    "Reshape Flatten Transpose Squeeze Unsqueeze Slice Gather Split Concat Tile Expand": _moved,
    "Pad": _padded,
    "Resize": _resized,
    "Identity Dropout Cast": _unchanged,
    "Gemm": _gemm,
    "MatMul ReduceSum": lambda call: call.builder.linear(call.value, call.on_batch),
    "Conv ConvTranspose": _convolved,
    "BatchNormalization": _normalised,
    "AveragePool GlobalAveragePool ReduceMean": lambda call: call.builder.average(call.value, call.on_batch),
    "MaxPool GlobalMaxPool ReduceMax": lambda call: call.builder.largest(call.value, call.on_batch),
    " ".join(_OPERATORS): lambda call: call.builder.combined(_OPERATORS[call.node.op_type], *call.inputs),
    "Neg": lambda call: call.builder.arithmetic(call.value, "multiply", -1),
    "Abs": lambda call: call.builder.leaky(call.value, -1),
    "Pow": _power,
    "ReduceSumSquare": _squares,
    "Max Min": _extreme,
    "Relu": lambda call: call.builder.clip(call.value, 0, None),
    "Clip": lambda call: call.builder.clip(call.value, call.setting("min", None, 1), call.setting("max", None, 2)),
    "LeakyRelu PRelu": lambda call: call.builder.leaky(call.value, call.setting("alpha", 0.01, 1)),
    "Elu": lambda call: call.builder.function(call.value, "elu", call.on_batch, call.setting("alpha", 1)),
    "Sigmoid": _tabled("sigmoid"),
    "Tanh": _tabled("tanh"),
    "Softplus": _tabled("softplus"),
    "Selu": _tabled("selu", alpha=1.67326319, gamma=1.05070102),
    "Gelu": _tabled("gelu", approximate=b"none"),
    "Softmax": _softmax,
    "QuantizeLinear": _quantise_linear,
    "DequantizeLinear": _dequantise_linear,
    " ".join(QUANTISERS): _quantised,
}
RULES = {name: rule for names, rule in _BY_NAMES.items() for name in names.split()}


def traced(builder: Builder, runtime: Runtime, node: onnx.NodeProto, inputs: list[Any]) -> list[Any]:
    """The node's results: constants if its inputs are, and otherwise Values."""
    if node.op_type == "Shape" and isinstance(inputs[0], Value):
        inputs = [inputs[0].elements]
    if not any(isinstance(each, Value) for each in inputs):
        return runtime.function(node)(*inputs)
    if node.op_type not in RULES:
        raise InputError("it is known only on constants")
    results = RULES[node.op_type](OnnxCall(builder, runtime, node, inputs))
    return results if isinstance(results, list) else [results]
