"""A trigger as a graph for onnxruntime, written to run as fast there as it can while staying exact.

Integers are held in float32, so that dense layers go to its fastest matrix product. Inputs and units that no weight
reads are dropped, a table after a table is one table, and roundings are folded into the weights before them.
"""

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from qtrigger.core.fixed_point import logarithmic_bin
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.program.operations import Affine, Logarithm, Lookup, Multiply, Quantise


def _needed(program: Program) -> list[np.ndarray]:
    """For each operation, which of its elements the score depends on."""
    needed = [np.zeros(bounds.size, bool) for bounds in program.bounds]
    needed[-1][:] = True
    for operation, wanted in reversed(list(zip(program.operations, needed, strict=True))):
        sources = [needed[source] for source in operation.sources]
        if isinstance(operation, Affine):
            matrix = operation.matrix(sum(map(len, sources)))
            rows = np.split(matrix[:, wanted].any(axis=1), np.cumsum([len(each) for each in sources])[:-1])
            for source, used in zip(sources, rows, strict=True):
                source |= used
        elif isinstance(operation, Multiply):
            sources[0][operation.left[wanted]] = sources[1][operation.right[wanted]] = True
        elif isinstance(operation, Lookup):
            sources[0][operation.picks[wanted]] = True
        elif sources:
            sources[0] |= wanted
    return needed


def session(program: Program) -> onnxruntime.InferenceSession:
    """From float32 `codes` to the integer `score`, on one thread."""
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []
    needed = _needed(program)
    needed[0][:] = True

    def node(kind: str, *inputs: str | np.ndarray, **attributes: int) -> str:
        names = []
        for each in inputs:
            if not isinstance(each, str):
                constants.append(numpy_helper.from_array(each, f"constant{len(constants)}"))
            names.append(each if isinstance(each, str) else constants[-1].name)
        nodes.append(helper.make_node(kind, names, [f"value{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def floats(values: object) -> np.ndarray:
        return np.array(values, np.float32)

    def linear(source: str, weights: np.ndarray, bias: np.ndarray) -> str:
        same = weights.shape[0] == weights.shape[1] and np.array_equal(weights, np.eye(len(weights))) and not bias.any()
        return source if same else node("Gemm", source, floats(weights), floats(bias))

    def picked(index: int, elements: np.ndarray) -> str:
        # A product with ones and zeros is several times faster here than Gather on the last axis.
        source, weights, bias = forms[index]
        places = np.cumsum(needed[index])[elements] - 1
        return linear(source, weights[:, places], bias[places])

    def plain(name: str, size: int) -> tuple[str, np.ndarray, np.ndarray]:
        return name, np.eye(size), np.zeros(size)

    # Each tensor's needed elements, as a computed value with weights and a bias that have yet to be applied.
    forms = {0: plain("codes", len(needed[0]))}
    for index, operation in enumerate(program.operations[1:], 1):
        elements, first = np.flatnonzero(needed[index]), operation.sources[0]
        if not len(elements) or isinstance(operation, Logarithm):
            continue
        if isinstance(operation, Affine):
            rows = np.concatenate([needed[source] for source in operation.sources])
            parts, weights = (
                [forms[source] for source in operation.sources if source in forms],
                operation.matrix(len(rows))[rows][:, elements],
            )
            blocks = np.split(weights, np.cumsum([len(part[2]) for part in parts])[:-1])
            joined = parts[0][0] if len(parts) == 1 else node("Concat", *(part[0] for part in parts), axis=1)
            bias = operation.bias[elements] + np.concatenate([part[2] for part in parts]) @ weights
            forms[index] = joined, np.vstack([part[1] @ block for part, block in zip(parts, blocks, strict=True)]), bias
            continue
        if isinstance(operation, Quantise):
            (source, weights, bias), bounds = forms[first], program.bounds[first]
            places, unit = np.cumsum(needed[first])[elements] - 1, 2.0 ** -operation.shift(bounds)
            scaled = linear(source, weights[:, places] * unit, (bias[places] + operation.added(bounds)) * unit)
            result = node("Floor", node("Clip", scaled, *map(floats, operation.format.range)))
        elif isinstance(operation, Multiply):
            left = picked(first, operation.left[elements])
            square = first == operation.sources[1] and np.array_equal(operation.left, operation.right)
            result = node("Mul", left, left if square else picked(operation.sources[1], operation.right[elements]))
        elif isinstance(operation, Lookup):
            tables, before = operation.tables[operation.which[elements]], program.operations[first]
            if isinstance(before, Logarithm):
                first = before.sources[0]
                tables = tables[
                    :, logarithmic_bin(np.arange(program.bounds[first].high.max() + 1), before.mantissa_bits)
                ]
            source, weights, bias = forms[first]
            places = np.cumsum(needed[first])[operation.picks[elements]] - 1
            starts = np.arange(len(tables)) * tables.shape[1] - operation.first
            addresses = node("Cast", linear(source, weights[:, places], bias[places] + starts), to=TensorProto.INT32)
            flat = node("GatherElements", floats(tables.ravel()), node("Reshape", addresses, np.array([-1])))
            result = node("Reshape", flat, np.array([-1, len(tables)]))
        else:
            raise NotImplementedError(operation.kind)
        forms[index] = plain(result, len(elements))

    nodes.append(helper.make_node("Identity", [picked(len(needed) - 1, np.zeros(1, int))], ["score"]))
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, size])]
        for name, size in (("codes", len(needed[0])), ("score", 1))
    ]
    model = helper.make_model(
        helper.make_graph(nodes, "trigger", *ends, constants), opset_imports=[helper.make_opsetid("", 13)], ir_version=9
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)
