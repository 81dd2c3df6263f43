"""A user's own network."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from qtrigger.events.arrays import Reals
from qtrigger.heads.base import Head, Lowering, Taps
from qtrigger.models.graph import Graph
from qtrigger.toolchain.lowering.graph import Precision, lower_graph


@dataclass(frozen=True)
class GraphHead(Head):
    """Its features are the input codes, which times `steps` are the graph's inputs."""

    kind: Literal["graph"]
    graph: Graph
    steps: Reals
    precision: Precision

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.graph(features * self.steps)

    def lower(self, lowering: Lowering) -> Taps:
        lower_graph(lowering.draft, lowering.features, self.steps, self.graph, self.precision)
        return {}
