"""Reads a user's QNode as a Circuit, by building its gates for several inputs and seeing how their angles move."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pennylane as qml

from qtrigger.core.errors import InputError
from qtrigger.quantum.circuit import AXES, Angle, Circuit, Gate, Term

MAX_QUBITS, MAX_GATES, MAX_OUTPUTS = 64, 20_000, 256
_MAX_GATE_NUMBERS = 4096
_CHECKS = 12
_SWEPT_GATES, _SWEEP_STEPS = 8192, (8, 256)
_BASIC = (*AXES, "CNOT")
_NO_EFFECT = ("Identity", "GlobalPhase", "Barrier", "Snapshot", "WireCut")


@dataclass(frozen=True)
class UserCircuit:
    """A QNode with its trained values filled in, as a function of one event's features."""

    qnode: Any
    call: Callable[[Callable[..., Any], np.ndarray], Any]

    @staticmethod
    def of(model: Any, arguments: Sequence[Any] | Mapping[str, Any] = ()) -> "UserCircuit":
        """`arguments` follow the features, or go by name; a `functools.partial` may hold them too."""
        if isinstance(arguments, Mapping):
            model, arguments = partial(model, **arguments), ()
        filled, after = partial(model), arguments if isinstance(arguments, list | tuple) else (arguments,)
        qnode: Any = filled.func
        before, named, signature = filled.args, filled.keywords, inspect.signature(qnode.func)
        # The features go to the first argument that has no value yet.
        free = [each for each in list(signature.parameters.values())[len(before) :] if each.name not in named]

        def call(function: Callable[..., Any], features: np.ndarray) -> Any:
            if free and not after and free[0].kind == inspect.Parameter.POSITIONAL_OR_KEYWORD:
                return function(*before, **named, **{free[0].name: features})
            return function(*before, features, *after, **named)

        try:
            call(signature.bind, np.zeros(0))
        except TypeError as error:
            raise InputError(
                f"{qnode.func.__name__}{signature} cannot be called with features alone: {error}. "
                "Give its trained values, as in arguments={'weights': weights}."
            ) from None
        return UserCircuit(qnode, call)

    def tape(self, features: np.ndarray) -> Any:
        name = self.qnode.func.__name__
        try:
            with np.errstate(all="ignore"):
                tapes, _ = self.call(qml.workflow.construct_batch(self.qnode, level="user"), features)
        except (ValueError, IndexError, TypeError) as error:
            raise InputError(f"{name} cannot be built for {len(features)} features: {error}") from error
        if len(tapes) != 1 or tapes[0].batch_size:
            raise InputError(f"{name} runs several circuits for one event; it must run one.")
        return tapes[0].copy(shots=None)

    def outputs(self, events: np.ndarray) -> np.ndarray:
        """PennyLane's exact results, indexed (event, output). They never run on the QNode's own device."""
        device = qml.device("default.qubit", wires=self.qnode.device.wires)
        results = qml.execute([self.tape(event) for event in events], device)
        rows = (each if isinstance(each, tuple | list) else [each] for each in results)
        return np.array([np.hstack([_plain(part) for part in row]) for row in rows])

    def circuit(self, middle: np.ndarray, half_range: np.ndarray, usual: tuple[np.ndarray, np.ndarray]) -> Circuit:
        """Its angles must be affine within `half_range` of the `middle`. The `usual` range is probed more closely."""
        random = np.random.default_rng(0)
        checks = random.uniform(-1, 1, (_CHECKS, len(middle)))
        checks[:4] = np.sign([checks[0], -checks[0], checks[1] ** 2, -(checks[1] ** 2)])
        probes = middle + half_range * np.vstack([np.zeros(len(middle)), np.eye(len(middle)) / 2, checks])
        first = self.tape(probes[0])
        # Each feature steps evenly through both ranges, so that a narrow window in one of them is met.
        steps = int(np.clip(_SWEPT_GATES // (len(first.operations) + 1), *_SWEEP_STEPS))
        shares = random.permuted(np.tile((np.arange(steps)[:, None] + 0.5) / steps, len(middle)), axis=0)
        probes = np.vstack([probes, usual[0] + shares * (usual[1] - usual[0]), middle + half_range * (2 * shares - 1)])
        labels = list(self.qnode.device.wires or _standard_order(first))
        if len(first.wires) > MAX_QUBITS:
            raise InputError(f"the circuit has {len(first.wires)} qubits; the limit is {MAX_QUBITS}.")
        if unknown := set(first.wires) - set(labels):
            raise InputError(f"the circuit uses the wires {sorted(map(str, unknown))}, which its device does not have.")
        places = {label: at for at, label in enumerate(labels)}
        outputs = tuple(terms for measurement in first.measurements for terms in _outputs(measurement, places))
        if not 1 <= len(outputs) <= MAX_OUTPUTS:
            raise InputError(f"the circuit has {len(outputs):,} outputs; it may have 1 to {MAX_OUTPUTS}.")
        tapes = [first, *map(self.tape, probes[1:])]
        if not all(_same_shape(tape, first) for tape in tapes):
            raise InputError("which gates or measurements the circuit has depends on the features; only angles may.")
        gates: list[Gate] = []
        for number, operations in enumerate(zip(*(tape.operations for tape in tapes), strict=True)):
            gates += _gates(number, operations, probes, places)
            if len(gates) > MAX_GATES:
                raise InputError(
                    f"the circuit comes to more than {MAX_GATES:,} rotations and CNOTs, which is the limit."
                )
        return Circuit(len(labels), len(middle), 0, tuple(gates), outputs)


def is_qnode(model: Any) -> bool:
    return isinstance(model.func if isinstance(model, partial) else model, qml.QNode)


def _plain(value: Any) -> np.ndarray:
    return np.asarray(qml.math.toarray(qml.math.detach(value)) if qml.math.get_interface(value) != "numpy" else value)


def _standard_order(tape: Any) -> list[Any]:
    """The wire labels, in the order in which a device without wires of its own numbers them."""
    labels = dict(zip(tape.map_to_standard_wires().wires, tape.wires, strict=True))
    return [labels[number] for number in sorted(labels)]


def _same_shape(tape: Any, other: Any) -> bool:
    return len(tape.operations) == len(other.operations) and all(map(qml.equal, tape.measurements, other.measurements))


def _gates(number: int, operations: Sequence[Any], probes: np.ndarray, places: dict[Any, int]) -> list[Gate]:
    """One of the QNode's operations as rotations and CNOTs, from what it is at each of the probed inputs."""

    def numbers(operation: Any) -> np.ndarray:
        return np.concatenate([np.zeros(0), *(_plain(each).ravel() for each in operation.data)])

    first = operations[0]
    what = f"{first.name} (gate {number}, on wires {list(first.wires)})"
    if len(numbers(first)) > _MAX_GATE_NUMBERS and not first.name.endswith(("Layers", "Design")):
        raise InputError(f"{what} is too large to take apart into rotations and CNOTs.")
    fixed = all(
        each.name == first.name and each.wires == first.wires and np.array_equal(numbers(each), numbers(first))
        for each in operations
    )
    parts = [list(_basic_gates(each, what)) for each in operations[: 1 if fixed else None]]
    shapes = [[(part.name, tuple(places[wire] for wire in part.wires)) for part in each] for each in parts]
    if any(shape != shapes[0] for shape in shapes):
        raise InputError(
            f"{what} changes its form with the features; only angles that are affine in them are supported."
        )
    angles = np.array([[float(np.real(numbers(part)[0])) if part.data else 0.0 for part in each] for each in parts])
    weights, size = np.zeros((probes.shape[1], angles.shape[1])), probes.shape[1]
    if not fixed:
        weights = (angles[1 : size + 1] - angles[0]) / np.diag(probes[1 : size + 1] - probes[0])[:, None]
    expected = angles[0] + (probes[: len(angles)] - probes[0]) @ weights
    # The tolerance allows for a QNode that works in float32.
    if not np.all(np.abs(angles - expected) <= 1e-5 * (1 + np.abs(angles).max(initial=0))):
        raise InputError(
            f"the angle of {what} is not affine in the features. Compute it first, and pass it as a feature."
        )
    constants = angles[0] - probes[0] @ weights
    return [
        Gate(name, wires, Angle.of(row, constant))
        for (name, wires), row, constant in zip(shapes[0], weights.T, constants, strict=True)
    ]


def _basic_gates(operation: Any, what: str) -> Iterator[Any]:
    if operation.name in _BASIC:
        yield operation
    elif operation.name not in _NO_EFFECT:
        if not getattr(operation, "has_decomposition", False):
            raise InputError(f"{what} is not supported: it is not made of rotations and CNOTs.")
        with qml.QueuingManager.stop_recording(), np.errstate(all="ignore"):
            parts = operation.decomposition()
        for part in parts:
            yield from _basic_gates(part, what)


def _outputs(measurement: Any, places: dict[Any, int]) -> list[tuple[Term, ...]]:
    def projector(bits: Any, wires: Any) -> tuple[Term, ...]:
        return (Term(1.0, tuple((places[wire], "1" if bit else "0") for wire, bit in zip(wires, bits, strict=True))),)

    def pauli_term(word: Any, weight: Any) -> Term:
        return Term(float(np.real(_plain(weight))), tuple((places[wire], letter) for wire, letter in word.items()))

    observable = measurement.obs
    if isinstance(measurement, qml.measurements.ProbabilityMP) and observable is None and measurement.mv is None:
        wires = measurement.wires or list(places)
        if 1 << len(wires) > MAX_OUTPUTS:
            raise InputError(
                f"probs on {len(wires)} wires has {1 << len(wires):,} outputs; the limit is {MAX_OUTPUTS}."
            )
        return [projector(bits, wires) for bits in product((0, 1), repeat=len(wires))]
    if isinstance(measurement, qml.measurements.ExpectationMP) and observable is not None:
        if isinstance(observable, qml.ops.qubit.BasisStateProjector):
            return [projector(_plain(observable.data[0]), observable.wires)]
        words = observable.pauli_rep
        if words is None and len(observable.wires) <= 5:
            words = qml.pauli_decompose(qml.matrix(observable), wire_order=observable.wires, pauli=True)
        if words is not None:
            return [tuple(pauli_term(word, weight) for word, weight in words.items())]
    raise InputError(
        f"the measurement {measurement} is not supported; use expval of Paulis or projectors, or probs of wires."
    )
