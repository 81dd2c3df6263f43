"""Keras and QKeras models, through their graph and Program, against Keras itself."""

import json
import shutil
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from qtrigger.core.errors import InputError, InternalError
from qtrigger.models.importing.network import import_network
from qtrigger.models.importing.readers import read_source
from qtrigger.models.networks.tensorflow import keras
from qtrigger.models.networks.tensorflow import qkeras as q
from qtrigger.toolchain.lowering.graph_precision import fit_design

CLASSIC = Path(__file__).parent / "classic"
layers = keras.layers
FIXED = {"kernel_quantizer": "quantized_bits(6,0,alpha=1)", "bias_quantizer": "quantized_bits(6,0)"}


def seeded(model, seed=0):
    random = np.random.default_rng(seed)
    for weight in model.weights:
        if weight.dtype == "float32":
            positive = "variance" in weight.name
            weight.assign(random.uniform(0.5, 2, weight.shape) if positive else random.normal(0, 0.5, weight.shape))
    return model


def stack(shape, *parts):
    return seeded(keras.Sequential([keras.Input(shape), *parts]))


def quantised(shape, *parts):
    return stack(shape, q.QActivation("quantized_bits(8,2)"), *parts)


def events(model, count=2000, seed=1):
    return np.random.default_rng(seed).normal(0, 1.5, (count, *model.input_shape[1:])).astype(np.float32)


def flat(array):
    return np.asarray(array).reshape(len(array), -1)


def assert_exact(model, given=None):
    design, fidelity = fit_design(import_network(read_source(given or model)), None)
    assert (fidelity.rounded, fidelity.differing_events) == ([], 0)
    values = events(model)
    expected = flat(model(values))
    assert len(np.unique(expected)) > 1
    np.testing.assert_array_equal(design.results(flat(values)), expected)
    return design


@pytest.mark.parametrize("file", ["dense.h5", "convolutional.json", "encoder.h5"])
def test_classic_files_give_the_bits_that_classic_qkeras_gave(file):
    design, _ = fit_design(import_network(read_source(CLASSIC / file)), None)
    recorded, name = np.load(CLASSIC / "recorded.npz"), Path(file).stem
    np.testing.assert_array_equal(design.results(flat(recorded[f"{name}_events"])), recorded[f"{name}_outputs"])


@pytest.mark.parametrize(
    "kernel",
    [
        *("quantized_bits(4,0,1)", "quantized_bits(5,1,alpha=0.5)", "quantized_linear(4,0)", "quantized_po2(4)"),
        *("binary()", "binary(alpha=1)", "ternary()", "stochastic_ternary(alpha=1)"),
    ],
)
def test_weight_quantisers_are_exact(kernel):
    assert_exact(quantised((7,), q.QDense(5, kernel_quantizer=kernel, bias_quantizer="quantized_bits(8,1)")))


@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize(
    "activation",
    [
        *("quantized_relu(6,1)", "quantized_bits(5,1,1)", "quantized_bits(9,2)", "quantized_linear(5,1)"),
        *("quantized_relu(5,1,negative_slope=0.25)", "quantized_relu(4,1,1)", "quantized_tanh(5)"),
        *("quantized_tanh(6,use_real_tanh=True)", "quantized_sigmoid(6,use_real_sigmoid=True)"),
        *("quantized_po2(4)", "quantized_relu_po2(3,2)", "binary(alpha=1)", "ternary()", "binary_tanh"),
    ],
)
def test_activation_quantisers_are_exact_also_after_batch_normalisation(activation, normalised):
    between = [layers.BatchNormalization()] * normalised
    assert_exact(quantised((6,), q.QDense(9, **FIXED), *between, q.QActivation(activation)))


def test_ties_after_a_division_by_six_are_corrected_by_comparison():
    model = quantised((6, 2), layers.GlobalAveragePooling1D(), q.QActivation("quantized_bits(8,2)"))
    assert "lookup" in assert_exact(model).program.operation_counts()


