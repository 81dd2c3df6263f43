"""A data re-uploading classifier: a qubit for each feature, which every layer loads again. The score is a logit."""

from typing import Literal, Self

import numpy as np
from pydantic import Field

from qtrigger.core.errors import InputError
from qtrigger.core.settings import Count, Positive, Weight
from qtrigger.kinds.base import Fitted, Layers, ModelSettings
from qtrigger.kinds.circuit import CircuitHead
from qtrigger.models.encodings import quantile_angles
from qtrigger.models.examples import Examples
from qtrigger.quantum.architectures import reuploading_circuit
from qtrigger.quantum.state_vector import StateVector
from qtrigger.quantum.training import CircuitTraining, train_classifier
from qtrigger.toolchain.lowering.settings import CircuitSurrogate

MAX_QUBITS = 12


class ReuploadingTraining(CircuitTraining):
    steps: int = Field(default=1000, ge=0)
    batch: Count = 512
    learning_rate: Positive = 0.1
    start_spread: Positive = 0.2
    prior_weight: Weight = 1.0


class ReuploadingSurrogate(CircuitSurrogate):
    error: Positive = 0.1


class Reuploading(ModelSettings):
    supervised = scales_its_features = True
    kind: Literal["reuploading"]
    layers: Layers = 1
    training: ReuploadingTraining = ReuploadingTraining()
    surrogate: ReuploadingSurrogate = ReuploadingSurrogate()

    def fit(self, name: str, examples: Examples, random: np.random.Generator) -> list[Fitted]:
        if examples.size > MAX_QUBITS:
            raise InputError(
                f"{name} takes a qubit for each feature, and at most {MAX_QUBITS}; the events have {examples.size}. "
                "Pick some with data.columns."
            )
        values, labels = examples.values[: examples.events], examples.labels
        angles, circuit = quantile_angles(values, examples.format), reuploading_circuit(examples.size, self.layers)
        parameters, losses = train_classifier(StateVector(circuit), values, labels, angles, self.training, random)
        return [(CircuitHead("circuit", circuit.bound(parameters), self.surrogate, angles), losses)]

    def uncapped(self, events: int) -> Self:
        return self.model_copy(update={"training": self.training.model_copy(update={"events": None})})

    @property
    def depth(self) -> int:
        return self.layers
