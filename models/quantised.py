"""Networks in QKeras, to train them and to check the firmware against."""

from dataclasses import replace
from typing import Any

import numpy as np

from qtrigger.core.fixed_point import FixedFormat
from qtrigger.models.networks.dense import Layer, layers_of
from qtrigger.models.networks.graph import Graph
from qtrigger.models.networks.tensorflow import keras, qkeras


def sum_fractions(layer: Layer, source: FixedFormat) -> np.ndarray:
    """The fraction bits of each unit's sum, which are at least one more than its output keeps."""
    return np.maximum(layer.weight_fractions + source.fraction, layer.format.fraction + 1)


def to_qkeras(network: Graph) -> Any:
    """A network that we trained, as a QKeras model whose outputs are those of all the layers."""
    return qkeras_model(*layers_of(network))


def qkeras_model(source: FixedFormat, layers: list[Layer], round_weights: bool = True) -> Any:
    """`source` is the format of the inputs. Training rounds the weights by itself.

    QKeras rounds ties to even, which costs logic, and the firmware rounds them up. Each bias here is higher by half of
    its sum's last bit, so QKeras never meets a tie and rounds as the firmware does.
    """
    values = inputs = keras.Input((len(layers[0].weights),))
    outputs = []
    for index, layer in enumerate(layers):
        fractions, kept = sum_fractions(layer, source), layer.format
        dense = qkeras.QDense(
            len(layer.bias),
            kernel_quantizer=qkeras.quantized_bits(
                layer.weight_bits,
                layer.weight_bits - 1 - layer.weight_fractions,
                symmetric=1,
                alpha=1,
                qnoise_factor=float(round_weights),
            ),
            # The defaults of these two cannot take a scale for each unit.
            kernel_initializer="zeros",
            kernel_constraint=keras.constraints.Constraint(),
            name=f"dense{index}",
        )
        values = dense(values)
        dense.set_weights([layer.weights, layer.bias + 2.0 ** -(fractions + 1)])
        # QKeras's quantisers let values far out of range through, so they are clipped first.
        values = keras.ops.clip(values, *kept.limits)
        quantiser = qkeras.quantized_bits if kept.signed else qkeras.quantized_relu
        values = qkeras.QActivation(quantiser(kept.width, kept.integer_bits), name=f"activation{index}")(values)
        outputs.append(values)
        source = kept
    return keras.Model(inputs, outputs)


def from_qkeras(model: Any, source: FixedFormat, layers: list[Layer]) -> list[Layer]:
    """The layers with the weights that their QKeras model has learned. Biases drop what cannot change an output."""
    learned = []
    for layer, dense in zip(layers, dense_layers(model), strict=True):
        scale = 2.0 ** sum_fractions(layer, source)
        weights, bias = (np.asarray(array, np.float64) for array in dense.get_weights())
        # Adding 0.0 turns -0.0 into it, so that equal networks are written alike.
        learned.append(replace(layer, weights=weights, bias=np.floor(bias * scale) / scale + 0.0))
        source = layer.format
    return learned


def dense_layers(model: Any) -> list[Any]:
    return [layer for layer in model.layers if isinstance(layer, keras.layers.Dense)]