def test_quantised_convolutions_pooling_and_merges_are_exact(tmp_path):
    image = keras.Input((7, 6, 2))
    x = q.QActivation("quantized_bits(6,2,1)")(image)
    x = q.QConv2D(3, (3, 2), strides=(2, 1), padding="same", kernel_quantizer="quantized_bits(4,0,1)")(x)
    x = layers.MaxPooling2D(2, 1, padding="same")(layers.ReLU()(layers.BatchNormalization()(x)))
    x = q.QActivation("quantized_relu(5,2)")(x)
    y = q.QSeparableConv2D(3, 2, padding="same", depthwise_quantizer="ternary()", pointwise_quantizer="binary()")(x)
    y = q.QActivation("quantized_bits(5,0)")(layers.Activation("tanh")(y))
    x = layers.AveragePooling2D(3, padding="same")(layers.Concatenate()([x - y, layers.Maximum()([x, y])]))
    x = q.QActivation("quantized_bits(7,2)")(x)
    x = layers.ZeroPadding1D(1)(layers.Permute((2, 1))(layers.Reshape((4, 6))(x)))
    x = q.QConv1D(2, 2, dilation_rate=2, **FIXED)(x[:, 1:])
    model = seeded(keras.Model(image, layers.Flatten()(x)))
    model.save(tmp_path / "model.keras")
    assert_exact(model, tmp_path / "model.keras")


@pytest.mark.parametrize("window", [{}, {"dilation_rate": 2}, {"strides": 2}])
def test_a_causal_convolution_equals_one_that_is_padded_on_the_left(window, tmp_path):
    causal = quantised((7, 2), q.QConv1D(2, 3, padding="causal", **window, **FIXED))
    padding = layers.ZeroPadding1D((2 * window.get("dilation_rate", 1), 0))
    padded, values = quantised((7, 2), padding, q.QConv1D(2, 3, **window, **FIXED)), events(causal, 200)
    causal.save(tmp_path / "model.keras")
    design, fidelity = fit_design(import_network(read_source(tmp_path / "model.keras")), None)
    assert fidelity.exact
    np.testing.assert_array_equal(design.results(flat(values)), flat(padded(values)))


def test_a_kernels_mask_is_read_from_a_file(tmp_path):
    model = quantised((4, 4, 1), q.QConv2D(2, 3, mask=np.eye(3, dtype=np.float32), **FIXED))
    model.save(tmp_path / "model.keras")
    assert_exact(model, tmp_path / "model.keras")


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        (lambda: q.QConv2DBatchnorm(2, 2, scale=False, **FIXED), "Keras itself cannot run it"),
        (lambda: q.QActivation(q.quantized_relu(6, 2, relu_upper_bound=1.5, is_quantized_clip=False)), "does not save"),
    ],
)
def test_settings_that_qkeras_cannot_run_or_save_are_refused(layer, cause, tmp_path):
    quantised((3, 3, 2), layer()).save(tmp_path / "model.keras")
    with pytest.raises(InputError, match=cause):
        fit_design(import_network(read_source(tmp_path / "model.keras")), None)


@pytest.mark.parametrize("name", ["elu", "selu", "softplus", "silu", "gelu", "sigmoid"])
def test_any_function_before_a_quantiser_is_exact(name):
    after = [layers.BatchNormalization()] * (name == "sigmoid")
    assert_exact(quantised((4,), q.QDense(3, name, **FIXED), *after, q.QActivation("quantized_bits(7,1)")))


def test_digitising_equals_the_input_quantiser_on_ties_and_between_float32_numbers():
    model = stack((1,), q.QActivation("quantized_bits(6,2,1)"))
    ties = np.arange(-80, 81) / 16
    values = np.concatenate([ties, ties + 1e-12, ties - 1e-12, ties + 1e-6])[:, None]
    np.testing.assert_array_equal(assert_exact(model).results(values), model(values.astype(np.float32)))


def test_scores_are_exact_sums_of_squares():
    model = quantised((5,), q.QDense(3, activation="quantized_relu(6,1)", **FIXED), q.QDense(5, **FIXED))
    values = np.round(events(model).clip(-3, 3) * 32) / 32
    outputs = np.asarray(model(values), np.float64)
    squares, errors = (
        fit_design(import_network(read_source(model), score), None)[0].results(values)[:, 0]
        for score in ("sum-of-squares", "reconstruction-error")
    )
    np.testing.assert_array_equal(squares, np.sum(outputs**2, axis=1))
    np.testing.assert_array_equal(errors, np.sum((outputs - values) ** 2, axis=1) * round(2**18 / 5) / 2**18)


