"""A variational autoencoder. The score is the squared length of the latent mean, so only that encoder is kept."""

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
from qtrigger.toolchain.program import Draft, Tensor


class Variational(NetworkModel):
    kind: Literal["variational"]
    hidden: list[Units] = Field(default=[8, 6], min_length=1, max_length=8)
    latent: Units = 4
    length_weight: Weight = 4.0
    divergence_weight: Weight = 1e-3

    def fit(self, name: str, examples: Examples, random: np.random.Generator) -> list[Fitted]:
        """Given altered events, each mean is also drawn towards its event's own length."""
        from qtrigger.models.networks.objectives import layer_outputs, length_loss, tf, train_restarts

        altered = examples.altered_places(self)
        weight = self.length_weight if altered else 0.0

        def loss(model: Any, batch: dict[str, Any], variance_layer: Any, decoder: Any) -> Any:
            inputs = batch["inputs"]
            *_, hidden, means = layer_outputs(model, inputs)
            mean = means[altered:]
            log_variance = tf.clip_by_value(layer_outputs(variance_layer, hidden[altered:])[-1], -20.0, 10.0)
            latent = mean + tf.exp(log_variance / 2) * batch["noise"][altered:]
            error = tf.reduce_mean(tf.square(layer_outputs(decoder, latent)[-1] - inputs[altered:]))
            terms = tf.square(mean) + tf.exp(log_variance) - log_variance - 1
            divergence = tf.reduce_mean(tf.reduce_sum(terms, axis=1)) / 2
            return error + self.divergence_weight * divergence + weight * length_loss(means, inputs)

        def noise(rows: np.ndarray) -> dict[str, np.ndarray]:
            return {"noise": random.standard_normal((*rows.shape, self.latent), np.float32)}

        helpers = (self.hidden[-1], self.latent), (self.latent, *reversed(self.hidden), examples.size)
        restarts = train_restarts(name, "head", examples, self.latent, self, random, loss, noise, helpers)
        return [(VariationalHead(self.kind, network), losses) for network, losses in restarts]


@dataclass(frozen=True)
class VariationalHead(NetworkHead):
    kind: Literal["variational"]

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return np.sum(self.network(features, rounding=False) ** 2, axis=1)

    def lower_score(self, draft: Draft, features: Tensor, outputs: Tensor) -> None:
        lower_sum_of_squares(draft, outputs)
