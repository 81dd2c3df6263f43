"""ONNX and QONNX models, through their graph and Program, against onnxruntime and qonnx's executor."""

import json

import h5py
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.transformation.infer_shapes import InferShapes

from qtrigger.core.errors import InputError
from qtrigger.models.importing.network import import_network
from qtrigger.models.importing.readers import read_source
from qtrigger.models.importing.scaling import read_scaling
from qtrigger.toolchain.lowering.graph_precision import fit_design
from qtrigger.toolchain.onnx.operators import GraphWriter

DOMAIN = "qonnx.custom_op.general"


class Net(GraphWriter):
    def __init__(self):
        super().__init__()
        self.random = np.random.default_rng(0)

    def weights(self, *shape):
        return self.random.normal(0, 0.5, shape).astype(np.float32)

    def normalised(self, value, channels):
        return self("BatchNormalization", value, *self.weights(3, channels), np.abs(self.weights(channels)) + 0.5)

    def quant(self, value, scale, bits, signed=1, narrow=0, zero=0, mode="ROUND"):
        settings = (np.asarray(setting, np.float32) for setting in (scale, zero, bits))
        return self("Quant", value, *settings, domain=DOMAIN, signed=signed, narrow=narrow, rounding_mode=mode)

    def model(self, shape, result, opset=13, version=1):
        ends = (
            helper.make_tensor_value_info("x", TensorProto.FLOAT, shape),
            helper.make_tensor_value_info(result, 1, None),
        )
        graph = helper.make_graph(self.nodes, "net", ends[:1], ends[1:], self.constants)
        opsets = [helper.make_opsetid("", opset), helper.make_opsetid(DOMAIN, version)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def events(count, *shape):
    return np.random.default_rng(1).normal(0, 1.5, (count, *shape)).astype(np.float32)


def in_qonnx(model, values):
    """All the events in one batch."""
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = len(values)
    return next(iter(execute_onnx(ModelWrapper(model).transform(InferShapes()), {"x": values}).values()))


@pytest.mark.parametrize("mode", ["ROUND", "FLOOR", "CEIL", "HALF_UP", "DOWN"])
def test_qonnx_with_scales_of_two_is_exact(mode):
    net = Net()
    x = net(
        "Conv", net.quant("x", 1 / 16, 7), net.quant(net.weights(3, 2, 3), [[[0.25]], [[0.125]], [[0.5]]], 4, narrow=1)
    )
    x = net.quant(net("Relu", net.normalised(x, 3)), 1 / 8, 5, signed=0, mode=mode)
    x = net.quant(net("AveragePool", x, kernel_shape=[2]), 1 / 4, 4, zero=2, mode=mode)
    signs = net("BipolarQuant", net.weights(15, 4), np.float32(0.5), domain=DOMAIN)
    model = net.model(["N", 2, 8], net("MatMul", net("Flatten", x), signs))
    design, fidelity = fit_design(import_network(read_source(model)), None)
    assert fidelity.exact
    values = events(1000, 2, 8)
    np.testing.assert_array_equal(design.results(values.reshape(-1, 16)), in_qonnx(model, values))


def assert_equals_qonnx(model, size):
    """On events like the data, and on events at three times their spread."""
    design, fidelity = fit_design(import_network(read_source(model)), None)
    values = np.vstack([events(500, size), 3 * events(1500, size)])
    expected = in_qonnx(model, values)
    assert len(np.unique(expected)) > 8
    np.testing.assert_array_equal(design.results(values), expected.reshape(len(values), -1))
    assert fidelity.exact and fidelity.measured.range_largest == 0


def sums(net, size=3):
    return net("MatMul", net.quant("x", 1 / 8, 8), net.quant(net.weights(4, size), 1 / 8, 5))


@pytest.mark.parametrize(
    ("function", "mode"),
    [
        *(("Tanh", mode) for mode in ("FLOOR", "CEIL", "ROUND", "UP", "DOWN", "HALF_UP", "HALF_DOWN")),
        *((name, mode) for name in ("Sigmoid", "Softplus", "Elu", "Selu", "Gelu") for mode in ("FLOOR", "CEIL")),
    ],
)
def test_a_function_before_any_rounding_equals_qonnx(function, mode):
    net = Net()
    x = net(function, sums(net), **({"alpha": 0.7} if function == "Elu" else {}))
    assert_equals_qonnx(net.model(["N", 4], net.quant(x, 1 / 32, 7, mode=mode), opset=20), 4)


@pytest.mark.parametrize("between", ["normalised", "pooled", "joined"])
def test_tanh_before_a_floor_with_a_scale_for_each_channel_equals_qonnx(between):
    net = Net()
    plain = sums(net, 4)
    x = net("Tanh", net.normalised(plain, 4) if between == "normalised" else plain)
    if between == "pooled":
        x = net("Flatten", net("MaxPool", net("Reshape", x, [-1, 1, 4]), kernel_shape=[2], pads=[0, 1]))
    elif between == "joined":
        x = net("Concat", net("Slice", x, [0], [2], [1]), net("Slice", plain, [2], [4], [1]), axis=1)
    scales = 1 / 16 if between == "pooled" else [1 / 16, 1 / 32, 1 / 64, 1 / 8]
    assert_equals_qonnx(net.model(["N", 4], net.quant(x, scales, 7, mode="FLOOR")), 4)


@pytest.mark.parametrize("mode", ["FLOOR", "ROUND", "CEIL"])
@pytest.mark.parametrize(
    ("scale", "zero", "result_scale"),
    [
        (1 / 64, 0, 1 / 4),
        (1 / 64, 0, [1 / 8, 1, 1 / 2]),
        ([1 / 64, 1 / 16, 1 / 4], [3, 0, -8], 1 / 2),
        (1, 0, [0.5, 1, 2]),
    ],
)
def test_trunc_with_settings_for_each_channel_equals_qonnx(scale, zero, result_scale, mode):
    net = Net()
    settings = (np.asarray(each, np.float32) for each in (scale, zero, 16, result_scale, 5))
    x = net("Trunc", sums(net), *settings, domain=DOMAIN, rounding_mode=mode)
    assert_equals_qonnx(net.model(["N", 4], x, version=2), 4)


def test_quant_with_a_scale_and_a_zero_point_for_each_channel_equals_qonnx():
    net = Net()
    assert_equals_qonnx(net.model(["N", 4], net.quant(sums(net), [0.5, 0.25, 1], 5, 0, 1, [3, 0, 9], "FLOOR")), 4)


def test_qonnx_with_any_scales_differs_only_where_float32_sums_round():
    net = Net()
    weights = net.quant(net.weights(6, 8), net.random.uniform(0.05, 0.2, (6, 1)), 4, narrow=1)
    x = net("Gemm", net.quant("x", 0.037, 8), weights, net.weights(6), transB=1)
    x = net("MatMul", net.quant(net("Relu", x), 0.21, 4, signed=0), net.quant(net.weights(6, 2), 0.11, 4))
    model = net.model(["N", 8], net.quant(x, 0.13, 6))
    design, fidelity = fit_design(import_network(read_source(model)), None)
    assert not fidelity.rounded
    assert len(fidelity.inexact) == 2
    values = events(3000, 8)
    assert np.mean(design.results(values) != in_qonnx(model, values)) < 1e-3


def test_quantise_and_dequantise_pairs_are_exact():
    net = Net()

    def pair(value, scale, zero):
        return net("DequantizeLinear", net("QuantizeLinear", value, np.float32(scale), zero), np.float32(scale), zero)

    x = net("MatMul", pair("x", 1 / 32, np.uint8(100)), pair(net.weights(5, 3), 1 / 64, np.int8(0)))
    model, values = net.model(["N", 5], pair(x, 1 / 16, np.int8(-3))), events(1000, 5)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    expected = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, {"x": values})[0]
    np.testing.assert_array_equal(fit_design(import_network(read_source(model)), None)[0].results(values), expected)


