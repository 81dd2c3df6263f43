"""Heads that are QKeras networks."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from qtrigger.kinds.base import Head, HeadInput, Tapped, Taps
from qtrigger.models.networks.dense import Network
from qtrigger.toolchain.lowering.classical import lower_difference, lower_network, lower_sum_of_squares


@dataclass(frozen=True)
class NetworkHead(Head):
    """The score is an autoencoder's mean squared error, a variational one's squared mean, or a classifier's logit."""

    kind: Literal["autoencoder", "variational", "classifier"]
    network: Network

    def __call__(self, features: np.ndarray) -> np.ndarray:
        outputs = self.network(features)
        if self.kind == "autoencoder":
            return np.mean((outputs - features) ** 2, axis=1)
        return np.sum(outputs**2, axis=1) if self.kind == "variational" else outputs[:, 0]

    def lower(self, lowering: HeadInput) -> Taps:
        draft, features = lowering.draft, lowering.features
        outputs = lower_network(draft, "head", features, self.network)
        if self.kind == "autoencoder":
            lower_sum_of_squares(draft, lower_difference(draft, outputs[-1], features), mean=True)
        elif self.kind == "variational":
            lower_sum_of_squares(draft, outputs[-1])
        return {"head": [tensor.index for tensor in (features, *outputs)]}

    def differences(self, tapped: Tapped) -> dict[str, np.ndarray]:
        return qkeras_differences(self.network, "head", tapped)


def qkeras_differences(network: Network, part: str, tapped: Tapped) -> dict[str, np.ndarray]:
    from qtrigger.models.quantised import keras, to_qkeras

    given, *expected = tapped[part]
    pairs = zip(keras.tree.flatten(to_qkeras(network)(given.astype(np.float32))), expected, strict=True)
    return {
        f"qkeras {part}{at}": (np.asarray(found) != wanted).any(axis=1) for at, (found, wanted) in enumerate(pairs, 1)
    }
