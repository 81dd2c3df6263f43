"""Exported models, in onnxruntime and in qonnx's executor, against the plain reading of a Program."""

import numpy as np
import onnx
import onnxruntime
import pytest
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from scipy import sparse

from qtrigger.core.fixed_point import FixedFormat
from qtrigger.events.codes import Field, InputFormat
from qtrigger.events.input_formats import shipped_format
from qtrigger.models.importing.onnx_files import runnable
from qtrigger.toolchain.lowering.linear import affine, gather, narrow
from qtrigger.toolchain.onnx.model import onnx_model
from qtrigger.toolchain.program import Draft
from support import interpret, random_codes, random_program


def run(model, events):
    onnx.checker.check_model(model, full_check=True)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {model.graph.input[0].name: events})


def expected_rows(program, codes):
    return np.array([interpret(program, event)[-1] for event in codes])


def passing_on(inputs):
    draft = Draft(inputs.low, inputs.high)
    gather(draft, "copy", [draft.input], np.arange(len(inputs.fields)))
    return draft.finish(1)


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_onnxruntime_gives_the_bits_of_random_programs(seed, wide):
    program = random_program(seed, wide=wide)
    codes = random_codes(program, 80)
    expected = expected_rows(program, codes)
    thresholds = [*expected[: program.threshold_ports - 1, program.compared], program.never]
    values, scores, fire = run(onnx_model(program, None, thresholds, "random"), codes.astype(np.int64))
    np.testing.assert_array_equal(scores.reshape(expected.shape), expected)
    np.testing.assert_array_equal(values, program.score_values(scores))
    np.testing.assert_array_equal(fire, expected[:, [program.compared]] >= thresholds)


@pytest.mark.parametrize("seed", [1, 4])
def test_qonnx_gives_the_bits_of_random_programs(seed):
    program = random_program(seed, wide=seed > 3)
    codes = random_codes(program, 2)
    model = ModelWrapper(onnx_model(program, None, [0] * program.threshold_ports, "random", qonnx=True))
    for event, expected in zip(codes.astype(np.int64), expected_rows(program, codes), strict=True):
        found = execute_onnx(model, {"codes": event[None]})
        np.testing.assert_array_equal(found["score_code"][0], expected)
        assert found["fire"][0, 0] == (expected[program.compared] >= 0)


@pytest.mark.parametrize("seed", range(10, 18))
def test_qonnx_nodes_give_the_bits_on_many_events(seed):
    """qonnx's executor starts onnxruntime for each node of each event; the importer's runs the same nodes at once."""
    program = random_program(seed, wide=seed % 4 == 0)
    codes = random_codes(program, 200).astype(np.int64)
    model = onnx_model(program, None, [0] * program.threshold_ports, "random", qonnx=True)
    np.testing.assert_array_equal(runnable(model, ["score_code"])(codes)[0], expected_rows(program, codes))


@pytest.mark.parametrize("rounding", ["down", "up", "even"])
def test_a_quantised_network_is_float32_and_quant_nodes_from_events_to_score(rounding):
    random, inputs = np.random.default_rng(0), InputFormat((Field(6, 0.25, signed=True),) * 4, ties_to_even=True)
    draft = Draft(inputs.low, inputs.high)
    sums = affine(draft, "hidden", [draft.input], random.integers(-8, 8, (4, 12)) / 8, 0.25)
    narrow(draft, "hidden", sums, FixedFormat(6, 1, signed=rounding != "up"), rounding)
    program = draft.finish(1)
    model = onnx_model(program, inputs, [0], "network", qonnx=True)
    assert {node.op_type for node in model.graph.node if "outputs" not in node.name} <= {
        *("Div", "Quant", "MatMul", "Add", "Relu")
    }
    for event in (random.integers(-80, 80, (5, 1, 4)) / 8).astype(np.float32):
        expected = expected_rows(program, inputs.digitise(event)[0]) / 2
        np.testing.assert_array_equal(execute_onnx(ModelWrapper(model), {"events": event})["score"], expected)
    event[0, 2] = np.inf
    found = execute_onnx(ModelWrapper(model), {"events": event})
    assert np.isnan(found["score"]).all() and not found["fire"].any()


@pytest.mark.parametrize(
    "inputs",
    [
        *map(shipped_format, ("default", "cms-run3")),
        InputFormat((Field(9, float(np.float32(0.1)), True),) * 57, ties_to_even=True),
    ],
)
def test_digitising_in_the_graph_is_qtriggers_and_impossible_events_score_nan(inputs):
    random = np.random.default_rng(0)
    values = inputs.values(random.integers(-600, 600, (300, 57)) / 2) * 10.0 ** random.choice([0, 0, 0, 40], (300, 57))
    # Falling through every collection, so that none needs sorting.
    values[:, 0::3] = -np.sort(-np.abs(values[:, 0::3]))
    expected = inputs.digitise(values)[0]
    values[0, 5], values[1, 4] = np.nan, -np.inf
    scores, codes, fire = run(onnx_model(passing_on(inputs), inputs, [-1000], "copy"), values)
    np.testing.assert_array_equal(codes[2:], expected[2:])
    assert np.isnan(scores).any(axis=1).tolist() == (~fire[:, 0]).tolist() == [True] * 2 + [False] * 298


def test_a_large_sparse_sum_stays_small():
    draft = Draft(np.zeros(1000), np.full(1000, 9))
    affine(draft, "pairs", [draft.input], sparse.eye_array(1000) + 3 * sparse.eye_array(1000, k=7))
    program = draft.finish(1)
    model, codes = onnx_model(program, None, [0], "sparse"), random_codes(program, 2)
    assert model.ByteSize() < 100_000
    np.testing.assert_array_equal(run(model, codes.astype(np.int64))[1], expected_rows(program, codes))