@pytest.mark.parametrize("batch", ["N", 200])
def test_a_float_network_keeps_the_asked_error(batch):
    net = Net()
    x = net("Pad", net("Transpose", "x", perm=[0, 3, 1, 2]), [0, 0, 1, 0, 0, 0, 0, 1])
    x = net("Conv", x, net.weights(4, 1, 2, 2), net.weights(4), group=2, strides=[1, 2], auto_pad="SAME_UPPER")
    x = net("MaxPool", net("LeakyRelu", net.normalised(x, 4), alpha=0.1), kernel_shape=[2, 2], pads=[0, 0, 1, 0])
    rows = net("Slice", net("Shape", x), [0], [1]) if batch == "N" else [batch]
    flat = net("Reshape", x, net("Concat", rows, [-1], axis=0))
    x = net(
        "Concat",
        net("Tanh", net("MatMul", flat, net.weights(40, 2))),
        net("Flatten", net("GlobalAveragePool", x)),
        axis=1,
    )
    x = net("Sub", np.float32(0.7), net("Clip", net("Mul", x, net("Sigmoid", x)), np.float32(-0.1), np.float32(2)))
    model, values = net.model([batch, 4, 5, 2], net("Softmax", x)), events(2004, 4, 5, 2)
    design, fidelity = fit_design(import_network(read_source(model)), values[:1004].reshape(-1, 40), error=1e-3)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    expected = np.vstack([session.run(None, {"x": part})[0] for part in values[1004:].reshape(-1, 200, 4, 5, 2)])
    assert fidelity.error <= 1e-3
    assert 1e-4 < fidelity.measured.range_largest <= 1e-3
    assert np.sqrt(np.mean((design.results(values[1004:].reshape(-1, 40)) - expected) ** 2, axis=0)).max() < 1.3e-3


