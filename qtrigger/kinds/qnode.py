"""A user's trained PennyLane QNode."""

import sys
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.fixed_point import FixedFormat
from qtrigger.events.codes import MAX_FIELD_WIDTH, InputFormat, fitted_format
from qtrigger.kinds.circuit import CircuitHead
from qtrigger.kinds.detector import Detector, FeatureExtractor, ImportedModel, Importer
from qtrigger.models.encodings import Encoding
from qtrigger.quantum.circuit import Circuit
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.lowering.circuits import require_form
from qtrigger.toolchain.lowering.settings import CircuitSurrogate, Sines, SurrogateForm
from qtrigger.toolchain.lowering.word_lengths import MeasuredError
from qtrigger.toolchain.target import Target

DEFAULT_ERROR = 0.01
# Of the asked error, the rounding of the inputs may take this share.
_INPUT_SHARE = 0.25
_SAMPLES, _MEASURED_EVENTS, _PENNYLANE_QUBITS = 2048, 256, 18


class QNodeImporter(Importer):
    """`arguments` are the QNode's trained values, by name or in order after the features."""

    kind: Literal["circuit"] = "circuit"
    arguments: Any = ()
    form: SurrogateForm = "auto"
    sines: Sines = "table"

    @staticmethod
    def accepts(model: Any) -> bool:
        # Whoever has a QNode has imported PennyLane, which takes seconds.
        if "pennylane" not in sys.modules:
            return False
        from qtrigger.quantum.qnodes import is_qnode

        return is_qnode(model)

    def lower(
        self, model: Any, values: np.ndarray | None, target: Target, error: float | None = None, output: int = 0
    ) -> ImportedModel:
        from qtrigger.quantum.qnodes import UserCircuit
        from qtrigger.quantum.reference import affordable

        if values is None:
            raise InputError("a QNode needs `data`: typical events, which give the range of each feature.")
        user, error, random = UserCircuit.of(model, self.arguments), error or DEFAULT_ERROR, np.random.default_rng(0)
        low, high = values.min(axis=0), values.max(axis=0)
        widest = fitted_format(low, high, MAX_FIELD_WIDTH)
        circuit = user.circuit(widest.offsets, widest.steps * widest.high).trimmed()
        surrogate = CircuitSurrogate(error=(1 - _INPUT_SHARE / 2) * error, form=self.form, sines=self.sines)
        require_form(circuit, target, self.form)
        shuffled = random.permutation(values)
        # Events from all over the range keep a small or clustered sample from flattering the word lengths.
        chosen = np.vstack([shuffled[::2][:_SAMPLES], random.uniform(low, high, (_SAMPLES, len(low)))])
        judged = np.vstack([shuffled[1::2], random.uniform(low, high, (_MEASURED_EVENTS, len(low)))])[:_MEASURED_EVENTS]
        exact = CircuitHead("circuit", circuit, surrogate).outputs
        inputs = _input_format(exact, chosen, low, high, _INPUT_SHARE * error)
        if len(user.qnode.device.wires or user.tape(low).wires) <= _PENNYLANE_QUBITS:
            reference = "PennyLane", user.outputs(judged[: max(affordable(circuit) // 16, 32)])
        else:
            reference = "exact circuit", exact(judged)
        for share in (1, 0.5):
            tightened = surrogate.model_copy(update={"error": share * surrogate.error})
            lowered = _detector(circuit, inputs, tightened, output).lower(inputs, target, [inputs.digitise(chosen)[0]])
            found = lowered.program.score_values(Emulator(lowered.program).run(inputs.digitise(judged)[0]))
            if (measured := MeasuredError.of(*reference, found)).largest <= error:
                form = "tensor-train" if "tensor-train" in lowered.probes else "state-vector"
                details = {"form": form, "qubits": circuit.qubits}
                return ImportedModel(lowered, inputs.digitise(shuffled)[0], error, measured, details)
        raise InputError(
            f"the firmware would differ from the QNode by {measured.largest:.3g}, where {error:g} was asked for. "
            "Its gates must be the same on every call, and their angles affine in the features."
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
    """The features are the codes as fractions of their range, and the circuit absorbs each field's step and offset."""
    width, size = inputs.fields[0].width, len(inputs.fields)
    encoding = Encoding(np.full(size, 2.0 ** (1 - width)), np.zeros(size), FixedFormat(width, width - 1))
    scaled = circuit.rescaled(inputs.steps / encoding.gains, inputs.offsets)
    return Detector(FeatureExtractor(encoding), CircuitHead("circuit", scaled, surrogate), output)
