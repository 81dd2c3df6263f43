"""The one description of a circuit, which PennyLane, the simulators, the lowering and the devices all read."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from qtrigger.core.errors import InputError

Axis = Literal["RX", "RY", "RZ"]
AXES: tuple[Axis, ...] = ("RX", "RY", "RZ")
Factor = Literal["X", "Y", "Z", "0", "1"]
_PAULI_SUMS: dict[str, tuple[float, ...]] = {
    "I": (1, 0, 0, 0),
    "X": (0, 1, 0, 0),
    "Y": (0, 0, 1, 0),
    "Z": (0, 0, 0, 1),
    "0": (0.5, 0, 0, 0.5),
    "1": (0.5, 0, 0, -0.5),
}


@dataclass(frozen=True)
class Angle:
    """A constant plus multiples of features and of parameters, each given as (index, coefficient).

    Each (feature, parameter) in `scaled` adds their product: a weight that is trained.
    """

    features: tuple[tuple[int, float], ...] = ()
    parameters: tuple[tuple[int, float], ...] = ()
    constant: float = 0.0
    scaled: tuple[tuple[int, int], ...] = ()

    @staticmethod
    def of(weights: np.ndarray, constant: float = 0.0) -> "Angle":
        return Angle(tuple((int(at), float(weights[at])) for at in np.flatnonzero(weights)), constant=float(constant))

    def fixed_part(self, parameters: np.ndarray) -> float:
        """The part that does not depend on the features."""
        return self.constant + sum(coefficient * parameters[index] for index, coefficient in self.parameters)

    def feature_weights(self, features: int) -> np.ndarray:
        weights = np.zeros(features)
        for index, coefficient in self.features:
            weights[index] += coefficient
        return weights

    def bound(self, parameters: np.ndarray) -> "Angle":
        trained = tuple((feature, float(parameters[index])) for feature, index in self.scaled)
        return Angle(self.features + trained, constant=float(self.fixed_part(parameters)))


@dataclass(frozen=True)
class Gate:
    """A gate by PennyLane's name for it. A CNOT's wires are (control, target)."""

    name: Literal["RX", "RY", "RZ", "CNOT"]
    wires: tuple[int, ...]
    angle: Angle = Angle()


@dataclass(frozen=True)
class Term:
    """`weight`, times a parameter if it names one, times a Pauli operator or a projector on each of some qubits."""

    weight: float
    factors: tuple[tuple[int, Factor], ...] = ()
    parameter: int | None = None

    def pauli_sums(self, qubits: int) -> list[tuple[float, ...]]:
        """Each qubit's factor, as its multiples of (1, X, Y, Z)."""
        factors: dict[int, str] = dict(self.factors)
        return [_PAULI_SUMS[factors.get(qubit, "I")] for qubit in range(qubits)]


