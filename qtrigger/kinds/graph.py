"""A user's own network."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from qtrigger.core.arrays import Reals
from qtrigger.kinds.base import Head, HeadInput, Taps
from qtrigger.models.networks.graph import Graph
from qtrigger.toolchain.lowering.graph import GraphPrecision, lower_graph


@dataclass(frozen=True)
class GraphHead(Head):
    """Its features are the input codes, which times `steps` are the graph's inputs."""

    kind: Literal["graph"]
    graph: Graph
    steps: Reals
    precision: GraphPrecision

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.graph(features * self.steps)

    def lower(self, lowering: HeadInput) -> Taps:
        lower_graph(lowering.draft, lowering.features, self.steps, self.graph, self.precision)
        return {}
