"""The embedding, the autoencoders and the classifiers: what each is trained to do."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from qtrigger.models.examples import Examples
from qtrigger.models.networks.compression import input_scales
from qtrigger.models.networks.dense import Network
from qtrigger.models.networks.settings import (
    AutoencoderSettings,
    ClassifierSettings,
    EmbeddingSettings,
    NetworkSettings,
    VariationalSettings,
)
from qtrigger.models.networks.tensorflow import tf
from qtrigger.models.networks.training import Batch, Objective, float_model, layer_outputs, train_network

_DISTANCE_WEIGHT = 0.05
_JUDGED_ROUNDS = 5
_NEAR_SHARE = 0.5

# A trained network, and its loss as it trained.
Attempt = tuple[Network, list[float]]


def _length(vectors: Any) -> Any:
    return tf.sqrt(tf.reduce_sum(tf.square(vectors), axis=-1) + 1e-6)


def _miss(length: Any, wanted: Any) -> Any:
    """The mean square of the difference: absolute for short lengths and relative for long ones."""
    return tf.reduce_mean(tf.square((length - wanted) / (0.5 + 0.25 * wanted)))


def _train(
    name: str,
    examples: Examples,
    outputs: int,
    settings: NetworkSettings,
    random: np.random.Generator,
    loss: Callable[..., Any],
    extras: Callable[[np.ndarray], Batch] = lambda rows: {},
    helpers: Sequence[Sequence[int]] = (),
) -> list[Attempt]:
    """The restarts that came near the lowest loss, best first. `helpers` size the float networks that `loss` takes."""

    def draw(rows: np.ndarray) -> Batch:
        rows = examples.mixed(rows, settings, random)
        return {"inputs": examples.values.take(rows, axis=0), **extras(rows)}

    sizes = [examples.values.shape[1], *settings.hidden, outputs]

    def objective(parts: list[Any]) -> Objective:
        return Objective(examples.events, draw, lambda model, batch: loss(model, batch, *parts), parts)

    scales, attempts = input_scales(examples.values), []
    for _ in range(settings.training.restarts):
        attempts.append(
            train_network(
                name,
                examples.format,
                sizes,
                settings,
                objective([float_model(each, random) for each in helpers]),
                random,
                scales,
            )
        )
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
        distances = (_length(vectors[1:] - vectors[:-1]) for vectors in (embedded, wanted))
        # A quantum autoencoder learns to subtract the mean of its last qubit's two features. Were that not 0, the most
        # ordinary events would score above stranger ones.
        drift = tf.reduce_sum(tf.square(tf.reduce_mean(embedded[altered:, -2:], axis=0)))
        return _miss(_length(embedded), _length(wanted)) + _DISTANCE_WEIGHT * _miss(*distances) + drift

    def extras(rows: np.ndarray) -> Batch:
        return {"coordinates": coordinates.take(rows, axis=0)}

    return _train("the embedding", examples, settings.outputs, settings, random, loss, extras)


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
        draws = random.random((*rows.shape, examples.values.shape[1]), np.float32)
        return {"kept": (draws >= settings.masking).astype(np.float32)}

    return _train(
        "the embedding",
        examples,
        settings.outputs,
        settings,
        random,
        loss,
        extras,
        [(settings.outputs, 4 * settings.outputs, settings.outputs)],
    )


def train_autoencoder(
    name: str, examples: Examples, settings: AutoencoderSettings, random: np.random.Generator
) -> list[Attempt]:
    """Reconstructs background. Given altered events, each error is also drawn towards its event's own length."""
    altered = examples.altered_places(settings)
    weight = settings.length_weight if altered else 0.0

    def loss(model: Any, batch: dict[str, Any]) -> Any:
        inputs = batch["inputs"]
        errors = layer_outputs(model, inputs)[-1] - inputs
        plain = tf.reduce_mean(tf.square(errors[altered:]))
        return plain + weight * _miss(_length(errors), _length(inputs))

    return _train(name, examples, examples.values.shape[1], settings, random, loss)


def train_classifier(
    name: str, examples: Examples, settings: ClassifierSettings, random: np.random.Generator
) -> list[Attempt]:
    """Gives the logit of the chance that an event is signal."""
    labels = examples.labels

    def loss(model: Any, batch: dict[str, Any]) -> Any:
        logits = layer_outputs(model, batch["inputs"])[-1][:, 0]
        return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(batch["labels"], logits))

    return _train(name, examples, 1, settings, random, loss, lambda rows: {"labels": labels.take(rows)})


def train_variational(
    name: str, examples: Examples, settings: VariationalSettings, random: np.random.Generator
) -> list[Attempt]:
    """Gives the encoder of the mean. Given altered events, each mean is also drawn towards its event's own length."""
    altered = examples.altered_places(settings)
    weight = settings.length_weight if altered else 0.0
    helpers = (
        (settings.hidden[-1], settings.latent),
        (settings.latent, *reversed(settings.hidden), examples.values.shape[1]),
    )

    def loss(model: Any, batch: dict[str, Any], spread: Any, decoder: Any) -> Any:
        inputs = batch["inputs"]
        *_, hidden, means = layer_outputs(model, inputs)
        mean = means[altered:]
        log_variance = tf.clip_by_value(layer_outputs(spread, hidden[altered:])[-1], -20.0, 10.0)
        latent = mean + tf.exp(log_variance / 2) * batch["noise"][altered:]
        error = tf.reduce_mean(tf.square(layer_outputs(decoder, latent)[-1] - inputs[altered:]))
        divergence = (
            tf.reduce_mean(tf.reduce_sum(tf.square(mean) + tf.exp(log_variance) - log_variance - 1, axis=1)) / 2
        )
        plain = error + settings.divergence_weight * divergence
        return plain + weight * _miss(_length(means), _length(inputs))

    def extras(rows: np.ndarray) -> Batch:
        return {"noise": random.standard_normal((*rows.shape, settings.latent), np.float32)}

    return _train(name, examples, settings.latent, settings, random, loss, extras, helpers)