def test_unquantised_inputs_on_a_grid_are_exact():
    model = stack((6,), q.QDense(4, activation="quantized_relu(6,3)", **FIXED), q.QDense(1, **FIXED))
    values = np.round(events(model) * 4) / 4
    design, fidelity = fit_design(import_network(read_source(model)), values[:500])
    assert not fidelity.input_rounded
    np.testing.assert_array_equal(design.results(values * 3), model(values * 3))


def test_sums_that_float32_rounds_are_reported():
    wide = q.QDense(3, kernel_quantizer="quantized_bits(16,1,alpha=1)", use_bias=False, name="wide")
    _, fidelity = fit_design(
        import_network(read_source(stack((9,), q.QActivation("quantized_bits(16,3)"), wide))), None
    )
    assert fidelity.inexact == ["wide"]
    assert fidelity.differing_events > 0
    assert 0 < fidelity.error < 1e-5


def test_a_long_quantiser_after_batch_normalisation_is_off_by_a_rare_last_bit():
    model = quantised((6,), q.QDense(9, **FIXED), layers.BatchNormalization(), q.QActivation("quantized_bits(16,5)"))
    design, fidelity = fit_design(import_network(read_source(model)), None)
    values = events(model)
    differences = np.abs(design.results(values) - np.asarray(model(values))) * 2**10
    assert not fidelity.exact
    assert differences.max() <= 1
    assert differences.mean() < 1e-3


def test_normalisation_inside_an_inner_model_keeps_its_weights(tmp_path):
    normalisation, values = layers.Normalization(), np.random.default_rng(0).normal(3, 5, (50, 4))
    normalisation.adapt(values)
    model = keras.Sequential([keras.Input((4,)), keras.Sequential([keras.Input((4,)), normalisation])])
    model.save(tmp_path / "model.h5")
    np.testing.assert_array_equal(import_network(read_source(tmp_path / "model.h5")).graph(values), model(values))


def test_a_difference_from_an_exact_source_stops_the_compile():
    model = quantised((4,), q.QDense(2, name="sums", **FIXED))
    network = import_network(read_source(model))
    model.get_layer("sums").bias.assign_add([0, 1 / 32])
    with pytest.raises(InternalError, match="differs from QKeras"):
        fit_design(network, None)


def branches():
    objects, extra = keras.Input((5, 3)), keras.Input((4,))
    x = layers.Conv1D(4, 2, padding="causal", activation="gelu")(layers.Normalization(mean=0.3, variance=2.0)(objects))
    x = layers.PReLU()(layers.DepthwiseConv1D(2, depth_multiplier=2)(layers.UpSampling1D()(x)))
    x = layers.Dense(4)(layers.GlobalMaxPooling1D()(layers.Conv1DTranspose(2, 2, strides=2)(x)))
    shared = layers.Dense(4, activation="tanh")
    y = layers.Multiply()([shared(x), shared(shared(extra))])
    outputs = [layers.Dot(1)([y, extra]), layers.Average()([x * 0.3, y, layers.Minimum()([x, extra])])]
    return seeded(keras.Model([objects, extra], outputs))


def dense(*activations):
    return stack((8,), *(part for each in activations for part in (layers.Dense(6), each)))


@pytest.mark.parametrize(
    ("error", "make"),
    [
        (0.05, branches),
        (1e-3, lambda: dense(layers.LeakyReLU(0.3), layers.BatchNormalization(), layers.ReLU(1.7), layers.Softmax())),
        (1e-3, lambda: dense(*map(layers.Activation, ("elu", "selu", "softplus", "swish", "sigmoid")))),
        (1e-3, lambda: stack((8,), q.QDense(6, "quantized_relu(6,2)", **FIXED), q.QDense(3, "softmax", **FIXED))),
    ],
)
def test_float_models_keep_the_asked_error_on_new_events(error, make, tmp_path):
    model = make()
    model.save(tmp_path / "model.keras")
    shapes = [each.shape[1:] for each in model.inputs]
    parts = [np.random.default_rng(2).normal(0, 1, (3000, *shape)).astype(np.float32) for shape in shapes]
    values = np.hstack([flat(part) for part in parts])
    expected = np.hstack(keras.tree.flatten(model(parts if len(parts) > 1 else parts[0])))
    design, fidelity = fit_design(import_network(read_source(tmp_path / "model.keras")), values[:2000], error=error)
    assert fidelity.error <= error
    assert max(fidelity.error, fidelity.measured.range_largest) > error / 20
    assert np.abs(design.results(values[2000:]) - expected[2000:]).max() <= error


