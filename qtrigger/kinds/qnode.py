"""A user's trained QNode as a detector."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.fixed_point import FixedFormat
from qtrigger.events.codes import MAX_FIELD_WIDTH, InputFormat, fitted_format
from qtrigger.kinds.circuits import CircuitHead
from qtrigger.kinds.detector import Detector, Front
from qtrigger.models.encodings import Encoding
from qtrigger.pipeline.finish import Compiled
from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.qnodes import UserCircuit
from qtrigger.quantum.reference import affordable
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.lowering.circuits import require_form
from qtrigger.toolchain.lowering.settings import CircuitSurrogate, Sines, SurrogateForm
from qtrigger.toolchain.target import Target
from qtrigger.triggers.verification import MeasuredError

DEFAULT_ERROR = 0.01
# Of the asked error, the rounding of the inputs may take this share.
_INPUT_SHARE = 0.25
_SAMPLES, _MEASURED_EVENTS, _PENNYLANE_QUBITS = 2048, 256, 18


def compile_circuit(
    model: Any,
    values: np.ndarray,
    target: Target,
    error: float | None = None,
    output: int = 0,
    arguments: Sequence[Any] | Mapping[str, Any] = (),
    form: SurrogateForm = "auto",
    sines: Sines = "table",
) -> Compiled:
    """`values` are typical events. Half of them set the word lengths, and the others measure the error."""
    user, error, random = UserCircuit.of(model, arguments), error or DEFAULT_ERROR, np.random.default_rng(0)
    low, high = values.min(axis=0), values.max(axis=0)
    widest = fitted_format(low, high, MAX_FIELD_WIDTH)
    circuit = user.circuit(widest.offsets, widest.steps * widest.high).trimmed()
    surrogate = CircuitSurrogate.checked(error=(1 - _INPUT_SHARE / 2) * error, form=form, sines=sines)
    require_form(circuit, target, form)
    shuffled = random.permutation(values)
    # Events from all over the range keep a small or clustered sample from flattering the word lengths.
    chosen = np.vstack([shuffled[::2][:_SAMPLES], random.uniform(low, high, (_SAMPLES, len(low)))])
    measured = np.vstack([shuffled[1::2], random.uniform(low, high, (_MEASURED_EVENTS, len(low)))])[:_MEASURED_EVENTS]
    exact = CircuitHead("circuit", circuit, surrogate).outputs
    inputs = _input_format(exact, chosen, low, high, _INPUT_SHARE * error)
    if len(user.qnode.device.wires or user.tape(low).wires) <= _PENNYLANE_QUBITS:
        reference = "PennyLane", user.outputs(measured[: max(affordable(circuit) // 16, 32)])
    else:
        reference = "exact circuit", exact(measured)
    for share in (1, 0.5):
        detector = _detector(circuit, inputs, surrogate.model_copy(update={"error": share * surrogate.error}), output)
        program, taps = detector.lower(inputs, target, [inputs.digitise(chosen)[0]])
        measurement = MeasuredError.of(
            *reference, program.score_values(Emulator(program).run(inputs.digitise(measured)[0]))
        )
        if measurement.largest <= error:
            break
    else:
        raise InputError(
            f"the firmware would differ from the QNode by {measurement.largest:.3g}, where {error:g} was asked for. "
            "Its gates must be the same on every call, and their angles affine in the features."
        )
    details = {"form": "tensor-train" if "tensor-train" in taps else "state-vector", "qubits": circuit.qubits}
    return Compiled(
        "circuit", inputs, detector, program, taps, inputs.digitise(shuffled)[0], error, measurement, details
    )


def _input_format(
    exact: Callable[[np.ndarray], np.ndarray], events: np.ndarray, low: np.ndarray, high: np.ndarray, error: float
) -> InputFormat:
    wanted = exact(events)
    for width in range(6, MAX_FIELD_WIDTH + 1):
        inputs = fitted_format(low, high, width)
        if np.abs(exact(inputs.values(inputs.digitise(events)[0])) - wanted).max() <= error:
            return inputs
    raise InputError(f"that error cannot be reached with inputs of {MAX_FIELD_WIDTH} bits; ask for a larger one.")


def _detector(circuit: Circuit, inputs: InputFormat, surrogate: CircuitSurrogate, output: int) -> Detector:
    """The features are the codes as fractions of their range, and the circuit takes in each field's step and offset."""
    width, size = inputs.fields[0].width, len(inputs.fields)
    encoding = Encoding(np.full(size, 2.0 ** (1 - width)), np.zeros(size), FixedFormat(width, width - 1))
    scaled = circuit.rescaled(inputs.steps / encoding.gains, inputs.offsets)
    return Detector(Front(encoding), CircuitHead("circuit", scaled, surrogate), output)
