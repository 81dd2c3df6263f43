"""Keras and QKeras layers as nodes. Quantised weights come from QKeras's own quantisers."""

import copy
from collections.abc import Callable
from functools import partial, reduce
from types import SimpleNamespace
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.models.importing.builder import Builder, Value
from qtrigger.models.importing.source import FrameworkModel, fixed_shape, summary
from qtrigger.models.networks.tensorflow import keras, qkeras, tf

QUANTISERS = {
    name: getattr(qkeras.quantizers, name)
    for name in (
        *("quantized_bits", "quantized_linear", "quantized_relu", "quantized_tanh", "quantized_sigmoid"),
        *("quantized_po2", "quantized_relu_po2", "quantized_ulaw"),
        *("binary", "ternary", "stochastic_binary", "stochastic_ternary", "binary_tanh", "binary_sigmoid"),
    )
}
_TABLED = ("sigmoid", "tanh", "elu", "selu", "softplus", "silu", "gelu")
ACTIVATIONS = {
    name: getattr(keras.activations, name)
    for name in ("linear", "relu", "relu6", "leaky_relu", "softmax", "swish", *_TABLED)
}
_BATCH = 4096
# What Keras and QKeras raise for settings that they accept but cannot compute.
_FAILURES = (ValueError, TypeError, AttributeError, tf.errors.OpError)


def _activated(builder: Builder, value: Value, activation: Any) -> Value:
    if type(activation) in QUANTISERS.values() or activation in QUANTISERS.values():
        return _quantised(builder, value, activation)
    if activation is not None and activation not in ACTIVATIONS.values():
        raise InputError(f"its activation {getattr(activation, '__name__', type(activation).__name__)} is not known")
    match name := getattr(activation, "__name__", "linear"):
        case "linear":
            return value
        case "relu" | "relu6":
            return builder.clip(value, 0, 6 if name == "relu6" else None)
        case "leaky_relu":
            return builder.leaky(value, 0.2)
        case "softmax":
            return builder.softmax(value, (-1,))
    return builder.function(value, name, lambda x: activation(keras.ops.convert_to_tensor(x)))


def _quantised(builder: Builder, value: Value, quantiser: Any) -> Value:
    alpha: Any = getattr(quantiser, "alpha", None)
    integer = getattr(quantiser, "integer", 0)
    if isinstance(alpha, str):
        raise InputError(f"alpha={alpha!r} scales an activation by the other events of its batch; give it a number")
    if np.size(alpha) > 1 or np.size(integer) > 1:
        raise InputError("its activation has a scale for each channel; give it one for all")
    if float(getattr(quantiser, "qnoise_factor", 1)) != 1:
        raise InputError("its activation is only partly quantised; set qnoise_factor to 1")
    # The straight-through estimator, x + (q - x), loses q's low bits in float32 where x is far out of range.
    quantiser = copy.copy(quantiser)
    if hasattr(quantiser, "use_ste"):
        quantiser.use_ste = False
    limit = 2.0 ** (float(np.squeeze(integer)) + 1) * max(float(np.squeeze(alpha or 1)), 1)
    if not isinstance(quantiser, qkeras.quantized_linear):
        limit = max(16 * limit, 32, 2 * float(quantiser.max()) if "po2" in type(quantiser).__name__ else 0)
        limit /= getattr(quantiser, "negative_slope", 0) or 1
    return builder.quantise(value, lambda x: quantiser(keras.ops.convert_to_tensor(x)), min(limit, 2.0**100))


def _weights(layer: Any, name: str, stored: Any) -> np.ndarray:
    quantiser = getattr(layer, f"{name}_quantizer_internal", None)
    if quantiser is not None and type(quantiser) not in QUANTISERS.values():
        raise InputError(f"its {name} quantiser {type(quantiser).__name__} is not known")
    return np.asarray(quantiser(keras.ops.convert_to_tensor(stored)) if quantiser else stored, np.float32)