def test_events_far_beyond_the_data_keep_their_scores():
    model = stack((57,), layers.Dense(8, activation="relu"), layers.Dense(3))
    values = np.abs(events(model))
    rare = values[:200] * 6
    values[:, 30:] = 0
    design, _ = fit_design(import_network(read_source(model), "sum-of-squares"), values)
    expected = np.sum(np.asarray(model(rare)) ** 2, axis=1)
    assert np.abs(design.results(rare)[:, 0] - expected).max() < 0.1 * expected.mean()


def test_a_model_can_end_at_a_named_layer():
    model = quantised((4,), q.QDense(2, name="logits", **FIXED), layers.Softmax())
    design, _ = fit_design(import_network(read_source(model, layer="logits")), None)
    values = events(model)
    np.testing.assert_array_equal(design.results(values), model.layers[1](model.layers[0](values)))


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        (lambda: layers.LayerNormalization(name="odd"), "not a kind that can be compiled"),
        (lambda: layers.Lambda(lambda x: x, name="odd"), "not a kind that can be compiled"),
        (lambda: layers.Dense(2, activation="softsign", name="odd"), "softsign"),
        (lambda: q.QActivation("quantized_bits(4,alpha='auto_po2')", name="odd"), "other events of its batch"),
        (lambda: layers.Dense(2, dtype="mixed_float16", name="odd"), "float32"),
    ],
)
def test_other_layers_are_refused_by_name(layer, cause, tmp_path):
    model = keras.Sequential([keras.Input((4,)), layer()])
    model.save(tmp_path / "model.keras")
    for given in (model, tmp_path / "model.keras"):
        with pytest.raises(InputError, match=f"layer 'odd' .*{cause}"):
            import_network(read_source(given))


@pytest.mark.parametrize(
    "change",
    [
        {"activation": "np.save('{mark}', 1)"},
        {"kernel_quantizer": "quantized_bits(open('{mark}', 'w'))"},
        {"activation": {"module": "pathlib", "class_name": "function", "config": "Path"}},
        {"units": {"module": "io", "class_name": "FileIO", "config": {"file": "{mark}", "mode": "w"}}},
    ],
)
def test_a_file_that_names_other_code_is_refused_without_running_it(change, tmp_path):
    path = Path(shutil.copy(CLASSIC / "dense.h5", tmp_path))
    with h5py.File(path, "r+") as file:
        config = json.loads(file.attrs["model_config"])
        config["config"]["layers"][2]["config"] |= change
        file.attrs["model_config"] = json.dumps(config).replace("{mark}", str(tmp_path / "mark"))
    with pytest.raises(InputError, match=r"layer 'q_dense' \(QDense\)"):
        read_source(path)
    assert list(tmp_path.iterdir()) == [path]


def test_files_that_are_no_whole_model_say_what_is_missing(tmp_path):
    shutil.copy(CLASSIC / "convolutional.json", tmp_path)
    (tmp_path / "cut.h5").write_bytes((CLASSIC / "dense.h5").read_bytes()[:9000])
    with zipfile.ZipFile(tmp_path / "model.pt", "w") as archive:
        archive.writestr("data.pkl", "")
    for arguments, cause in [
        ((tmp_path / "convolutional.json",), "--weights"),
        ((tmp_path / "convolutional.json", CLASSIC / "dense.h5"), "mismatch"),
        ((CLASSIC / "convolutional_weights.h5",), "holds no model"),
        ((tmp_path / "cut.h5",), "cannot be read"),
        ((tmp_path / "model.pt",), "as ONNX"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_source(*arguments)
