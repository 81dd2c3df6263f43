"""Writes the files beside it. It needs classic QKeras: qkeras 0.9.0, tensorflow 2.14 and numpy 1."""

from pathlib import Path

import numpy as np
import qkeras as q
from tensorflow import keras

HERE = Path(__file__).parent
layers = keras.layers
random = np.random.default_rng(1)
FIXED = {"kernel_quantizer": q.quantized_bits(6, 0, alpha=1), "bias_quantizer": q.quantized_bits(6, 0)}


def dense():
    return keras.Sequential(
        [
            q.QActivation("quantized_bits(8,3)", input_shape=(6,)),
            q.QDense(8, kernel_quantizer="quantized_bits(5,0,1)", bias_quantizer="quantized_bits(8,2)"),
            layers.BatchNormalization(),
            q.QActivation(q.quantized_relu(6, 2)),
            q.QDense(8, kernel_quantizer="ternary()", activation="quantized_tanh(5)"),
            q.QDense(8, kernel_quantizer="quantized_po2(4)", bias_quantizer="quantized_po2(4)"),
            q.QBatchNormalization(),
            layers.LeakyReLU(0.25),
            q.QActivation("quantized_bits(7,2,1)"),
            q.QDense(3, kernel_quantizer="binary()", bias_quantizer="quantized_bits(6,0)"),
        ]
    )


def convolutional():
    image = keras.Input((6, 6, 1))
    x = q.QActivation("quantized_relu(6,2)")(image)
    x = q.QConv2DBatchnorm(2, 3, padding="same", **FIXED)(x)
    x = q.QActivation("quantized_relu(6,1)")(x)
    y = q.QDepthwiseConv2D(3, padding="same", depthwise_quantizer="quantized_bits(4,0,1)", use_bias=False)(x)
    x = layers.MaxPooling2D()(layers.Add()([x, y]))
    x = q.QConv2D(3, 2, activation="quantized_bits(8,2)", **FIXED)(x)
    x = q.QAveragePooling2D(2, average_quantizer="quantized_bits(6,0)")(x)
    inner = keras.Sequential([layers.Flatten(), layers.Dropout(0.1), q.QDense(2, **FIXED)])
    return keras.Model(image, inner(x))


def encoder():
    """5,048 weights."""
    parts = [q.QActivation("quantized_bits(8,3)", input_shape=(57,))]
    for units in (56, 24, 16):
        parts += [q.QDense(units, **FIXED), layers.BatchNormalization(), q.QActivation("quantized_relu(6,3)")]
    return keras.Sequential([*parts, q.QDense(8, activation="quantized_bits(8,4)", **FIXED)])


recorded = {}
for make in (dense, convolutional, encoder):
    model, name = make(), make.__name__
    for weight in model.weights:
        if weight.dtype.is_floating:
            positive = "variance" in weight.name or "gamma" in weight.name
            weight.assign(random.uniform(0.5, 2, weight.shape) if positive else random.normal(0, 0.4, weight.shape))
    events = random.normal(0.5, 1.5, (60, *model.input_shape[1:])).astype(np.float16).astype(np.float32)
    recorded |= {f"{name}_events": events.astype(np.float16), f"{name}_outputs": model.predict(events, verbose=0)}
    if name != "convolutional":
        model.save(HERE / f"{name}.h5")
    else:
        (HERE / "convolutional.json").write_text(model.to_json())
        model.save_weights(HERE / "convolutional_weights.h5")
np.savez_compressed(HERE / "recorded.npz", **recorded)