def _weighted(builder: Builder, layer: Any, value: Value) -> Value:
    """Dense layers and every kind of convolution."""
    kind, rank = type(layer).__name__, len(value.shape)
    kernel = getattr(layer, "depthwise_kernel" if hasattr(layer, "depthwise_kernel") else "kernel")
    kernel, bias = layer.get_folded_weights() if kind.endswith("Batchnorm") else (kernel, layer.bias)
    kernel = _weights(layer, "depthwise" if hasattr(layer, "depthwise_quantizer") else "kernel", kernel)
    if getattr(layer, "_mask", None) is not None:
        kernel = kernel * np.asarray(layer._mask, np.float32)
    first = getattr(layer, "data_format", None) == "channels_first"
    if "Dense" in kind:
        value = builder.linear(value, lambda batch: batch @ kernel)
    else:
        window = {name: getattr(layer, name) for name in ("strides", "padding", "dilation_rate", "data_format")}
        if layer.padding == "causal":
            value = builder.rearranged([value], lambda x: np.pad(x, layer._compute_causal_padding()))[0]
            window["padding"] = "valid"
        if "Transpose" in kind:
            convolve = partial(keras.ops.conv_transpose, output_padding=layer.output_padding)
        else:
            convolve = keras.ops.depthwise_conv if "Depthwise" in kind or "Separable" in kind else keras.ops.conv
        value = builder.linear(value, lambda batch: convolve(batch, kernel, **window))
    if "Separable" in kind:
        pointwise = _weights(layer, "pointwise", layer.pointwise_kernel)
        value = builder.linear(value, lambda batch: keras.ops.conv(batch, pointwise, data_format=layer.data_format))
    if bias is not None:
        value = builder.arithmetic(value, "add", _weights(layer, "bias", bias).reshape(-1, *[1] * (rank - 2) * first))
    return _activated(builder, value, layer.activation)


def _normalised(builder: Builder, layer: Any, value: Value) -> Value:
    if layer.invert:
        return builder.scaled(value, layer)
    deviations = np.maximum(np.sqrt(np.asarray(layer.variance)), keras.config.epsilon())
    return builder.arithmetic(builder.arithmetic(value, "add", -np.asarray(layer.mean)), "divide", deviations)


def _averaged(builder: Builder, layer: Any, value: Value) -> Value:
    plain: Any = next(kind for kind in type(layer).__mro__ if kind.__module__.startswith("keras."))
    pool = partial(plain.call, layer)
    if getattr(layer, "average_quantizer", None):
        # QKeras multiplies a window's sum by the quantised reciprocal of its area.
        ones = np.ones(value.shape, np.float32)
        area = np.prod(layer.pool_size) if hasattr(layer, "pool_size") else ones.size // np.size(pool(ones))
        value = builder.linear(value, lambda batch: pool(batch * np.float32(area)))
        value = builder.arithmetic(value, "multiply", _weights(layer, "average", np.float32(1 / area)))
    else:
        value = builder.average(value, pool)
    return _activated(builder, value, getattr(layer, "activation", None))


def _rectified(builder: Builder, layer: Any, value: Value) -> Value:
    if layer.threshold:
        raise InputError("a ReLU's threshold must be 0")
    if layer.negative_slope:
        value = builder.leaky(value, layer.negative_slope)
        return value if layer.max_value is None else builder.clip(value, None, layer.max_value)
    return builder.clip(value, 0, layer.max_value)


def _elu(builder: Builder, layer: Any, value: Value) -> Value:
    return builder.function(value, "elu", lambda x: layer.call(keras.ops.convert_to_tensor(x)), layer.alpha)


def _dot(builder: Builder, layer: Any, values: list[Value]) -> Value:
    if layer.normalize or any(len(value.shape) != 2 for value in values):
        raise InputError("only the plain product of two vectors is known")
    return builder.linear(builder.product(*values), lambda batch: batch.sum(axis=1, keepdims=True))