def test_a_published_encoder_behind_its_scaling_scores_signals_as_onnxruntime_does(shared_data):
    file, moments = (
        shared_data / "models" / "pharos_encoder_mu.onnx",
        shared_data / "adc2021" / "background_57_moments.json",
    )
    background, signal = (
        h5py.File(shared_data / "delphes" / name)["Particles"][:1000, :, :3].reshape(-1, 57)
        for name in ("background.h5", "a4l.h5")
    )
    network = import_network(read_source(file), "sum-of-squares", read_scaling(moments, True, 57))
    design, fidelity = fit_design(network, background)
    scaled, given = signal.copy(), json.loads(moments.read_text())
    scaled[:, 0::3] = np.log1p(scaled[:, 0::3])
    scaled = ((scaled - given["mean"]) / given["std"]).astype(np.float32)
    session = onnxruntime.InferenceSession(file)
    expected = np.array([np.sum(session.run(None, {"features": event[None]})[0] ** 2) for event in scaled])
    assert fidelity.error <= fidelity.allowed_error < 1e-7
    np.testing.assert_allclose(design.results(signal)[:, 0], expected, rtol=0.01, atol=2e-6)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda net: net("Sin", "x"), r"layer 'input_Sin_0' \(Sin\) is not a kind"),
        (lambda net: net.quant("x", 1, 4.5), "must be a whole number"),
        (lambda net: net("Div", "x", "x"), r"layer 'input_Div_0' .* not constant"),
        (lambda net: net("ReduceSum", "x", [0]), r"layer 'input_ReduceSum_0' .* mixes the events"),
        (lambda net: net("MatMul", "x", net.weights(3, 3)), r"layer 'input_MatMul_0' .* not valid"),
        (lambda net: net("MatMul", "x", net.weights(4, 3) * np.nan), r"layer 'input_MatMul_0' .* not finite"),
    ],
)
def test_other_operators_are_refused_by_name(make, cause):
    net = Net()
    with pytest.raises(InputError, match=cause):
        import_network(read_source(net.model(["N", 4], make(net))))


def test_weights_in_other_files_are_read_only_from_the_models_folder(tmp_path):
    net, folder = Net(), tmp_path / "model"
    weights = net.weights(4, 3)
    folder.mkdir()
    model = net.model(["N", 4], net("MatMul", "x", weights))
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    np.testing.assert_array_equal(import_network(read_source(folder / "model.onnx")).graph(np.eye(4)), weights)
    (folder / "weights").rename(tmp_path / "weights")
    model.graph.initializer[0].external_data[0].value = "../weights"
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="inside the model's folder"):
        read_source(folder / "model.onnx")


def test_a_float_model_needs_data_and_an_error_that_can_be_reached():
    net = Net()
    network = import_network(read_source(net.model(["N", 4], net("MatMul", "x", net.weights(4, 1)))))
    with pytest.raises(InputError, match="give --data"):
        fit_design(network, None)
    with pytest.raises(InputError, match="ask for a larger --error"):
        fit_design(network, events(200, 4), error=1e-12)
