"""A whole trigger as an ONNX or QONNX model: sorting, digitisation, the Program, the score and the fire bits."""

from collections.abc import Sequence

import numpy as np
import onnx
from onnx import TensorProto, helper

from qtrigger.core.fixed_point import FixedFormat
from qtrigger.events.codes import InputFormat, mev_scales
from qtrigger.events.layout import Layout
from qtrigger.toolchain.onnx.operators import GraphWriter, integer_result
from qtrigger.toolchain.onnx.qonnx import DOMAIN, QuantisedTensors, fits_float32, quant
from qtrigger.toolchain.program import Program

PRODUCER = "qtrigger"
# Old enough for every onnxruntime in use, and for qonnx.
_OPSET, _IR_VERSION = 13, 8


def _in_order(write: GraphWriter, events: str, layout: Layout) -> str:
    """Collections that go by pT are sorted, as they are when a file is read. TopK keeps ties in their order."""
    parts = []
    for slots in layout.collections:
        places = layout.places[slots.name]
        if slots.count > 1 and not slots.hardware_order:
            momenta = write.picked(events, layout.columns("pt", slots.name))
            order = write("TopK", momenta, [slots.count], axis=1, results=2)
            parts.append(write("GatherElements", events, write("Flatten", write("Gather", places, order)), axis=1))
        else:
            parts.append(write.picked(events, places.ravel()))
    return write.joined(parts)


def _digitised(write: GraphWriter, events: str, inputs: InputFormat, in_mev: bool) -> tuple[str, str]:
    """The codes of float64 values, and which of those values a detector can give."""
    low, high = (limit.astype(np.float64) for limit in inputs.code_limits)
    possible = write("And", write("GreaterOrEqual", events, inputs.least_values), write("Less", events, np.inf))
    events = write("Where", possible, events, 0.0)
    events = write("Div", events, mev_scales(len(inputs.fields), inputs.pt_columns)) if in_mev else events
    if inputs.layout and not all(slots.hardware_order for slots in inputs.layout.objects):
        events = _in_order(write, events, inputs.layout)
    values = write("Sub", events, inputs.offsets)
    if inputs.ties_to_even:
        steps = inputs.steps.astype(np.float32)
        codes = write.cast(write("Round", write("Div", write.cast(values, np.float32), steps)), np.float64)
    else:
        codes = write("Floor", write("Add", write("Div", values, inputs.steps), 0.5))
    if inputs.from_one.any():
        codes = write("Where", write("And", write("LessOrEqual", events, 0.0), inputs.from_one), 0.0, codes)
    if inputs.phi_periods.any():
        periods = inputs.phi_periods.astype(np.float64)
        codes = write("Where", write("Less", codes, low), write("Add", codes, periods), codes)
        codes = write("Where", write("Greater", codes, high), write("Sub", codes, periods), codes)
    return write.cast(write.clipped(codes, low, high), np.int64), possible


def _accepted(write: GraphWriter, codes: str, program: Program) -> tuple[str, str]:
    low, high = (end.astype(np.int64) for end in (program.bounds[0].low, program.bounds[0].high))
    clipped = write.clipped(codes, low, high)
    return clipped, write("Equal", clipped, codes)


def _is_one_quantiser(inputs: InputFormat) -> bool:
    first = inputs.fields[0]
    plain = inputs.ties_to_even and not (inputs.layout or first.offset) and 1 + first.signed <= first.width < 24
    return plain and all(field == first for field in inputs.fields)


def onnx_model(
    program: Program,
    inputs: InputFormat | None,
    thresholds: Sequence[int],
    name: str,
    qonnx: bool = False,
    in_mev: bool = False,
) -> onnx.ModelProto:
    """Without `inputs`, it reads codes. An event that qtrigger would refuse scores NaN and fires nothing."""
    write, features = GraphWriter(), program.bounds[0].size
    # qonnx needs every length, so its batch is one event.
    batch, tensors = 1 if qonnx else "events", QuantisedTensors(write, program, 1)
    port, possible = "events" if inputs else "codes", None
    if inputs is None:
        kind = TensorProto.INT64
        tensors.known_codes[0], possible = _accepted(write, port, program)
    elif qonnx and _is_one_quantiser(inputs):
        kind, first = TensorProto.FLOAT, inputs.fields[0]
        kept = FixedFormat(first.width, 0, first.signed)
        tensors.known_values[0] = quant(write, write("Div", port, np.float32(first.step)), (1, features), kept)
        # Beside the network, whose own nodes stay those that QONNX's tools know.
        write.layer = "outputs"
        possible = write("Less", write("Abs", port), np.float32(np.inf))
    else:
        kind = TensorProto.FLOAT if qonnx else TensorProto.DOUBLE
        tensors.known_codes[0], possible = _digitised(
            write, write.cast(port, np.float64) if qonnx else port, inputs, in_mev
        )

    for index, operation in enumerate(program.operations[1:], 1):
        write.layer = operation.layer
        if qonnx:
            tensors.add(index, operation)
        else:
            sources = [tensors.codes(source) for source in operation.sources]
            tensors.known_codes[index] = integer_result(write, operation, sources, program.sources(operation))

    write.layer, last = "outputs", len(program.operations) - 1
    codes = tensors.codes(last)
    fire = write("GreaterOrEqual", write.picked(codes, np.array([program.compared])), np.array(thresholds, np.int64))
    narrow = qonnx and fits_float32(program.bounds[last])
    score = (
        tensors.values(last)
        if narrow
        else write("Mul", write.cast(codes, np.float64), program.score_values(np.ones(1)))
    )
    if possible:
        whole = write("Greater", write("ReduceMin", write.cast(possible, np.float32), axes=[1]), np.float32(0))
        score = write("Where", whole, score, np.array(np.nan, np.float32 if narrow else np.float64))
        fire = write("And", fire, whole)
    row = [batch] if program.outputs == 1 and not qonnx else [batch, program.outputs]
    outputs = []
    for output, value, output_kind, shape in (
        ("score", score, TensorProto.FLOAT if narrow else TensorProto.DOUBLE, row),
        ("score_code", codes, TensorProto.INT64, row),
        ("fire", fire, TensorProto.BOOL, [batch, len(thresholds)]),
    ):
        write(*(("Identity", value) if len(shape) > 1 else ("Squeeze", value, [1])), output=output)
        outputs.append(helper.make_tensor_value_info(output, output_kind, shape))

    ports = [helper.make_tensor_value_info(port, kind, [batch, features])]
    model = helper.make_model(
        helper.make_graph(write.nodes, name, ports, outputs, write.constants, value_info=write.shapes),
        opset_imports=[helper.make_opsetid("", _OPSET), *[helper.make_opsetid(DOMAIN, 1)] * qonnx],
        ir_version=_IR_VERSION,
        producer_name=PRODUCER,
    )
    helper.set_model_props(model, {"program_hash": program.hash, "score_fraction": str(program.score_format.fraction)})
    if not qonnx:
        return model
    model.graph.value_info.extend(helper.make_tensor_value_info(c.name, c.data_type, c.dims) for c in write.constants)
    return onnx.shape_inference.infer_shapes(model)