def _moved(builder: Builder, layer: Any, value: Value, *settings: Any) -> Value:
    if getattr(layer, "interpolation", "nearest") != "nearest":
        raise InputError("its interpolation must be 'nearest'")
    return builder.rearranged([value], lambda entries: layer(keras.ops.convert_to_tensor(entries), *settings))[0]


def _aligned(values: list[Value]) -> list[Value]:
    """Keras's merges give a tensor of lower rank its new axes after the batch's."""
    rank = max(len(value.shape) for value in values)
    return [Value(v.node, v.elements.reshape((1,) * (rank - len(v.shape)) + v.shape)) for v in values]


_BY_NAMES: dict[str, Callable[..., Value]] = {
    "Dense QDense QDenseBatchnorm Conv1D Conv2D QConv1D QConv2D QConv2DBatchnorm Conv1DTranspose Conv2DTranspose "
    "QConv2DTranspose DepthwiseConv1D DepthwiseConv2D QDepthwiseConv2D QDepthwiseConv2DBatchnorm SeparableConv1D "
    "SeparableConv2D QSeparableConv1D QSeparableConv2D": _weighted,
    "BatchNormalization QBatchNormalization Rescaling": lambda b, layer, x: b.scaled(x, layer),
    "Normalization": _normalised,
    "AveragePooling1D AveragePooling2D GlobalAveragePooling1D GlobalAveragePooling2D QAveragePooling2D "
    "QGlobalAveragePooling2D": _averaged,
    "MaxPooling1D MaxPooling2D GlobalMaxPooling1D GlobalMaxPooling2D": lambda b, layer, x: b.largest(x, layer),
    "Flatten Reshape Permute RepeatVector ZeroPadding1D ZeroPadding2D Cropping1D Cropping2D UpSampling1D "
    "UpSampling2D": _moved,
    "Identity Dropout SpatialDropout1D SpatialDropout2D GaussianNoise GaussianDropout AlphaDropout "
    "ActivityRegularization": lambda b, layer, x: x,
    "Activation QActivation": lambda b, layer, x: _activated(b, x, layer.activation),
    "ReLU": _rectified,
    "LeakyReLU": lambda b, layer, x: b.leaky(x, layer.negative_slope),
    "PReLU": lambda b, layer, x: b.leaky(x, layer.alpha),
    "ELU": _elu,
    "Softmax": lambda b, layer, x: b.softmax(x, tuple(np.atleast_1d(layer.axis).tolist())),
    "Concatenate": lambda b, layer, xs: b.rearranged(xs, lambda *parts: np.concatenate(parts, layer.axis))[0],
    "Add": lambda b, layer, xs: b.total(_aligned(xs)),
    "Subtract": lambda b, layer, xs: b.total(_aligned(xs), [1, -1]),
    "Average": lambda b, layer, xs: b.arithmetic(b.total(_aligned(xs)), "divide", len(xs)),
    "Multiply": lambda b, layer, xs: reduce(b.product, _aligned(xs)),
    "Maximum": lambda b, layer, xs: b.maximum(_aligned(xs)),
    "Minimum": lambda b, layer, xs: b.minimum(_aligned(xs)),
    "Dot": _dot,
}
LAYERS = {
    name: getattr(qkeras if name.startswith("Q") else keras.layers, name)
    for names in _BY_NAMES
    for name in names.split()
}
# What Python's operators and indexing make of Keras tensors.
_OPERATORS = {"Add": "add", "Subtract": "subtract", "Multiply": "multiply", "TrueDivide": "divide", "Divide": "divide"}
OPERATIONS = {name: getattr(keras.src.ops.numpy, name) for name in (*_OPERATORS, "GetItem")}
_RULES = {LAYERS[name]: rule for names, rule in _BY_NAMES.items() for name in names.split()} | {
    OPERATIONS[name]: lambda b, operation, x, y: b.combined(_OPERATORS[type(operation).__name__], x, y)
    for name in _OPERATORS
}
_RULES[OPERATIONS["GetItem"]] = _moved


