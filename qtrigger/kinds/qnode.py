"""A user's trained PennyLane QNode."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.fixed_point import FixedFormat
from qtrigger.events.codes import MAX_FIELD_WIDTH, InputFormat, fitted_format
from qtrigger.kinds.circuit import CircuitHead
from qtrigger.kinds.detector import Detector, FeatureExtractor, ImportedModel, Importer
from qtrigger.models.encodings import Encoding
from qtrigger.models.importing.ports import Ports
from qtrigger.quantum.circuit import Circuit
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.lowering.circuits import require_form
from qtrigger.toolchain.lowering.settings import CircuitSurrogate, Sines, SurrogateForm
from qtrigger.toolchain.lowering.word_lengths import MeasuredError
from qtrigger.toolchain.target import Target

if TYPE_CHECKING:
    from qtrigger.quantum.qnodes import UserCircuit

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
        self,
        model: Any,
        values: np.ndarray | None,
        target: Target,
        error: float | None = None,
        output: int = 0,
        ports: Ports | None = None,
    ) -> ImportedModel:
        from qtrigger.quantum.qnodes import UserCircuit
        from qtrigger.quantum.reference import affordable

        if values is None:
            raise InputError("a QNode needs `data`: typical events, which give the range of each feature.")
        user, error, random = UserCircuit.of(model, self.arguments), error or DEFAULT_ERROR, np.random.default_rng(0)
        low, high = values.min(axis=0), values.max(axis=0)
        if ports:
            inputs = _linear_format(ports)
            circuit = _circuit_at(user, ports, inputs)
        else:
            widest = fitted_format(low, high, MAX_FIELD_WIDTH)
            circuit = user.circuit(widest.offsets, widest.steps * widest.high).trimmed()
        surrogate = CircuitSurrogate(error=(1 - _INPUT_SHARE / 2) * error, form=self.form, sines=self.sines)
        require_form(circuit, target, self.form)
        shuffled = random.permutation(values)
        # Events from all over the range keep a small or clustered sample from flattering the word lengths.
        chosen = np.vstack([shuffled[::2][:_SAMPLES], random.uniform(low, high, (_SAMPLES, len(low)))])
        judged = np.vstack([shuffled[1::2], random.uniform(low, high, (_MEASURED_EVENTS, len(low)))])[:_MEASURED_EVENTS]
        exact = CircuitHead("circuit", circuit, surrogate).outputs
        if ports:
            shuffled, chosen, judged = (inputs.values(np.rint(codes)) for codes in (shuffled, chosen, judged))
        else:
            inputs = _input_format(exact, chosen, low, high, _INPUT_SHARE * error)

        def at_ports(events: np.ndarray) -> np.ndarray:
            codes = inputs.digitise(events)[0]
            return ports.at_ports(codes) if ports else codes

        if ports and ports.floors:
            # Some of the random events have objects that the floors drop.
            judged = inputs.values(ports.floors(at_ports(judged)))
        if len(user.qnode.device.wires or user.tape(low).wires) <= _PENNYLANE_QUBITS:
            reference = "PennyLane", user.outputs(judged[: max(affordable(circuit) // 16, 32)])
        else:
            reference = "exact circuit", exact(judged)
        for share in (1, 0.5):
            tightened = surrogate.model_copy(update={"error": share * surrogate.error})
            detector = _detector(circuit, inputs, tightened, output, ports)
            lowered = detector.lower(ports.format if ports else inputs, target, [at_ports(chosen)])
            found = lowered.program.score_values(Emulator(lowered.program).run(at_ports(judged)))
            if (measured := MeasuredError.of(*reference, found)).largest <= error:
                form = "tensor-train" if "tensor-train" in lowered.probes else "state-vector"
                details = {"form": form, "qubits": circuit.qubits} | ({"reads": ports.description} if ports else {})
                return ImportedModel(lowered, at_ports(shuffled), error, measured, details)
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


def _linear_format(ports: Ports) -> InputFormat:
    """The model's fields with the steps and offsets of what it reads, leaving aside any jumps in their decoding."""
    if not ports.decoding:
        return ports.grid
    scales = zip(ports.grid.fields, ports.decoding.steps.tolist(), ports.decoding.offsets.tolist(), strict=True)
    return InputFormat(tuple(replace(field, step=step, offset=offset) for field, step, offset in scales))


def _circuit_at(user: "UserCircuit", ports: Ports, inputs: InputFormat) -> Circuit:
    """For all that the ports can carry. Its angles may read only features that are linear in their codes."""
    low, high = inputs.values(inputs.low), inputs.values(inputs.high)
    try:
        circuit = user.circuit((low + high) / 2, np.maximum(high - low, inputs.steps) / 2).trimmed()
    except InputError as error:
        raise InputError(f"{error} It was given {len(low)} features, one for each port.") from None
    for column in ports.decoding.columns if ports.decoding else ():
        if any(gate.angle.feature_weights(circuit.features)[column] for gate in circuit.gates):
            cause = "counts from one" if ports.model_inputs.from_one[column] else "wraps around"
            raise InputError(
                f"the circuit reads {ports.model_inputs.names[column]}, whose code {cause}, so its angles are not "
                "linear in that code. Train it on the codes, and pass codes=True."
            )
    return circuit


def _detector(
    circuit: Circuit, inputs: InputFormat, surrogate: CircuitSurrogate, output: int, ports: Ports | None
) -> Detector:
    """The features are the codes as fractions of their range, and the circuit absorbs each field's step and offset."""
    bits = np.array([field.width - field.signed for field in inputs.fields])
    encoding = Encoding(2.0**-bits, np.zeros(len(bits)), FixedFormat(int(bits.max()) + 1, int(bits.max())))
    scaled = circuit.rescaled(inputs.steps / encoding.gains, inputs.offsets)
    front = FeatureExtractor(encoding, floors=ports.floors if ports else None)
    return Detector(front, CircuitHead("circuit", scaled, surrogate), output)
