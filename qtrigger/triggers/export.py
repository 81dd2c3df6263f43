"""Writes a trigger as an ONNX or QONNX file."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError

from qtrigger.core.errors import InputError, InternalError
from qtrigger.core.outputs import staged_file
from qtrigger.core.progress import log
from qtrigger.events.checks import cleaned
from qtrigger.events.codes import mev_scales
from qtrigger.models.importing.inputs import spanning_values
from qtrigger.models.importing.onnx_files import runnable
from qtrigger.toolchain.onnx.model import PRODUCER, onnx_model
from qtrigger.triggers.trigger import Trigger

FORMATS = ("onnx", "qonnx")
_CHECKED_EVENTS = 500


@dataclass(frozen=True)
class Exported:
    """`checked_events` went through the file's graph and gave the emulator's bits. `unit` is that of any pT."""

    file: str
    format: str
    input: str
    outputs: list[str]
    nodes: int
    checked_events: int
    unit: str | None


def _is_ours(path: Path) -> bool:
    try:
        return onnx.load_model_from_string(path.read_bytes()).producer_name == PRODUCER
    except DecodeError:
        return False


def export(
    trigger: str | Path | Trigger, out: str | Path, format: str = "onnx", codes: bool = False, unit: str | None = None
) -> Exported:
    """The model reads measured values, or with `codes` the ports' integers. Its fire bits use today's thresholds.

    Objects' pT is in `unit`, by default GeV, or MeV for a model that reads MeV itself.
    """
    if (format := format.lower()) not in FORMATS:
        raise InputError(f"there is no format {format!r}; the formats are {' and '.join(FORMATS)}.")
    trigger = Trigger.open(trigger)
    inputs = None if codes else trigger.inputs
    unit = _unit(trigger, codes, unit)
    divides = unit == "MeV" and not trigger.inputs.in_mev
    with staged_file(Path(out), _is_ours) as staged:
        model = onnx_model(
            trigger.program, inputs, trigger.thresholds, trigger.firmware.top, format == "qonnx", divides
        )
        model.metadata_props.add(key="input_names", value=json.dumps(trigger.inputs.columns or trigger.inputs.names))
        if unit:
            model.metadata_props.add(key="unit", value=unit)
        _check(trigger, model, format, codes, "MeV" if divides else "GeV")
        staged.write_bytes(model.SerializeToString())
    graph = model.graph
    outputs = [output.name for output in graph.output]
    return Exported(str(out), format, graph.input[0].name, outputs, len(graph.node), _CHECKED_EVENTS, unit)


def _unit(trigger: Trigger, codes: bool, given: str | None) -> str | None:
    if codes or not trigger.inputs.layout:
        if given:
            raise InputError("--unit is for a graph that reads objects' pT; this one reads codes or plain features.")
        return None
    how = trigger.reading(given)
    if trigger.inputs.in_mev:
        if how.unit == "GeV":
            raise InputError(f"{trigger.folder}: its model reads pT in MeV, and so does its graph. Leave out --unit.")
        return "MeV"
    if not given and "MeV" in (trigger.recipe_setting("data", "unit"), how.branches and how.branches.unit):
        log.warning("warning: %s was built from files in MeV. A graph for those needs --unit MeV.", trigger.name)
    return how.unit or "GeV"


def _check(trigger: Trigger, model: onnx.ModelProto, format: str, reads_codes: bool, unit: str | None) -> None:
    """The events are as a file may hold them: in any order, with ties, and past the ends of their fields."""
    inputs = trigger.inputs
    values = spanning_values(inputs, _CHECKED_EVENTS)
    values = np.where(values < inputs.least_values, -values, values)
    values[::5] *= 3
    if unit == "MeV":
        values = (values * mev_scales(len(inputs.fields), inputs.pt_columns)).astype(np.float32)
    ordered = cleaned(values, inputs.layout, unit, "the checked events", first=1)[0] if inputs.layout else values
    codes, port = inputs.digitise(ordered)[0], model.graph.input[0]
    given = (codes if reads_codes else values).astype(
        onnx.helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type)
    )
    outputs = [output.name for output in model.graph.output]
    if format == "onnx":
        found = onnxruntime.InferenceSession(model.SerializeToString()).run(outputs, {port.name: given})
    else:
        found = runnable(model, outputs)(given)
    program, integers = trigger.program, trigger.emulator.run(codes)
    expected = program.score_values(integers), integers, integers[:, [program.compared]] >= trigger.thresholds
    if not all(np.array_equal(np.reshape(a, (len(codes), -1)), b) for a, b in zip(found, expected, strict=True)):
        raise InternalError(f"onnxruntime {onnxruntime.__version__} differs from the emulator. Nothing was written.")
