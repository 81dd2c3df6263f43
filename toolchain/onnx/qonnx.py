"""A Program as QONNX: float32 values and Quant nodes wherever 24 bits suffice, and int64 codes elsewhere."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper

from qtrigger.core.fixed_point import FixedFormat
from qtrigger.toolchain.onnx.operators import GraphWriter, integer_result
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.program.operations import Affine, Bounds, Multiply, Operation, Quantise

DOMAIN = "qonnx.custom_op.general"
_EXACT = 1 << 24
_MAX_FRACTION = 60


def fits_float32(bounds: Bounds) -> bool:
    return bounds.magnitudes.max() < _EXACT // 2 and abs(bounds.fraction) < _MAX_FRACTION


def quant(
    write: GraphWriter, value: Any, shape: tuple[int, ...], kept: FixedFormat, mode: str = "ROUND", scale: Any = None
) -> str:
    """A Quant node. QONNX reads one signed bit as -1 or +1, so that gets two."""
    settings = 2.0**-kept.fraction if scale is None else scale, 0, max(kept.width, 1 + kept.signed)
    given = (np.asarray(setting, np.float32) for setting in settings)
    result = write("Quant", value, *given, domain=DOMAIN, signed=int(kept.signed), narrow=0, rounding_mode=mode)
    write.shapes.append(helper.make_tensor_value_info(result, TensorProto.FLOAT, shape))
    return result


class QuantisedTensors:
    """Each of a Program's tensors, as values or as codes, whichever its readers ask for."""

    def __init__(self, write: GraphWriter, program: Program, batch: int) -> None:
        self._write, self._program, self._batch = write, program, batch
        self.known_values: dict[int, str] = {}
        self.known_codes: dict[int, str] = {}

    def values(self, index: int) -> str:
        if index not in self.known_values:
            write, bounds = self._write, self._program.bounds[index]
            scaled = write("Mul", write.cast(self.known_codes[index], np.float32), np.float32(2.0**-bounds.fraction))
            self.known_values[index] = quant(write, scaled, (self._batch, bounds.size), bounds.format)
        return self.known_values[index]

    def codes(self, index: int) -> str:
        if index not in self.known_codes:
            unit = np.float32(2.0 ** self._program.bounds[index].fraction)
            self.known_codes[index] = self._write.cast(self._write("Mul", self.known_values[index], unit), np.int64)
        return self.known_codes[index]

    def add(self, index: int, operation: Operation) -> None:
        result, sources = self._program.bounds[index], self._program.sources(operation)
        if all(map(fits_float32, (result, *sources))) and (found := self._float_result(operation, result, sources)):
            self.known_values[index] = found
        else:
            codes = [self.codes(source) for source in operation.sources]
            self.known_codes[index] = integer_result(self._write, operation, codes, sources)

    def _float_result(self, operation: Operation, result: Bounds, sources: list[Bounds]) -> str | None:
        write = self._write
        match operation:
            case Affine():
                return self._sums(operation, sources)
            case Multiply():
                picks = zip(operation.sources, (operation.left, operation.right), strict=True)
                return write("Mul", *(write.picked(self.values(source), each) for source, each in picks))
            case Quantise(format=kept) if 1 + kept.signed <= kept.width <= 24 and operation.shift(sources[0]) < 24:
                value = self.values(operation.sources[0])
                if operation.rounding == "up" and operation.shift(sources[0]):
                    value = write("Add", value, np.float32(2.0 ** -(kept.fraction + 1)))
                value = value if kept.signed else write("Relu", value)
                mode = "ROUND" if operation.rounding == "even" else "FLOOR"
                return quant(write, value, (self._batch, result.size), kept, mode)
        return None

    def _sums(self, operation: Affine, sources: list[Bounds]) -> str | None:
        write, rows = self._write, operation.rows
        terms = np.abs(operation.weights) * np.concatenate([s.magnitudes for s in sources]).clip(1).astype(float)[rows]
        # The terms may be added in any order, so every partial sum must fit.
        if (np.bincount(operation.columns, terms, len(operation.bias)) + np.abs(operation.bias)).max() >= _EXACT:
            return None
        fractions = np.concatenate([np.full(each.size, each.fraction) for each in sources])
        weights = np.ldexp(operation.weights, fractions[rows] - operation.fraction).astype(np.float32)

        def marked(array: np.ndarray, fraction: int = operation.fraction - fractions.min()) -> Any:
            codes = np.ldexp(array.astype(np.float64), fraction)
            kept = FixedFormat.holding(codes.min(), codes.max(), fraction)
            return quant(write, array, array.shape, kept) if kept.width <= 24 else array

        value = write.joined([self.values(source) for source in operation.sources])
        sums = write.sums(value, len(fractions), operation, weights, marked)
        bias = np.ldexp(operation.bias, -operation.fraction).astype(np.float32)
        return write("Add", sums, marked(bias, operation.fraction)) if bias.any() else sums
