"""What the kinds that are one QKeras network share: the autoencoders and the classifier."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from qtrigger.kinds.base import Head, HeadInput, ModelSettings, Probed, Probes
from qtrigger.models.networks.compression import coarser_precisions, compressed
from qtrigger.models.networks.graph import Graph
from qtrigger.models.networks.settings import NetworkSettings
from qtrigger.toolchain.lowering.graph import lower_graph
from qtrigger.toolchain.program import Draft, Tensor


@dataclass(frozen=True)
class NetworkHead(Head):
    kind: str
    network: Graph

    def lower(self, given: HeadInput) -> Probes:
        activations = lower_graph(given.draft, given.features, self.network).activations
        self.lower_score(given.draft, given.features, activations[-1])
        return {"head": [tensor.index for tensor in activations]}

    def lower_fixed_part(self, given: HeadInput) -> Probes:
        self.lower(given)
        return {"outputs": [-1]}

    def lower_score(self, draft: Draft, features: Tensor, outputs: Tensor) -> None:
        """Adds what follows the network."""

    def differences(self, probed: Probed) -> dict[str, np.ndarray]:
        return qkeras_differences(self.network, "head", probed)


class NetworkModel(ModelSettings, NetworkSettings):
    def smaller(self, head: NetworkHead, features: np.ndarray) -> Iterator[tuple[Self, Head, bool]]:
        for precision, retrainable in coarser_precisions(self, head.network):
            smaller = replace(head, network=compressed(head.network, precision, features))
            yield self.model_copy(update={"precision": precision}), smaller, retrainable


def qkeras_differences(network: Graph, part: str, probed: Probed) -> dict[str, np.ndarray]:
    """For each layer, the events on which QKeras and the emulator differ."""
    from qtrigger.models.quantised import keras, to_qkeras

    given, *expected = probed[part]
    pairs = zip(keras.tree.flatten(to_qkeras(network)(given.astype(np.float32))), expected, strict=True)
    return {
        f"qkeras {part}{at}": (np.asarray(found) != wanted).any(axis=1) for at, (found, wanted) in enumerate(pairs, 1)
    }
