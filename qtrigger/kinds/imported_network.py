"""A user's trained Keras, QKeras, ONNX or QONNX network as a detector."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.fixed_point import FixedFormat
from qtrigger.core.progress import log
from qtrigger.kinds.detector import Detector, Front
from qtrigger.kinds.graph import GraphHead
from qtrigger.models.encodings import Encoding
from qtrigger.models.importing.inputs import as_objects, read_scaling
from qtrigger.models.importing.network import Score, feature_count, import_network
from qtrigger.models.importing.source import read_source
from qtrigger.pipeline.finish import Compiled
from qtrigger.toolchain.lowering.graph_precision import Fidelity, fit_design
from qtrigger.toolchain.target import Target
from qtrigger.triggers.verification import MeasuredError


@contextmanager
def _about(model: Any) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        name = f"{model if isinstance(model, str | Path) else 'the model'}: "
        raise InputError(f"{name}{str(error).removeprefix(name).rstrip('.')}.") from None


def compile_network(
    model: Any,
    values: np.ndarray | None,
    target: Target,
    error: float | None = None,
    output: int = 0,
    score: Score = "output",
    weights: str | Path | None = None,
    layer: str | None = None,
    scaling: str | Path | None = None,
    log_pt: bool = False,
) -> Compiled:
    """`values` are typical events. Half of them set the word lengths, and the others measure the error."""
    if score not in get_args(Score):
        raise InputError(f"there is no score {score!r}; the scores are {', '.join(get_args(Score))}.")
    with _about(model):
        source = read_source(model, Path(weights) if weights else None, layer)
        features = feature_count(source)
        if values is not None and values.shape[1] != features:
            raise InputError(f"it reads {features} values an event, but the data have {values.shape[1]}")
    before = read_scaling(Path(scaling) if scaling else None, log_pt, features)
    with _about(model):
        network = import_network(source, score, before)
        log.info("lowering the network, and comparing it with %s", source.framework)
        design, fidelity = fit_design(network, values, error, output)
    inputs = as_objects(design.inputs, values)
    codes = Encoding(np.ones(features), np.zeros(features), FixedFormat.holding(inputs.low.min(), inputs.high.max()))
    detector = Detector(Front(codes), GraphHead("graph", network.graph, inputs.steps, design.precision), output)
    program, taps = detector.lower(inputs, target, [])
    widths = sorted({field.width for field in inputs.fields})
    details = {
        "framework": source.framework,
        "score": score,
        "multiplications": network.graph.weight_count,
        "input_bits": widths[0] if len(widths) == 1 else f"{widths[0]} to {widths[-1]}",
        "data": "synthetic" if fidelity.synthetic else "given",
        "exact": fidelity.exact,
        "agreement": _agreement(fidelity, source.framework),
    }
    measured = MeasuredError.of(source.framework, fidelity.expected, fidelity.found)
    if design.rounded and error is None:
        details["default_error"] = (
            f"{fidelity.allowed_error:.3g} allowed and {fidelity.error:.3g} measured; "
            "far from the median score, both are in proportion to the distance"
        )
    typical = design.inputs.digitise(fidelity.values)[0]
    return Compiled("network", inputs, detector, program, taps, typical, error, measured, details)


def _agreement(fidelity: Fidelity, framework: str) -> str:
    if fidelity.rounded:
        return f"rounded where the model is not quantised: {', '.join(fidelity.rounded)}"
    events = f"{fidelity.exact_events:,} {'digitised ' * fidelity.input_rounded}events"
    if not fidelity.differing_events:
        return f"every bit equals {framework}'s on {events}"
    return (
        f"{fidelity.differing_events:,} of {events} differ, because {framework} rounds the float32 sums of "
        f"{', '.join(fidelity.inexact)} and the trigger does not"
    )
