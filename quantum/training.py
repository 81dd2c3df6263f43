"""Trains a circuit's parameters to give background a low score."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from pydantic import Field

from qtrigger.events.settings import Count, Positive, Settings
from qtrigger.quantum.tensor_train import TensorTrain


class CircuitTraining(Settings):
    """Adam with a cosine decay. Without `events`, batches come from all the training events."""

    steps: int = Field(default=200, ge=0)
    batch: Count = 2048
    events: Count | None = None
    learning_rate: Positive = 0.01
    final_learning_rate: Positive = 1e-5
    start_spread: Positive = 0.01


def train_circuit(
    train: TensorTrain,
    features: np.ndarray,
    to_radians: Callable[[np.ndarray], np.ndarray],
    settings: CircuitTraining,
    random: np.random.Generator,
) -> tuple[np.ndarray, list[float]]:
    """The parameters, and the mean score during training of a batch of other events, where any are left."""
    order = random.permutation(len(features))
    used = order[: settings.events]
    held_out = order[len(used) :][: settings.batch]
    validation = to_radians(features[held_out if len(held_out) else used[: settings.batch]])

    parameters = random.uniform(0, settings.start_spread, train.circuit.parameters)
    mean, square = np.zeros_like(parameters), np.zeros_like(parameters)
    losses = []
    for step, rows in enumerate(_batches(used, settings), 1):
        gradient = train.mean_score_and_gradient(parameters, to_radians(features[rows]))[1]
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient**2 - square)
        decay = (1 + math.cos(math.pi * (step - 1) / settings.steps)) / 2
        rate = settings.final_learning_rate + (settings.learning_rate - settings.final_learning_rate) * decay
        parameters -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        if step % max(settings.steps // 30, 1) == 0:
            losses.append(float(train.scores(parameters, validation).mean()))
    return parameters, losses


def _batches(rows: np.ndarray, settings: CircuitTraining) -> Iterator[np.ndarray]:
    size = min(settings.batch, len(rows))
    for step in range(settings.steps):
        yield rows.take(np.arange(step * size, (step + 1) * size), mode="wrap")
