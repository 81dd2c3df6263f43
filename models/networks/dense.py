"""The networks that we train, which are graphs of quantised dense layers: how one is put together, and taken apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qtrigger.core.arrays import Integers, Reals
from qtrigger.core.fixed_point import FixedFormat
from qtrigger.models.networks.graph import Dense, Graph, Input, Node, Quantiser


@dataclass(frozen=True)
class Layer:
    """A Dense node with its whole matrix, and the `format` of the quantiser after it: a ReLU if that is unsigned."""

    weights: Reals
    bias: Reals
    weight_bits: int
    weight_fractions: Integers
    format: FixedFormat


def dense_graph(name: str, input_format: FixedFormat, layers: Sequence[Layer]) -> Graph:
    """Its layers are called `name`1, `name`2 and so on. Each rounds to the nearest, with ties up."""
    nodes: list[Node] = [Input(name, (), len(layers[0].weights), 0)]

    def quantise(kept: FixedFormat) -> None:
        nodes.append(Quantiser(nodes[-1].layer, (len(nodes) - 1,), nodes[-1].size, kept.fraction, *kept.range, "up"))

    quantise(input_format)
    for number, layer in enumerate(layers, 1):
        columns, rows = np.nonzero(layer.weights.T)
        terms, scale = (rows, columns, layer.weights[rows, columns]), (layer.weight_bits, layer.weight_fractions)
        nodes.append(Dense(f"{name}{number}", (len(nodes) - 1,), len(layer.bias), *terms, layer.bias, *scale))
        quantise(layer.format)
    return Graph(tuple(nodes))


def layers_of(network: Graph) -> tuple[FixedFormat, list[Layer]]:
    """The format of the inputs, and the layers, of a graph that `dense_graph` made."""
    quantisers = [node for node in network.nodes if isinstance(node, Quantiser)]
    sums = [node for node in network.nodes if isinstance(node, Dense)]
    return quantisers[0].format, [
        Layer(dense.matrix(before.size).toarray(), dense.bias, dense.weight_bits, dense.weight_fractions, after.format)
        for before, dense, after in zip(quantisers, sums, quantisers[1:], strict=False)
    ]