@dataclass(frozen=True)
class Circuit:
    """Gates in time order, on |0...0>. Each of the `outputs` is the expectation of a sum of terms.

    Qubit 0 is the highest bit of a basis state's number, as in PennyLane.
    """

    qubits: int
    features: int
    parameters: int
    gates: tuple[Gate, ...]
    outputs: tuple[tuple[Term, ...], ...] = ()

    def bound(self, parameters: np.ndarray) -> "Circuit":
        """The circuit with numbers in place of its parameters."""

        def fixed(term: Term) -> Term:
            multiple = 1.0 if term.parameter is None else float(parameters[term.parameter])
            return Term(term.weight * multiple, term.factors)

        gates = tuple(replace(gate, angle=gate.angle.bound(parameters)) for gate in self.gates)
        return Circuit(self.qubits, self.features, 0, gates, self._mapped_outputs(fixed))

    def rescaled(self, gains: np.ndarray, offsets: np.ndarray) -> "Circuit":
        """The same circuit on new features x, where the old ones are `gains * x + offsets`. It has no parameters."""

        def scaled(angle: Angle) -> Angle:
            weights = angle.feature_weights(self.features)
            return Angle.of(weights * gains, angle.constant + weights @ offsets)

        return replace(self, gates=tuple(replace(gate, angle=scaled(gate.angle)) for gate in self.gates))

    def read_along_z(self, axes: Mapping[int, Factor]) -> "Circuit":
        """The same outputs, with closing rotations that bring each of these qubits' X or Y axis to Z."""
        closing = (
            fixed_rotation("RY", qubit, -np.pi / 2) if axis == "X" else fixed_rotation("RX", qubit, np.pi / 2)
            for qubit, axis in axes.items()
        )

        def along_z(term: Term) -> Term:
            return replace(term, factors=tuple((at, "Z" if at in axes else factor) for at, factor in term.factors))

        return replace(self, gates=(*self.gates, *closing), outputs=self._mapped_outputs(along_z))

    def _mapped_outputs(self, change: Callable[[Term], Term]) -> tuple[tuple[Term, ...], ...]:
        return tuple(tuple(map(change, terms)) for terms in self.outputs)

    @property
    def terms(self) -> list[tuple[int, Term]]:
        """The terms of all outputs, each with its output's number."""
        return [(output, term) for output, terms in enumerate(self.outputs) for term in terms]

    @property
    def measured(self) -> list[int]:
        return sorted({qubit for _, term in self.terms for qubit, _ in term.factors})

    def bit(self, qubit: int) -> int:
        return 1 << self.qubits - 1 - qubit

    def after_cnot(self, basis: np.ndarray, control: int, target: int) -> np.ndarray:
        return basis ^ np.sign(basis & self.bit(control)) * self.bit(target)

    def checked(self, features: np.ndarray) -> np.ndarray:
        if features.ndim != 2 or features.shape[1] != self.features:
            raise InputError(f"the circuit takes features of shape (events, {self.features}), not {features.shape}.")
        return np.ascontiguousarray(features, np.float64)

    def trimmed(self) -> "Circuit":
        """Without the gates and the qubits that cannot affect an output."""
        needed, kept = set(self.measured), []
        for gate in reversed(self.gates):
            if needed.intersection(gate.wires):
                needed.update(gate.wires)
                kept.append(gate)
        places = {qubit: place for place, qubit in enumerate(sorted(needed))}
        gates = tuple(replace(gate, wires=tuple(places[wire] for wire in gate.wires)) for gate in reversed(kept))
        outputs = self._mapped_outputs(
            lambda term: replace(term, factors=tuple((places[at], factor) for at, factor in term.factors))
        )
        return replace(self, qubits=max(len(places), 1), gates=gates, outputs=outputs)

    def split(self) -> tuple["Circuit", list[Gate]]:
        """The rotations that come before their qubit's first CNOT, which make a product state; and the other gates."""
        entangled: set[int] = set()
        parts: tuple[list[Gate], list[Gate]] = [], []
        for gate in self.gates:
            entangled.update(gate.wires if gate.name == "CNOT" else ())
            parts[gate.wires[0] in entangled].append(gate)
        return replace(self, gates=tuple(parts[0]), outputs=()), parts[1]


def vacuum(qubits: Iterable[int], weight: float = 1.0) -> Term:
    """The probability that all these qubits read 0."""
    return Term(weight, tuple((qubit, "0") for qubit in qubits))


def fixed_rotation(name: Axis, qubit: int, angle: float) -> Gate:
    return Gate(name, (qubit,), Angle(constant=angle))


def hadamard(qubit: int) -> list[Gate]:
    return [fixed_rotation("RZ", qubit, np.pi), fixed_rotation("RY", qubit, np.pi / 2)]


def inverse(gates: Iterable[Gate], feature_shift: int = 0) -> list[Gate]:
    """The inverse of gates without parameters. It reads feature f + `feature_shift` where they read f."""

    def negated(angle: Angle) -> Angle:
        return Angle(tuple((at + feature_shift, -weight) for at, weight in angle.features), constant=-angle.constant)

    return [replace(gate, angle=negated(gate.angle)) for gate in reversed(list(gates))]


def controlled_swap(control: int, first: int, second: int) -> list[Gate]:
    """A Toffoli gate between two CNOTs, up to a global phase."""

    def cnot(*wires: int) -> Gate:
        return Gate("CNOT", wires)

    def t_gate(qubit: int, sign: int) -> Gate:
        return fixed_rotation("RZ", qubit, sign * np.pi / 4)

    phases = [
        gate
        for source, sign in ((first, -1), (control, 1), (first, -1), (control, 1))
        for gate in (cnot(source, second), t_gate(second, sign))
    ]
    pair = [t_gate(first, 1), cnot(control, first), t_gate(control, 1), t_gate(first, -1), cnot(control, first)]
    return [cnot(second, first), *hadamard(second), *phases, *hadamard(second), *pair, cnot(second, first)]


def multiplexed(name: Axis, qubit: int, angles: np.ndarray) -> list[Gate]:
    """Rotates the qubit about Y or Z by `angles[v] @ features`, where v is the value of all the qubits before it."""
    values, gates = np.arange(1 << qubit), []
    for step in values.tolist():
        signs = (-1.0) ** np.bitwise_count(values & (step ^ step >> 1))
        gates.append(Gate(name, (qubit,), Angle.of(signs @ angles / len(values))))
        # A Gray code changes one bit at a step, and its last step is back to 0.
        changed = min((step + 1 & ~step).bit_length(), qubit)
        if qubit:
            gates.append(Gate("CNOT", (qubit - changed, qubit)))
    return gates
