"""A user's network with its scaling and its score: as a graph, and as its own framework computes it."""

import math
from dataclasses import dataclass

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.fixed_point import significant
from qtrigger.events.codes import MAX_FEATURES, InputFormat
from qtrigger.models.importing.builder import Builder
from qtrigger.models.importing.inputs import own_format
from qtrigger.models.importing.ports import Ports
from qtrigger.models.importing.scaling import Scaling
from qtrigger.models.importing.source import FrameworkModel
from qtrigger.models.networks.graph import Graph, Score

MAX_OUTPUTS = 256
SCORE_LAYER = "the score"


def _mean_factor(count: int) -> float:
    """1/count to 16 bits. It is the same for every event, so it changes no event's rank."""
    return float(significant(np.array(1 / count), 16))


@dataclass(frozen=True)
class ImportedNetwork:
    """`own_inputs` is the grid of the network's own input quantisers, if it has them.

    With `ports` it has no grid of its own, and both its graph and its reference read their codes.
    """

    source: FrameworkModel
    scaling: Scaling | None
    score: Score
    graph: Graph
    own_inputs: InputFormat | None
    ports: Ports | None = None

    def reference(self, values: np.ndarray) -> np.ndarray:
        """The framework's row of results for each event. Only the squares are added here, in float64."""
        if self.own_inputs:
            # QKeras lets values that are millions of steps out of range through.
            values = values.clip(*(self.own_inputs.values(end) for end in (self.own_inputs.low, self.own_inputs.high)))
        values = self.ports.decoding(values) if self.ports and self.ports.decoding else values
        values = self.scaling(values) if self.scaling else values
        outputs = self.source.outputs(values)
        if self.score == "output":
            return outputs
        if self.score == "sum-of-squares":
            return np.sum(outputs**2, axis=1, keepdims=True)
        seen = self.own_inputs.values(self.own_inputs.digitise(values)[0]) if self.own_inputs else values
        return np.sum((outputs - seen) ** 2, axis=1, keepdims=True) * _mean_factor(outputs.shape[1])


def feature_count(source: FrameworkModel) -> int:
    features = sum(map(math.prod, source.shapes))
    if features > MAX_FEATURES:
        raise InputError(f"it reads {features:,} values an event, and the limit is {MAX_FEATURES:,}")
    return features


def import_network(
    source: FrameworkModel, score: Score = "output", scaling: Scaling | None = None, ports: Ports | None = None
) -> ImportedNetwork:
    builder = Builder()
    inputs = [builder.input(shape) for shape in source.shapes]
    inputs = ports.decoding.trace(builder, inputs) if ports and ports.decoding else inputs
    inputs = scaling.trace(builder, inputs) if scaling else inputs
    outputs = source.trace(builder, inputs)
    with builder.layer(SCORE_LAYER, score):
        result = builder.flat(outputs)
        own, size = None if ports else own_format(builder.finish(result)), result.elements.size
        if score == "output" and size > MAX_OUTPUTS:
            raise InputError(f"it has {size:,} outputs, and the limit is {MAX_OUTPUTS}; choose another --score")
        if score == "reconstruction-error":
            if size != feature_count(source):
                raise InputError(f"the model's {size} outputs are no copy of its {feature_count(source)} inputs")
            result = builder.total([result, builder.flat(inputs)], [1, -1])
        if score != "output":
            result = builder.linear(builder.product(result, result), lambda batch: batch.sum(axis=1, keepdims=True))
        if score == "reconstruction-error":
            result = builder.linear(result, lambda batch: batch * _mean_factor(size))
        return ImportedNetwork(source, scaling, score, builder.finish(result), own, ports)
