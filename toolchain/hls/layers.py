"""Our layers in hls4ml's graph. Each one's C++ is a call into firmware_templates/hls and a configuration for it."""

from functools import cache
from typing import Any

from hls4ml.backends import get_backend
from hls4ml.backends.template import FunctionCallTemplate, LayerConfigTemplate
from hls4ml.model.layers import Layer, register_layer

from qtrigger.firmware_templates import FOLDER, render
from qtrigger.toolchain.adders import AdderGraph, adder_graph
from qtrigger.toolchain.program.operations import Affine, Bounds, Cordic, Logarithm, Lookup, Multiply

HEADER = "qtrigger_layers.h"


class ProgramLayer(Layer):
    """One operation of a Program. Its attributes are `operation`, the bounds of its `sources`, `size` and `adders`."""

    def initialize(self) -> None:
        self.add_output_variable([self.get_attr("size")])


class CompareLayer(Layer):
    """The outputs as integers, and a fire bit for each threshold."""

    def initialize(self) -> None:
        for name, size in zip(self.outputs, (self.get_attr("outputs_given"), self.get_attr("size")), strict=True):
            precision = self.model.config.get_precision(self, name)[0]
            self.add_output_variable([size], out_name=name, var_name=name, type_name=f"{name}_t", precision=precision)
            # hls4ml declares only the type of a layer's last output by itself.
            self.set_attr(f"{name}_t", self.get_output_variable(name).type)


def _variables(node: Any) -> list[Any]:
    return [*(node.get_input_variable(name) for name in node.inputs), *node.get_variables()]


class _CallTemplate(FunctionCallTemplate):
    def __init__(self) -> None:
        super().__init__([ProgramLayer, CompareLayer], include_header=[f"nnet_utils/{HEADER}"])

    def format(self, node: Any) -> str:
        variables, operation = _variables(node), node.get_attr("operation")
        if isinstance(operation, Affine):
            # The result comes first, since there may be any number of sources.
            variables.insert(0, variables.pop())
        arguments = ", ".join(variable.name for variable in variables)
        return f"qtrigger::{operation.kind if operation else 'compare'}<config{node.index}>({arguments});"


class _Config(LayerConfigTemplate):
    def __init__(self) -> None:
        super().__init__([ProgramLayer, CompareLayer])

    def format(self, node: Any) -> str:
        operation, sources = node.get_attr("operation"), node.get_attr("sources")
        numbers: dict[str, int] = {"n_out": node.get_attr("size")}
        lists: dict[str, Any] = {}
        tables = []
        match operation:
            case None:
                numbers |= {"n_scores": node.get_attr("outputs_given"), "compared": node.get_attr("compared")}
            case Affine():
                counts, lists = _affine_terms(operation, sources, node.get_attr("adders"))
                numbers |= counts
            case Multiply():
                lists = {"left": operation.left, "right": operation.right}
            case Lookup():
                reachable = [operation.reachable(sources[0], at) for at in range(len(operation.picks))]
                keys = [(first, *entries.tolist()) for first, entries in reachable]
                places = {key: at for at, key in enumerate(dict.fromkeys(keys))}
                lists = {"pick": operation.picks, "which": [places[key] for key in keys]}
                tables = [(first, entries) for first, *entries in places]
            case Logarithm():
                numbers["mantissa_bits"] = operation.mantissa_bits
            case Cordic():
                numbers = {
                    "n_vectors": sources[0].size,
                    "iterations": operation.iterations,
                    "angle_fraction": sources[2].fraction,
                }
                lists = {"arctangent": operation.arctangents(sources[2])}
        sizes = [source.size for source in sources] if isinstance(operation, Affine) else []
        periodic = isinstance(operation, Lookup) and operation.periodic
        return render(
            "hls/config.h",
            index=node.index,
            sizes=sizes,
            numbers=numbers,
            lists=lists,
            tables=tables,
            periodic=periodic,
        )


def _affine_terms(operation: Affine, sources: list[Bounds], adders: bool) -> tuple[dict[str, int], dict[str, Any]]:
    """The terms of the shared sums and then of the results, end to end."""
    magnitudes = [max(end, 1) for source in sources for end in source.magnitudes]
    graph = (
        adder_graph(operation.terms, magnitudes, [0.0] * len(magnitudes)) if adders else AdderGraph([], operation.terms)
    )
    terms = [(len(magnitudes) + at, *term) for at, each in enumerate(graph.shared + graph.outputs) for term in each]
    numbers = {"n_in": len(magnitudes), "n_shared": len(graph.shared), "n_terms": len(terms)}
    # C++ has no empty array.
    targets, rows, weights = zip(*terms or [(0, 0, 0)], strict=True)
    return numbers, {"target": targets, "row": rows, "weight": weights, "bias": operation.bias}


@cache
def register() -> None:
    """hls4ml refuses a second registration."""
    backend = get_backend("Vitis")
    for layer in (ProgramLayer, CompareLayer):
        register_layer(layer.__name__, layer)
    backend.register_template(_CallTemplate)
    backend.register_template(_Config)
    backend.register_source(FOLDER / "hls" / HEADER)
