"""Trains the jet autoencoder on the Chamfer loss."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.progress import progress
from qtrigger.events.jets import EVENT_SHAPE
from qtrigger.models.jets.encoder import (
    FILTERS,
    POOL,
    POOLED_SHAPE,
    SPAN,
    JetEncoder,
    JetSettings,
    dense_widths,
    fingerprints,
)
from qtrigger.models.networks.tensorflow import keras, tf

_VALIDATION_SHARE, _SCALING_JETS = 0.1, 1024
# Left free, the first steps drive the latent values to +-1, where the tanh passes no gradient and all jets look alike.
# So its input is held at zero mean and this deviation, about that of the published latents.
_LATENT_DEVIATION = 0.25


def jet_autoencoder(latent_size: int, random: np.random.Generator) -> tuple[Any, Any]:
    """The encoder and the decoder, as Keras models of standardised jets."""
    layers, jet, widths = keras.layers, EVENT_SHAPE[1:], dense_widths(latent_size)
    encoder = [
        keras.Input(jet),
        layers.Reshape((*jet, 1)),
        layers.Conv2D(FILTERS[0], SPAN, activation="elu"),
        layers.Reshape((-1, FILTERS[0])),
        *(layers.Conv1D(filters, SPAN, activation="elu") for filters in FILTERS[1:]),
        layers.AveragePooling1D(POOL),
        layers.Flatten(),
        *(layers.Dense(width, activation="elu") for width in widths[1:-1]),
        layers.Dense(latent_size, activation="tanh"),
    ]
    decoder = [
        keras.Input((latent_size,)),
        *(layers.Dense(width, activation="elu") for width in widths[-2::-1]),
        layers.Reshape(POOLED_SHAPE),
        layers.UpSampling1D(POOL),
        *(layers.Conv1DTranspose(filters, SPAN, activation="elu") for filters in FILTERS[-2::-1]),
        layers.Reshape((-1, 1, FILTERS[0])),
        layers.Conv2DTranspose(1, SPAN),
        layers.Reshape(jet),
    ]
    models = keras.Sequential(encoder), keras.Sequential(decoder)
    for model in models:
        for kernel in model.weights[::2]:
            kernel.assign(keras.initializers.GlorotUniform(int(random.integers(1 << 30)))(kernel.shape))
    return models


def stored_layers(encoder: Any) -> tuple[tuple[np.ndarray, np.ndarray], ...]:
    weights = encoder.get_weights()
    return tuple(
        (kernel.reshape(-1, len(bias)), bias) for kernel, bias in zip(weights[::2], weights[1::2], strict=True)
    )


def chamfer_loss(first: Any, second: Any) -> Any:
    """For each jet, the mean squared distance from a particle to the nearest of the other set, both ways, summed."""
    # Only the nearest pairs have a gradient, so the search over all pairs stays out of it.
    nearest = _nearest(tf.stop_gradient(first), tf.stop_gradient(second))
    return sum(
        tf.reduce_mean(tf.reduce_sum(tf.square(one - tf.gather(other, rows, batch_dims=1)), 2), 1)
        for one, other, rows in zip((first, second), (second, first), nearest, strict=True)
    )


@tf.function(jit_compile=True, autograph=False)
def _nearest(first: Any, second: Any) -> list[Any]:
    columns = zip(tf.unstack(first, axis=2), tf.unstack(second, axis=2), strict=True)
    distances = sum(tf.square(one[:, :, None] - other[:, None, :]) for one, other in columns)
    return [tf.argmin(distances, axis, tf.int32) for axis in (2, 1)]


def train_jet_encoder(events: np.ndarray, settings: JetSettings, seed: int) -> JetEncoder:
    """The encoder of the epoch with the least validation loss."""
    random = np.random.default_rng(seed)
    jets = events.reshape(-1, *EVENT_SHAPE)[random.permutation(len(events))]
    held_out = math.ceil(len(jets) * _VALIDATION_SHARE)
    mean, deviation = (np.array(of(jets[held_out:], (0, 1, 2), np.float64), np.float32) for of in (np.mean, np.std))
    if not deviation.all():
        raise InputError("a column of the background's constituents has one value throughout. Check the files.")
    jets -= mean
    jets /= deviation
    validation, training = (part.reshape(-1, *EVENT_SHAPE[1:]) for part in np.split(jets, [held_out]))

    encoder, decoder = jet_autoencoder(settings.latent_size, random)
    step, fold, judge = _compiled(encoder, decoder, deviation, settings.learning_rate)

    batch = min(settings.batch, len(training))
    steps = len(training) // batch
    parts = np.split(validation, range(batch, len(validation), batch))
    losses: list[tuple[float, float]] = []
    with progress("training the jet autoencoder", settings.epochs * steps, " steps") as bar:
        for epoch in range(settings.epochs):
            total = 0.0
            for rows in random.permutation(len(training))[: steps * batch].reshape(steps, batch):
                total += float(step(training[rows]))
                bar.update()
            fold(training[:_SCALING_JETS])
            losses.append((total / steps, np.concatenate([judge(part) for part in parts]).mean()))
            if not np.isfinite(losses[-1]).all():
                raise InputError("the training of the jet autoencoder diverged; lower its learning_rate.")
            bar.set_postfix(validation_loss=losses[-1][1], refresh=False)
            best = np.argmin([loss for _, loss in losses])
            if best == epoch:
                layers = stored_layers(encoder)
            elif epoch - best == settings.patience:
                break
    return JetEncoder(mean, deviation, layers, np.array(losses, np.float32), np.unique(fingerprints(events)))


def _compiled(
    encoder: Any, decoder: Any, deviation: np.ndarray, learning_rate: float
) -> list[Callable[[np.ndarray], Any]]:
    """A step of Adam; the folding of the latent scaling into the encoder's last layer; and the loss of each jet."""
    # Adam moves a twin of the last layer, so that folding does not disturb it.
    last, body = encoder.layers[-1], keras.Sequential(encoder.layers[:-1])
    kernel = keras.Variable(last.kernel.numpy())
    variables = [*body.trainable_variables, kernel, *decoder.trainable_variables]
    optimiser = keras.optimizers.Adam(learning_rate)
    optimiser.build(variables)

    def scaled_layer(hidden: Any) -> tuple[Any, Any]:
        mean, variance = tf.nn.moments(tf.matmul(hidden, kernel), 0)
        scale = _LATENT_DEVIATION * tf.math.rsqrt(variance + 1e-6)
        return kernel * scale, -mean * scale

    def losses_of(jets: Any, latents: Any) -> Any:
        # In the file's units, as in the paper's own code.
        return chamfer_loss(jets * deviation, decoder(latents) * deviation)

    def step(jets: Any) -> Any:
        with tf.GradientTape() as tape:
            hidden = body(jets)
            weights, bias = scaled_layer(hidden)
            loss = tf.reduce_mean(losses_of(jets, last.activation(hidden @ weights + bias)))
        optimiser.apply(tape.gradient(loss, variables), variables)
        return loss

    def fold(jets: Any) -> None:
        for variable, value in zip(last.weights, scaled_layer(body(jets)), strict=True):
            variable.assign(value)

    def judge(jets: Any) -> Any:
        return losses_of(jets, encoder(jets))

    # TensorFlow's own convolutions are faster than XLA's, so only the search for nearest particles goes through XLA.
    return [tf.function(each, autograph=False) for each in (step, fold, judge)]
