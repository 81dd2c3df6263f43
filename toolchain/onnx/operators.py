"""A Program's operations as standard ONNX operators on (events, elements) codes in int64."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from qtrigger.toolchain.program.operations import (
    Affine,
    Bounds,
    Cordic,
    Logarithm,
    Lookup,
    Multiply,
    Operation,
    Quantise,
)

# A sum whose matrix is fuller than this is a matrix product; any other gathers its terms.
_DENSE_SHARE = 1 / 8


class GraphWriter:
    """The nodes of a graph that is being written. An input is a tensor's name, or a constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.shapes: list[onnx.ValueInfoProto] = []
        self.layer = "input"

    def __call__(self, kind: str, *inputs: Any, output: str = "", results: int = 1, **attributes: Any) -> str:
        """Adds a node, and gives the name of the last of its `results`."""
        names = [each if isinstance(each, str) else self._constant(np.asarray(each)) for each in inputs]
        name = f"{self.layer}_{kind}_{len(self.nodes)}"
        outputs = [*(f"{name}_unused{at}" for at in range(results - 1)), output or f"{name}_out"]
        self.nodes.append(helper.make_node(kind, names, outputs, name, **attributes))
        return outputs[-1]

    def _constant(self, array: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def cast(self, value: str, dtype: type, output: str = "") -> str:
        return self("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), output=output)

    def picked(self, value: str, picks: np.ndarray | int) -> str:
        return self("Gather", value, picks, axis=1)

    def joined(self, values: Sequence[str]) -> str:
        return values[0] if len(values) == 1 else self("Concat", *values, axis=1)

    def clipped(self, value: str, low: Any, high: Any) -> str:
        # onnxruntime's Min, Max and Clip have compared int64 by their low 32 bits.
        value = self("Where", self("Less", value, low), low, value)
        return self("Where", self("Greater", value, high), high, value)

    def shifted(self, value: str, bits: int) -> str:
        """Rounded down, where Div rounds towards zero."""
        return self("Div", self("Sub", value, self("Mod", value, 1 << bits)), 1 << bits) if bits else value

    def sums(self, value: str, inputs: int, operation: Affine, weights: np.ndarray, mark: Any = np.asarray) -> str:
        """The operation's terms with these weights. `mark` makes a node's input of them."""
        size, counts = len(operation.bias), np.diff(operation.starts)
        if len(weights) > inputs * size * _DENSE_SHARE:
            matrix = np.zeros((inputs, size), weights.dtype)
            matrix[operation.rows, operation.columns] = weights
            return self("MatMul", value, mark(matrix))
        places = operation.columns, np.arange(len(weights)) - operation.starts[operation.columns]
        rows, gains = (np.zeros((size, max(counts.max(), 1)), dtype) for dtype in (np.int32, weights.dtype))
        rows[places], gains[places] = operation.rows, weights
        # ReduceSum would add int64 as float64.
        return self("MatMul", self("Mul", self.picked(value, rows), mark(gains)), np.ones(rows.shape[1], weights.dtype))


def integer_result(write: GraphWriter, operation: Operation, sources: list[str], bounds: list[Bounds]) -> str:
    match operation:
        case Affine():
            sums = write.sums(write.joined(sources), sum(each.size for each in bounds), operation, operation.weights)
            return write("Add", sums, operation.bias) if operation.bias.any() else sums
        case Quantise():
            value, shift = sources[0], operation.shift(bounds[0])
            if operation.to_even(bounds[0]):
                value = write("Add", value, write("Mod", write.shifted(value, shift), 2))
            return write.clipped(
                write.shifted(write("Add", value, operation.added(bounds[0])), shift), *operation.format.range
            )
        case Multiply():
            return write("Mul", write.picked(sources[0], operation.left), write.picked(sources[1], operation.right))
        case Lookup():
            codes, length = write.picked(sources[0], operation.picks), operation.tables.shape[1]
            codes = write("Mod", codes, length) if operation.periodic else codes
            return write(
                "Gather", operation.tables.ravel(), write("Add", codes, operation.which * length - operation.first)
            )
        case Logarithm():
            # Up to the first octave that is shortened, the bin is the code itself.
            result, kept = sources[0], operation.mantissa_bits
            for shift in range(1, bounds[0].format.width - kept):
                bins = write("Add", write("Div", sources[0], 1 << shift), shift << kept)
                result = write("Where", write("Less", sources[0], 1 << kept + shift), result, bins)
            return result
        case Cordic():
            return _cordic(write, operation, sources, bounds[2])
    raise TypeError(f"unknown operation {operation!r}")


def _cordic(write: GraphWriter, operation: Cordic, sources: list[str], angles: Bounds) -> str:
    x, y, angle = sources
    half_turns = write.shifted(write("Add", angle, 1 << angles.fraction - 1), angles.fraction)
    angle = write("Sub", angle, write("Mul", half_turns, 1 << angles.fraction))
    sign = write("Sub", 1, write("Mul", write("Mod", half_turns, 2), 2))
    x, y = write("Mul", x, sign), write("Mul", y, sign)
    for step, arctangent in enumerate(operation.arctangents(angles)):
        sign = write("Where", write("Less", angle, 0), -1, 1)
        across, up = (write("Mul", sign, write.shifted(each, step)) for each in (y, x))
        x, y, angle = write("Sub", x, across), write("Add", y, up), write("Sub", angle, write("Mul", sign, arctangent))
    return write.joined([x, y])
