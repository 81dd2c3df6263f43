"""Trains a circuit's parameters: an autoencoder's to give background a low score, and a classifier's on labels."""

import math
from collections.abc import Callable

import numpy as np
from pydantic import Field

from qtrigger.core.progress import progress
from qtrigger.core.settings import Count, Positive, Settings, Weight
from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.simulators.shallow import ShallowCircuit
from qtrigger.quantum.state_vector import StateVector, cross_entropy

ToRadians = Callable[[np.ndarray], np.ndarray]


class CircuitTraining(Settings):
    """Adam with a cosine decay. Without `events`, batches come from all the training events.

    The loss, summed over the events, gains `prior_weight` times half the sum of the squared parameters. This
    prior matters less, the more events there are.
    """

    steps: int = Field(default=200, ge=0)
    batch: Count = 2048
    events: Count | None = None
    learning_rate: Positive = 0.01
    final_learning_rate: Positive = 1e-5
    start_spread: Positive = 0.01
    prior_weight: Weight = 0.0


def train_circuit(
    circuit: Circuit,
    features: np.ndarray,
    to_radians: ToRadians,
    settings: CircuitTraining,
    random: np.random.Generator,
) -> tuple[np.ndarray, list[float]]:
    """An autoencoder's parameters, and its mean score as they trained."""
    if not (shallow := ShallowCircuit.of(circuit)):
        raise ValueError("only a circuit of the autoencoder's shape can be trained as a tensor train.")

    def gradient(parameters: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return shallow.gradient(parameters, to_radians(features[rows]))

    def loss(parameters: np.ndarray, rows: np.ndarray) -> float:
        return float(shallow.tensor_train(parameters).outputs(to_radians(features[rows])).mean())

    return _adam(gradient, loss, len(features), circuit, settings, random)


def train_classifier(
    simulator: StateVector,
    features: np.ndarray,
    labels: np.ndarray,
    to_radians: ToRadians,
    settings: CircuitTraining,
    random: np.random.Generator,
) -> tuple[np.ndarray, list[float]]:
    """The parameters, and the cross-entropy as they trained."""

    def gradient(parameters: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return simulator.cross_entropy_and_gradient(to_radians(features[rows]), labels[rows], parameters)[1]

    def loss(parameters: np.ndarray, rows: np.ndarray) -> float:
        return cross_entropy(simulator.outputs(to_radians(features[rows]), parameters)[:, 0], labels[rows])

    return _adam(gradient, loss, len(features), simulator.circuit, settings, random)


def _adam(
    gradient_of: Callable[[np.ndarray, np.ndarray], np.ndarray],
    loss_of: Callable[[np.ndarray, np.ndarray], float],
    events: int,
    circuit: Circuit,
    settings: CircuitTraining,
    random: np.random.Generator,
) -> tuple[np.ndarray, list[float]]:
    """Both functions take the parameters and some events' numbers. The loss is of held-out events, if any are left."""
    order, parameters = random.permutation(events), random.uniform(0, settings.start_spread, circuit.parameters)
    used = order[: settings.events]
    validation, size = (order[len(used) :] if len(order) > len(used) else used)[:2048], min(settings.batch, len(used))
    mean, square = np.zeros_like(parameters), np.zeros_like(parameters)
    losses = []
    with progress("training the circuit", settings.steps, " steps") as bar:
        for step in range(1, settings.steps + 1):
            gradient = gradient_of(parameters, used.take(np.arange((step - 1) * size, step * size), mode="wrap"))
            gradient += settings.prior_weight / len(used) * parameters
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            decay = (1 + math.cos(math.pi * (step - 1) / settings.steps)) / 2
            rate = settings.final_learning_rate + (settings.learning_rate - settings.final_learning_rate) * decay
            parameters -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
            if step % max(settings.steps // 30, 1) == 0:
                losses.append(loss_of(parameters, validation))
            bar.update()
    return parameters, losses