def unknown_layer(name: Any, kind: Any) -> InputError:
    way = "call strip_pruning before saving" if kind == "PruneLowMagnitude" else "docs/own-models.md lists those known"
    return InputError(f"layer {name!r} ({kind}) is not a kind that can be compiled; {way}")


def _through(apply: Callable[..., Any], layer: Any, *arguments: Any, **options: Any) -> Any:
    """Calls a model layer by layer, with `apply(layer, *arguments)` in place of each layer's own call."""
    if options.get("training") or any(mask is not None for mask in keras.tree.flatten(options.get("mask"))):
        raise InputError(f"layer {layer.name!r} is called with training=True or a mask; call it without")
    if type(layer) is keras.Sequential:
        return reduce(lambda value, inner: _through(apply, inner, value), layer.layers, arguments[0])
    if type(layer) is keras.src.models.Functional:
        return layer._run_through_graph(keras.tree.flatten(arguments[0]), lambda each: partial(_through, apply, each))
    return apply(layer, *arguments)


def _is_causal(layer: Any) -> bool:
    return type(layer) is qkeras.QConv1D and layer.padding == "causal"


def _called(layer: Any, *arguments: Any) -> Any:
    """Classic QKeras pads a causal convolution. Today's cannot, so its own call is given the padded input."""
    if not _is_causal(layer):
        return layer(*arguments)
    unpadded = SimpleNamespace(**vars(layer) | {"kernel": layer.kernel, "padding": "valid"})
    return qkeras.QConv1D.call(unpadded, keras.ops.pad(arguments[0], layer._compute_causal_padding()))


def _traced(builder: Builder, layer: Any, *arguments: Any) -> Any:
    if type(layer) not in _RULES:
        raise unknown_layer(layer.name, type(layer).__name__)
    with builder.layer(layer.name, type(layer).__name__):
        if isinstance(layer, keras.Layer) and layer.dtype_policy.name != "float32":
            raise InputError(f"it computes in {layer.dtype_policy.name}; save the model in float32")
        try:
            return _RULES[type(layer)](builder, layer, *arguments)
        except _FAILURES as error:
            raise InputError(f"Keras cannot run it here ({summary(error)})") from error


def keras_source(model: Any, last_layer: str | None) -> FrameworkModel:
    if type(model) not in (keras.Sequential, keras.src.models.Functional):
        raise InputError(f"a {type(model).__name__} has code of its own; make it a Sequential or functional model")
    if not model.built:
        raise InputError("its input has no shape; start it with keras.Input")
    if last_layer is not None:
        names = [layer.name for layer in model.layers]
        if last_layer not in names:
            raise InputError(f"it has no layer {last_layer!r}; its layers are {', '.join(names)}")
        model = keras.Model(model.inputs, model.get_layer(last_layer).output)

    def packed(inputs: list[Any]) -> Any:
        return keras.tree.pack_sequence_as(model.input, inputs) if len(inputs) > 1 else inputs[0]

    causal = any(map(_is_causal, model._flatten_layers()))
    call = partial(_through, _called, model) if causal else partial(model, training=False)

    def run(inputs: list[np.ndarray]) -> list[np.ndarray]:
        batches = ([each[start : start + _BATCH] for each in inputs] for start in range(0, len(inputs[0]), _BATCH))
        try:
            results = [keras.tree.flatten(call(packed(list(map(keras.ops.convert_to_tensor, b))))) for b in batches]
        except _FAILURES as error:
            raise InputError(f"Keras itself cannot run it, so nothing can be compared ({summary(error)})") from error
        return [np.concatenate(output) for output in zip(*results, strict=True)]

    quantised = any(type(layer).__module__.startswith("qkeras") for layer in model._flatten_layers())
    return FrameworkModel(
        "QKeras" if quantised else "Keras",
        [fixed_shape(each.name, each.shape) for each in model.inputs],
        run,
        lambda builder, values: keras.tree.flatten(_through(partial(_traced, builder), model, packed(values))),
    )
