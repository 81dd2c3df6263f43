"""Training with restarts, for any loss; and the two losses of an embedding."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from qtrigger.models.examples import Examples
from qtrigger.models.networks.compression import input_scales
from qtrigger.models.networks.dense import dense_graph
from qtrigger.models.networks.graph import Graph
from qtrigger.models.networks.settings import EmbeddingSettings, NetworkSettings
from qtrigger.models.networks.tensorflow import tf
from qtrigger.models.networks.training import Batch, Objective, float_model, layer_outputs, train_network

_DISTANCE_WEIGHT = 0.05
_JUDGED_ROUNDS = 5
_NEAR_SHARE = 0.5

# A trained network, and its loss as it trained.
Attempt = tuple[Graph, list[float]]


def _length(vectors: Any) -> Any:
    return tf.sqrt(tf.reduce_sum(tf.square(vectors), axis=-1) + 1e-6)


def length_loss(vectors: Any, wanted: Any) -> Any:
    """The mean squared difference of their lengths: absolute for short ones, and relative for long ones."""
    length, wanted_length = _length(vectors), _length(wanted)
    return tf.reduce_mean(tf.square((length - wanted_length) / (0.5 + 0.25 * wanted_length)))


def train_restarts(
    name: str,
    part: str,
    examples: Examples,
    outputs: int,
    settings: NetworkSettings,
    random: np.random.Generator,
    loss: Callable[..., Any],
    extras: Callable[[np.ndarray], Batch] = lambda rows: {},
    helpers: Sequence[Sequence[int]] = (),
) -> list[Attempt]:
    """The restarts that came near the lowest loss, best first. Their layers are named after `part`.

    `loss(model, batch, *helper models)` gets the "inputs" and the `extras` of some rows. `helpers` are the layer sizes
    of float networks that are trained along, and then dropped.
    """

    def draw(rows: np.ndarray) -> Batch:
        rows = examples.mixed(rows, settings, random)
        return {"inputs": examples.values.take(rows, axis=0), **extras(rows)}

    def attempt() -> Attempt:
        models = [float_model(sizes, random) for sizes in helpers]
        objective = Objective(examples.events, draw, lambda model, batch: loss(model, batch, *models), models)
        sizes = [examples.size, *settings.hidden, outputs]
        layers, losses = train_network(name, examples.format, sizes, settings, objective, random, scales)
        return dense_graph(part, examples.format, layers), losses

    scales = input_scales(examples.values)
    attempts = [attempt() for _ in range(settings.training.restarts)]
    finals = np.array([np.mean(losses[-_JUDGED_ROUNDS:]) for _, losses in attempts])
    return [attempts[at] for at in np.argsort(finals) if finals[at] - finals.min() <= _NEAR_SHARE * abs(finals.min())]


def train_geometric_embedding(
    examples: Examples, coordinates: np.ndarray, settings: EmbeddingSettings, random: np.random.Generator
) -> list[Attempt]:
    """An embedding that keeps each example's length in `coordinates`, and the distances between examples."""
    # Lengths past the output's range are not asked for.
    longest, altered = 1.25 * settings.precision.output_reach, examples.altered_places(settings)

    def loss(model: Any, batch: dict[str, Any]) -> Any:
        embedded, wanted = layer_outputs(model, batch["inputs"])[-1], batch["coordinates"]
        wanted = wanted * tf.minimum(longest / _length(wanted), 1.0)[:, None]
        distances = (vectors[1:] - vectors[:-1] for vectors in (embedded, wanted))
        # A quantum autoencoder learns to subtract the mean of its last qubit's two features. Were that not 0, the most
        # ordinary events would score above stranger ones.
        drift = tf.reduce_sum(tf.square(tf.reduce_mean(embedded[altered:, -2:], axis=0)))
        return length_loss(embedded, wanted) + _DISTANCE_WEIGHT * length_loss(*distances) + drift

    def extras(rows: np.ndarray) -> Batch:
        return {"coordinates": coordinates.take(rows, axis=0)}

    return train_restarts("the embedding", "embedding", examples, settings.outputs, settings, random, loss, extras)


def train_contrastive_embedding(
    examples: Examples, settings: EmbeddingSettings, random: np.random.Generator
) -> list[Attempt]:
    """SimCLR: through a projection head, an event is to be nearer to its own masked copy than to any other."""

    def loss(model: Any, batch: dict[str, Any], projection: Any) -> Any:
        count = batch["inputs"].shape[0]
        views = tf.concat([batch["inputs"], batch["inputs"] * batch["kept"]], axis=0)
        projected = layer_outputs(projection, layer_outputs(model, views)[-1])[-1]
        unit = projected / _length(projected)[:, None]
        # Similarities are at most 1, so less 1 their exponentials cannot overflow; an event's own is taken out again.
        likeness = tf.exp((tf.matmul(unit, unit, transpose_b=True) - 1) / settings.temperature)
        others = tf.reduce_sum(likeness * (1 - tf.eye(2 * count)), axis=1)
        twins = (tf.reduce_sum(unit[:count] * unit[count:], axis=1) - 1) / settings.temperature
        return tf.reduce_mean(tf.math.log(others + 1e-30)) - tf.reduce_mean(twins)

    def extras(rows: np.ndarray) -> Batch:
        draws = random.random((*rows.shape, examples.size), np.float32)
        return {"kept": (draws >= settings.masking).astype(np.float32)}

    projection = [(settings.outputs, 4 * settings.outputs, settings.outputs)]
    return train_restarts(
        "the embedding", "embedding", examples, settings.outputs, settings, random, loss, extras, projection
    )
