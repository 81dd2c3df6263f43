"""Our layers in hls4ml's graph. Each one's C++ is a call into firmware_templates/hls and a configuration for it."""

from functools import cache
from typing import Any

import numpy as np
from hls4ml.backends import get_backend
from hls4ml.backends.template import FunctionCallTemplate, LayerConfigTemplate
from hls4ml.model.layers import Layer, register_layer

from qtrigger.firmware_templates import FOLDER, render
from qtrigger.toolchain.adders import AdderGraph, adder_graph
from qtrigger.toolchain.operations import Affine, Bounds, Cordic, Logarithm, Lookup, Multiply

HEADER = "qtrigger_layers.h"


class ProgramLayer(Layer):
    """One operation of a Program. Its attributes are `operation`, the bounds of its `sources`, `size` and `adders`."""

    def initialize(self) -> None:
        self.add_output_variable([self.get_attr("size")])


class CompareLayer(Layer):
    """The score as an integer, and a fire bit for each threshold."""

    def initialize(self) -> None:
        for name, size in zip(self.outputs, (1, self.get_attr("size")), strict=True):
            precision = self.model.config.get_precision(self, name)[0]
            self.add_output_variable([size], out_name=name, var_name=name, type_name=f"{name}_t", precision=precision)
            # hls4ml declares only the type of a layer's last output by itself.
            self.set_attr(f"{name}_t", self.get_output_variable(name).type)


def _variables(node: Any) -> list[Any]:
    return [*(node.get_input_variable(name) for name in node.inputs), *node.get_variables()]


class _Call(FunctionCallTemplate):
    def __init__(self) -> None:
        super().__init__([ProgramLayer, CompareLayer], include_header=[f"nnet_utils/{HEADER}"])

    def format(self, node: Any) -> str:
        variables, operation = _variables(node), node.get_attr("operation")
        arguments = ", ".join(variable.name for variable in variables)
        if isinstance(operation, Affine):
            return f"config{node.index}::affine({arguments});"
        types = ", ".join(variable.type.name for variable in variables)
        return f"qtrigger::{operation.kind if operation else 'compare'}<{types}, config{node.index}>({arguments});"


class _Config(LayerConfigTemplate):
    def __init__(self) -> None:
        super().__init__([ProgramLayer, CompareLayer])

    def format(self, node: Any) -> str:
        operation, sources = node.get_attr("operation"), node.get_attr("sources")
        numbers: dict[str, int] = {"n_out": node.get_attr("size")}
        lists: dict[str, Any] = {}
        tables = []
        match operation:
            case Affine():
                *inputs, result = (variable.type.name for variable in _variables(node))
                terms = _affine_terms(operation, sources, node.get_attr("adders"))
                return render("hls/affine.h", index=node.index, sources=inputs, result=result, **terms)
            case Multiply():
                lists = {"left": operation.left, "right": operation.right}
            case Lookup():
                lists = {"pick": operation.picks}
                tables = [
                    (sources[0].low[pick], operation.reachable(sources[0], at).tolist())
                    for at, pick in enumerate(operation.picks)
                ]
            case Logarithm():
                numbers["mantissa_bits"] = operation.mantissa_bits
            case Cordic():
                numbers = {
                    "n_vectors": sources[0].size,
                    "iterations": operation.iterations,
                    "angle_fraction": sources[2].fraction,
                }
                lists = {"arctangent": operation.arctangents(sources[2])}
        return render("hls/config.h", index=node.index, numbers=numbers, lists=lists, tables=tables)


def _affine_terms(operation: Affine, sources: list[Bounds], adders: bool) -> dict[str, Any]:
    weights = operation.weights
    if adders:
        reach = [max(end, 1) for source in sources for end in source.reach]
        graph = adder_graph(weights, reach, [0.0] * len(weights))
    else:
        graph = AdderGraph(
            [], [[(int(row), int(column[row])) for row in np.flatnonzero(column)] for column in weights.T]
        )
    places = [(number, element) for number, source in enumerate(sources) for element in range(source.size)]
    reads = [(row, *places[row]) for row in np.flatnonzero(weights.any(axis=1))]
    return {
        "reads": reads,
        "inputs": len(weights),
        "shared": graph.shared,
        "outputs": graph.outputs,
        "bias": operation.bias.tolist(),
    }


@cache
def register() -> None:
    """hls4ml refuses a second registration."""
    backend = get_backend("Vitis")
    for layer in (ProgramLayer, CompareLayer):
        register_layer(layer.__name__, layer)
    backend.register_template(_Call)
    backend.register_template(_Config)
    backend.register_source(FOLDER / "hls" / HEADER)
