"""An exported graph against `score`, on events as a user's file holds them."""

import json
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx

import qtrigger
from qtrigger.core.errors import InputError, InternalError
from qtrigger.events.codes import Field, InputFormat
from qtrigger.events.input_formats import ObjectInputs, shipped_format
from qtrigger.events.layout import ADC2021
from qtrigger.models.importing.onnx_files import runnable
from qtrigger.toolchain.onnx import model as onnx_writer
from support import momentum_trigger

TRACKS = {"hits": {"width": 4}, "pt": {"width": 10, "step": 0.25}, "phi": {"width": 8, "bins": 256, "signed": True}}
LAYOUTS = {
    **{name: shipped_format(name) for name in ("default", "cms-run3", "cms-ugt")},
    "cms-ugt by pT": ObjectInputs.model_validate({"format": "cms-ugt", "order": "pt"}).as_format(),
    "own": ObjectInputs.model_validate(
        {"collections": {"track": {"slots": 40, "fields": TRACKS}}, "scalars": {"vertices": {"width": 8}}}
    ).as_format(),
    "a quantised network's": InputFormat((Field(12, 0.25, True),) * 57, ADC2021, ties_to_even=True, wraps_phi=False),
}


def untidy_events(inputs, count=300):
    """Unsorted, with gaps, equal pTs, pTs that differ within one code, rounding ties and saturated values."""
    random, shape = np.random.default_rng(0), (count, len(inputs.fields))
    values = random.integers(2 * inputs.low - 4, 2 * inputs.high + 4, shape) / 2 * inputs.steps
    momenta = random.choice([0, 0, 0.1, 20, 20, 20.01, 20.125, 20.25, 75.3, 9e3, 1e4], shape)
    values[:, inputs.pt_columns] = momenta[:, inputs.pt_columns]
    for slots in inputs.layout.objects:
        objects = values[:, inputs.layout.places[slots.name]]
        values[:, inputs.layout.places[slots.name]] = objects * (objects[..., [slots.fields.index("pt")]] > 0)
    return values


def order_sensitive_trigger(folder, inputs):
    """Its score sums half of the ports, so objects that change places change it."""
    columns = np.flatnonzero(np.random.default_rng(1).random(len(inputs.fields)) < 0.5).tolist()
    return momentum_trigger(folder, inputs, columns)


@pytest.mark.parametrize("inputs", LAYOUTS.values(), ids=LAYOUTS)
def test_both_formats_score_a_files_events_as_the_emulator_does(inputs, tmp_path):
    trigger, events = order_sensitive_trigger(tmp_path / "trigger", inputs), untidy_events(inputs)
    qtrigger.export(trigger, tmp_path / "plain.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "plain.onnx")
    np.testing.assert_array_equal(session.run(["score"], {"events": events})[0], qtrigger.score(trigger, events))
    assert json.loads(session.get_modelmeta().custom_metadata_map["input_names"]) == list(inputs.names)

    qtrigger.export(trigger, tmp_path / "quantised.onnx", "qonnx")
    model, events = onnx.load(tmp_path / "quantised.onnx"), events.astype(np.float32)
    expected = qtrigger.score(trigger, events)
    np.testing.assert_array_equal(runnable(model, ["score"])(events)[0][:, 0], expected)
    assert execute_onnx(ModelWrapper(model), {"events": events[:1]})["score"] == expected[0]


def test_a_graph_reads_gev_or_if_asked_mev(tmp_path):
    inputs, out = LAYOUTS["default"], tmp_path / "trigger.onnx"
    trigger, in_gev = order_sensitive_trigger(tmp_path / "trigger", inputs), untidy_events(inputs)
    trigger, in_mev = replace(trigger, record=replace(trigger.record, recipe={"data": {"unit": "MeV"}})), in_gev.copy()
    in_mev[:, inputs.pt_columns] *= 1000
    for asked, unit, events in (("MeV", "MeV", in_mev), (None, "GeV", in_gev)):
        assert qtrigger.export(trigger, out, unit=asked).unit == unit
        found = onnxruntime.InferenceSession(out).run(["score"], {"events": events})[0]
        np.testing.assert_array_equal(found, qtrigger.score(trigger, events, unit=unit))
    with pytest.raises(InputError, match="reads codes"):
        qtrigger.export(trigger, out, codes=True, unit="MeV")


def test_a_graph_that_does_not_sort_is_not_written(tmp_path, monkeypatch):
    trigger = order_sensitive_trigger(tmp_path / "trigger", LAYOUTS["default"])
    monkeypatch.setattr(onnx_writer, "_in_order", lambda write, events, layout: events)
    with pytest.raises(InternalError, match="differs from the emulator"):
        qtrigger.export(trigger, tmp_path / "trigger.onnx")
    assert not (tmp_path / "trigger.onnx").exists()
