"""A dense classifier. The score is the logit of the probability that an event is signal."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field

from qtrigger.core.settings import PowerOfTwoRange
from qtrigger.kinds.base import Fitted
from qtrigger.kinds.dense_network import NetworkHead, NetworkModel
from qtrigger.models.examples import Examples
from qtrigger.models.networks.settings import Bits, Precision, Units


class ClassifierPrecision(Precision):
    weight_bits: Bits | list[Bits] = 7
    activation_bits: Bits = 12
    activation_reach: PowerOfTwoRange = 64
    output_bits: Bits = 15
    output_reach: PowerOfTwoRange = 256


class Classifier(NetworkModel):
    supervised = True
    kind: Literal["classifier"]
    hidden: list[Units] = Field(default=[], max_length=8)
    precision: ClassifierPrecision = ClassifierPrecision()

    def fit(self, name: str, examples: Examples, random: np.random.Generator) -> list[Fitted]:
        from qtrigger.models.networks.objectives import layer_outputs, tf, train_restarts

        def loss(model: Any, batch: dict[str, Any]) -> Any:
            logits = layer_outputs(model, batch["inputs"])[-1][:, 0]
            return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(batch["labels"], logits))

        labels = examples.labels
        restarts = train_restarts(name, "head", examples, 1, self, random, loss, lambda rows: {"labels": labels[rows]})
        return [(ClassifierHead(self.kind, network), losses) for network, losses in restarts[:1]]


@dataclass(frozen=True)
class ClassifierHead(NetworkHead):
    kind: Literal["classifier"]

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.network(features, rounding=False)[:, 0]
