"""Runs ONNX nodes in onnxruntime one by one, as they are written, and QONNX's quantisers by their definitions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from qtrigger.core.errors import InputError

QUANTISERS = ("Quant", "IntQuant", "BipolarQuant", "Trunc")

_ROUNDINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "ROUND": np.rint,
    "HALF_EVEN": np.rint,
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "DOWN": np.trunc,
    "UP": lambda x: np.sign(x) * np.ceil(np.abs(x)),
    "HALF_UP": lambda x: np.sign(x) * np.floor(np.abs(x) + 0.5),
    "HALF_DOWN": lambda x: np.sign(x) * np.ceil(np.abs(x) - 0.5),
}


def attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


@dataclass(frozen=True)
class Quantisation:
    """`(to_integers(x / scale + zero) - result_zero) * result_scale`, which is level past `limit` integers.

    A Trunc first rounds that argument to a whole number and divides it by a `unit`, which may differ by channel.
    """

    scale: Any
    zero: Any
    to_integers: Callable[[np.ndarray], np.ndarray]
    result_zero: Any
    result_scale: Any
    limit: float
    unit: np.ndarray | None = None

    def __call__(self, values: np.ndarray) -> np.ndarray:
        scaled = values / self.scale + self.zero
        integers = self.to_integers(scaled if self.unit is None else np.rint(scaled) / self.unit)
        return ((integers - self.result_zero) * self.result_scale).astype(np.float32)


def _sign(values: np.ndarray) -> np.ndarray:
    return np.where(values >= 0, np.float32(1), np.float32(-1))


def quantisation(node: onnx.NodeProto, settings: Sequence[Any]) -> Quantisation:
    """Of a QONNX node, whose inputs after the first are `settings`."""
    if not all(isinstance(setting, np.ndarray) for setting in settings):
        raise InputError("its scale, zero point and width must be constant")
    if node.op_type == "BipolarQuant":
        return Quantisation(1, 0, _sign, 0, settings[0], 1)
    given = attributes(node)
    scale, zero = settings[:2]
    rounding = _ROUNDINGS[
        given.get("rounding_mode", b"FLOOR" if node.op_type == "Trunc" else b"ROUND").decode().upper()
    ]
    if np.unique(settings[-1]).size > 1:
        raise InputError("it has a width for each element; give it one for all")
    bits, signed, narrow = int(settings[-1].flat[0]), given.get("signed", 1), given.get("narrow", 0)
    if not 1 <= bits <= 32 or bits != settings[-1].flat[0]:
        raise InputError(f"its width is {settings[-1].flat[0]:g}, and must be a whole number from 1 to 32")
    ends = (narrow - 2.0 ** (bits - 1), 2.0 ** (bits - 1) - 1) if signed else (0.0, 2.0**bits - 1 - narrow)
    if node.op_type != "Trunc":
        to_integers = _sign if bits == 1 and signed else lambda x: rounding(np.clip(x, *ends))
        return Quantisation(scale, zero, to_integers, zero, scale, 2.0 ** (bits + 1))
    if len(settings) == 4:
        raise InputError("the first version of Trunc has no range; export with a later Brevitas")
    unit = np.asarray(2 ** np.round(np.log2(settings[3] / scale)), np.float32)
    return Quantisation(
        scale, zero, lambda x: rounding(np.clip(x, *ends)), zero / unit, settings[3], 2.0 ** (bits + 1), unit
    )


@dataclass(frozen=True)
class Runtime:
    """`batch` is the length of the model's batch axis, if that is fixed."""

    opset: int
    batch: int | None

    def function(self, node: onnx.NodeProto) -> Callable[..., list[np.ndarray]]:
        """The node's results for the arrays that it is given, with None for an input that is left out."""
        if node.op_type in QUANTISERS:
            return lambda values, *settings: [quantisation(node, settings)(values)]
        sessions: list[onnxruntime.InferenceSession] = []

        def run(*arrays: np.ndarray | None) -> list[np.ndarray]:
            given = {f"in{at}": np.asarray(array, order="C") for at, array in enumerate(arrays) if array is not None}
            if not sessions:
                sessions.append(
                    self._session(node, [f"in{at}" if f"in{at}" in given else "" for at in range(len(arrays))], given)
                )
            return sessions[0].run(None, given)

        return run

    def _session(self, node: onnx.NodeProto, names: list[str], given: dict[str, np.ndarray]) -> Any:
        outputs = [f"out{at}" for at in range(len(node.output))]
        alone = helper.make_node(node.op_type, names, outputs)
        alone.attribute.extend(node.attribute)
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), None)
            for name, array in given.items()
        ]
        graph = helper.make_graph([alone], "node", inputs, [helper.make_empty_tensor_value_info(o) for o in outputs])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=9)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

    def session(
        self, nodes: Sequence[onnx.NodeProto], inputs: list[str], constants: Mapping[str, Any], outputs: list[str]
    ) -> Callable[..., list[np.ndarray]]:
        """A whole graph. What does not depend on the inputs is worked out once."""
        fixed: dict[str, Any] = {"": None, **constants}
        steps = []

        def step(node: onnx.NodeProto, function: Callable[..., list[np.ndarray]], known: dict[str, Any]) -> None:
            results = function(*(known[name] for name in node.input))
            known.update((name, result) for name, result in zip(node.output, results, strict=True) if name)

        for node in nodes:
            if all(name in fixed for name in node.input):
                step(node, self.function(node), fixed)
            else:
                steps.append(partial(step, node, self.function(node)))

        def run(*arrays: np.ndarray) -> list[np.ndarray]:
            known = fixed | dict(zip(inputs, arrays, strict=True))
            for each in steps:
                each(known)
            return [known[name] for name in outputs]

        return run
