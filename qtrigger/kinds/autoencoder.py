"""A dense autoencoder. The score is the mean squared error of its reconstruction."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field

from qtrigger.core.settings import Weight
from qtrigger.kinds.base import Fitted
from qtrigger.kinds.dense_network import NetworkHead, NetworkModel
from qtrigger.models.examples import Examples
from qtrigger.models.networks.settings import Units
from qtrigger.toolchain.lowering.classical import lower_sum_of_squares
from qtrigger.toolchain.lowering.linear import affine
from qtrigger.toolchain.program import Draft, Tensor


class Autoencoder(NetworkModel):
    kind: Literal["autoencoder"]
    hidden: list[Units] = Field(default=[8, 6, 4, 6, 8], min_length=1, max_length=8)
    length_weight: Weight = 1.0

    def fit(self, name: str, examples: Examples, random: np.random.Generator) -> list[Fitted]:
        """Reconstructs background. Given altered events, each error is also drawn towards its event's own length."""
        from qtrigger.models.networks.objectives import layer_outputs, length_loss, tf, train_restarts

        altered = examples.altered_places(self)
        weight = self.length_weight if altered else 0.0

        def loss(model: Any, batch: dict[str, Any]) -> Any:
            errors = layer_outputs(model, batch["inputs"])[-1] - batch["inputs"]
            return tf.reduce_mean(tf.square(errors[altered:])) + weight * length_loss(errors, batch["inputs"])

        restarts = train_restarts(name, "head", examples, examples.size, self, random, loss)
        return [(AutoencoderHead(self.kind, network), losses) for network, losses in restarts]


@dataclass(frozen=True)
class AutoencoderHead(NetworkHead):
    kind: Literal["autoencoder"]

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return np.mean((self.network(features, rounding=False) - features) ** 2, axis=1)

    def lower_score(self, draft: Draft, features: Tensor, outputs: Tensor) -> None:
        errors = affine(draft, "score", [outputs, features], np.kron([[1], [-1]], np.eye(features.size)))
        lower_sum_of_squares(draft, errors, mean=True)
