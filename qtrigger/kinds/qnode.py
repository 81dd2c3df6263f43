"""A user's trained PennyLane QNode."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.fixed_point import FixedFormat
from qtrigger.core.progress import log
from qtrigger.events.codes import MAX_FIELD_WIDTH, InputFormat, fitted_format
from qtrigger.kinds.circuit import CircuitHead
from qtrigger.kinds.detector import Detector, FeatureExtractor, ImportedModel, Importer
from qtrigger.models.encodings import Encoding
from qtrigger.models.importing.inputs import DETECTOR_PT, may_be_pt
from qtrigger.models.importing.ports import Ports
from qtrigger.quantum.circuit import Circuit
from qtrigger.toolchain.lowering.circuits import require_form
from qtrigger.toolchain.lowering.probe import outputs_of
from qtrigger.toolchain.lowering.settings import CircuitSurrogate, Sines, SurrogateForm
from qtrigger.toolchain.lowering.whole_range import InputRange, Outputs, event_errors
from qtrigger.toolchain.lowering.word_lengths import MeasuredError
from qtrigger.toolchain.target import Target

if TYPE_CHECKING:
    from qtrigger.quantum.qnodes import UserCircuit

DEFAULT_ERROR = 0.01
# Of the asked error, the rounding of the inputs may take this share, and the circuit takes the rest.
_INPUT_SHARE = 0.25
_LEAST_WIDTH = 6
_PT_REACHES = (DETECTOR_PT, DETECTOR_PT / 4, DETECTOR_PT / 32, 0.0)
_SAMPLES, _MEASURED_EVENTS, _FAR_EVENTS, _PENNYLANE_QUBITS = 2048, 256, 16, 18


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
            circuit = _circuit_at(user, ports, inputs, (inputs.values(low), inputs.values(high)))
        else:
            widest = _ports_for(low, high, MAX_FIELD_WIDTH)
            circuit = user.circuit(widest.offsets, widest.steps * widest.high, (low, high)).trimmed()
        surrogate = CircuitSurrogate(error=(1 - _INPUT_SHARE) * error, form=self.form, sines=self.sines)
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

        def as_read(events: np.ndarray) -> np.ndarray:
            """With ports, the circuit is given what their codes stand for, less any objects below the floors."""
            if not ports:
                return events
            return inputs.values(ports.floors(at_ports(events)) if ports.floors else at_ports(events))

        judged = as_read(judged)
        everywhere = _unsaturated(inputs, judged)
        judged_far = as_read(everywhere.events(_FAR_EVENTS, seed=2))
        if len(user.qnode.device.wires or user.tape(low).wires) <= _PENNYLANE_QUBITS:
            name, judged = "PennyLane", judged[: max(affordable(circuit) // 16, 32)]
            near, far = user.outputs(judged), user.outputs(judged_far)
        else:
            name, near, far = "exact circuit", exact(judged), exact(judged_far)
        detector = _detector(circuit, inputs, surrogate, output, ports)
        lowered = detector.lower(ports.format if ports else inputs, target, [at_ports(chosen)])
        outputs = outputs_of(lowered.program)

        def found(events: np.ndarray) -> np.ndarray:
            return outputs(at_ports(events))

        measured = MeasuredError.of(name, near, found(judged))
        measured = measured.with_range(everywhere, lambda events: exact(as_read(events)), found)
        largest = max(measured.largest, measured.range_largest or 0, event_errors(far, found(judged_far)).max())
        if largest <= error:
            form = "tensor-train" if "tensor-train" in lowered.probes else "state-vector"
            details = {"form": form, "qubits": circuit.qubits} | ({"reads": ports.description} if ports else {})
            return ImportedModel(lowered, at_ports(shuffled), error, measured, details)
        raise InputError(
            f"the firmware would differ from the QNode by {largest:.3g}, where {error:g} was asked for. "
            "Its gates must be the same on every call, and their angles affine in the features."
        )


def _ports_for(low: np.ndarray, high: np.ndarray, width: int, reach: float = DETECTOR_PT) -> InputFormat:
    """A fitted format is four times as wide as its data, so with these what may be a pT has that `reach`."""
    return fitted_format(low, np.where(may_be_pt(low, high), np.maximum(high, low + reach / 2), high), width)


def _unsaturated(inputs: InputFormat, typical: np.ndarray) -> InputRange:
    low, high = inputs.values(inputs.low), inputs.values(inputs.high)
    return InputRange(low, high, typical.clip(low, high))


def _input_format(exact: Outputs, events: np.ndarray, low: np.ndarray, high: np.ndarray, error: float) -> InputFormat:
    """An angle that turns quickly cannot be held as far as a detector's pT goes, and then reaches as far as it can."""

    def holds(inputs: InputFormat, starts: np.ndarray) -> bool:
        def errors(values: np.ndarray) -> np.ndarray:
            return event_errors(exact(values), exact(inputs.values(inputs.digitise(values)[0])))

        # The typical events alone rule out most widths, and sooner.
        return errors(events).max() <= error and _unsaturated(inputs, starts).largest(errors) <= error

    for reach in _PT_REACHES if may_be_pt(low, high).any() else _PT_REACHES[:1]:
        starts = _unsaturated(_ports_for(low, high, _LEAST_WIDTH, reach), events).with_peaks(exact).typical
        for width in range(_LEAST_WIDTH, MAX_FIELD_WIDTH + 1):
            if holds(inputs := _ports_for(low, high, width, reach), starts):
                if reach < DETECTOR_PT:
                    top = inputs.values(inputs.high)[may_be_pt(low, high)].min()
                    log.warning(
                        f"warning: at that error, {width} bits take a feature only to {top:.4g}, where it saturates."
                    )
                return inputs
    raise InputError(f"that error cannot be reached with inputs of {MAX_FIELD_WIDTH} bits; ask for a larger one.")


def _linear_format(ports: Ports) -> InputFormat:
    """The model's fields with the steps and offsets of what it reads, leaving aside any jumps in their decoding."""
    if not ports.decoding:
        return ports.grid
    scales = zip(ports.grid.fields, ports.decoding.steps.tolist(), ports.decoding.offsets.tolist(), strict=True)
    return InputFormat(tuple(replace(field, step=step, offset=offset) for field, step, offset in scales))


def _circuit_at(
    user: "UserCircuit", ports: Ports, inputs: InputFormat, usual: tuple[np.ndarray, np.ndarray]
) -> Circuit:
    """For all that the ports can carry. Its angles may read only features that are linear in their codes."""
    low, high = inputs.values(inputs.low), inputs.values(inputs.high)
    try:
        circuit = user.circuit((low + high) / 2, np.maximum(high - low, inputs.steps) / 2, usual).trimmed()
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
