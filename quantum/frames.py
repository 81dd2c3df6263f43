"""A circuit as a product state and then frames, with a Hadamard gate on every qubit between one frame and the next.

A frame only renumbers the basis states and gives each a phase. Between Hadamard gates an X rotation is such a phase
too, and a CNOT is a CNOT the other way round. So firmware multiplies once a frame, whatever its gates, and the
Hadamard gates take only additions.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

import numpy as np

from qtrigger.quantum.circuit import AXES, Circuit, Factor, Gate
from qtrigger.quantum.simulators.gates import PAULIS

Curve = Callable[[np.ndarray], np.ndarray]
_EXACT = 1e-9


@dataclass(frozen=True)
class Phase:
    """An angle in radians: a constant, plus multiples of features, plus functions (`curves`) of single features."""

    constant: float = 0.0
    weights: tuple[tuple[int, float], ...] = ()
    curves: tuple[tuple[int, Curve], ...] = ()

    @property
    def features(self) -> set[int]:
        return {feature for feature, _ in (*self.weights, *self.curves)}

    def contribution(self, feature: int, values: np.ndarray) -> np.ndarray:
        """What one feature adds, at each of these values of it."""
        slope = sum(weight for index, weight in self.weights if index == feature)
        return slope * values + sum(curve(values) for index, curve in self.curves if index == feature)

    def __add__(self, other: "Phase") -> "Phase":
        return Phase(self.constant + other.constant, self.weights + other.weights, self.curves + other.curves)


@dataclass
class Frame:
    """Basis state b takes the amplitude of `origins[b]`, times exp(-i angle / 2) for each (mask, angle) of `phases`.

    An angle counts with a minus sign where b has an odd number of its mask's bits.
    """

    origins: np.ndarray
    phases: dict[int, Phase] = field(default_factory=dict)


@dataclass(frozen=True)
class Frames:
    """Qubit q starts as Ry(`start_angles[q]`) |0>. `circuit` is read after the last frame, which has no phases."""

    circuit: Circuit
    start_angles: list[Phase]
    frames: list[Frame]

    @property
    def iterations(self) -> int:
        """The iterations of the firmware's loop."""
        return len(self.frames) - 1


def as_frames(circuit: Circuit, tabled: Collection[int]) -> Frames:
    """For a circuit without parameters. A run of rotations by one `tabled` feature is fused into functions of it."""
    circuit = _measured_along_z(circuit)
    schedule = _Schedule(circuit)
    runs: list[list[Gate]] = [[] for _ in range(circuit.qubits)]
    start_angles: dict[int, Phase] = {}

    def end_run(qubit: int) -> None:
        steps = [step for group in _groups(runs[qubit], tabled) for step in _steps(group)]
        if qubit not in start_angles:
            # A phase does nothing to |0>, and the first step that moves it leaves a real state.
            first = next((at for at, (kind, _) in enumerate(steps) if kind != "RZ"), len(steps))
            kind, start_angles[qubit] = steps[first] if first < len(steps) else ("RY", Phase())
            steps = [("RZ", Phase(-np.pi / 2)), *steps[first + 1 :]] if kind == "RX" else steps[first + 1 :]
        for kind, phase in steps:
            schedule.rotate(qubit, kind, phase)
        runs[qubit] = []

    for gate in circuit.gates:
        if gate.name == "CNOT":
            for qubit in gate.wires:
                end_run(qubit)
            schedule.cnot(*gate.wires)
        else:
            runs[gate.wires[0]].append(gate)
    for qubit in range(circuit.qubits):
        end_run(qubit)
    diagonal = bool(circuit.outputs) and all(factor in "Z01" for _, term in circuit.terms for _, factor in term.factors)
    return Frames(circuit, [start_angles[qubit] for qubit in range(circuit.qubits)], schedule.finish(diagonal))


class _Schedule:
    """Puts each gate in the earliest frame that can take it. In half of the frames, a qubit's Z stands for its X."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit, self._basis = circuit, np.arange(1 << circuit.qubits)
        self._frames = [Frame(self._basis)]
        self._latest_frames, self._flipped = [0] * circuit.qubits, [0] * circuit.qubits

    def _along_x(self, qubit: int, frame: int) -> int:
        return (frame + self._flipped[qubit]) % 2

    def _enter(self, frame: int, *qubits: int) -> Frame:
        self._frames += [Frame(self._basis) for _ in range(len(self._frames), frame + 1)]
        for qubit in qubits:
            self._latest_frames[qubit] = frame
        return self._frames[frame]

    def _shift(self, frame: Frame, phase: Phase, *qubits: int) -> None:
        mask = sum(map(self._circuit.bit, qubits))
        frame.phases[mask] = frame.phases.get(mask, Phase()) + phase

    def rotate(self, qubit: int, kind: str, phase: Phase) -> None:
        if kind == "RY" and not (phase.weights or phase.curves) and abs(phase.constant - np.pi / 2) < _EXACT:
            # This is Z and then a Hadamard gate, which only swaps the meanings of the qubit's frames.
            self.rotate(qubit, "RZ", Phase(np.pi))
            self._flipped[qubit] ^= 1
        elif kind == "RY":
            for step in (("RZ", Phase(-np.pi / 2)), ("RX", phase), ("RZ", Phase(np.pi / 2))):
                self.rotate(qubit, *step)
        else:
            frame = self._latest_frames[qubit] + (self._along_x(qubit, self._latest_frames[qubit]) != (kind == "RX"))
            self._shift(self._enter(frame, qubit), phase, qubit)

    def cnot(self, control: int, target: int) -> None:
        number = max(self._latest_frames[control], self._latest_frames[target])
        number += self._along_x(control, number) > self._along_x(target, number)
        frame, bit = self._enter(number, control, target), self._circuit.bit
        if self._along_x(control, number) != self._along_x(target, number):
            # With only its target along X, it is a controlled Z.
            for sign, *qubits in ((1, control), (1, target), (-1, control, target)):
                self._shift(frame, Phase(sign * np.pi / 2), *qubits)
            return
        if self._along_x(control, number):
            control, target = target, control
        frame.origins = frame.origins[self._circuit.after_cnot(self._basis, control, target)]
        frame.phases = {
            mask ^ bit(control) if mask & bit(target) else mask: each for mask, each in frame.phases.items()
        }

    def finish(self, diagonal: bool) -> list[Frame]:
        """Ends with every qubit along Z. `diagonal` outputs do not see the last frame's phases."""
        usual = int(2 * sum(self._flipped) > len(self._flipped))
        for qubit in (qubit for qubit, flipped in enumerate(list(self._flipped)) if flipped != usual):
            # A Hadamard gate by rotations, and a second one that undoes it.
            for kind in ("RZ", "RX", "RZ"):
                self.rotate(qubit, kind, Phase(np.pi / 2))
            self._flipped[qubit] = usual
        last = len(self._frames) - 1
        last += self._along_x(0, last)
        if self._enter(last).phases and not diagonal:
            self._enter(last + 2)
        self._frames[-1].phases = {}
        return self._frames


def _measured_along_z(circuit: Circuit) -> Circuit:
    """Rotates each qubit that is only read along X, or only along Y, so that it is read along Z."""
    read: dict[int, set[Factor]] = {}
    for qubit, factor in (each for _, term in circuit.terms for each in term.factors):
        read.setdefault(qubit, set()).add(factor)
    return circuit.read_along_z({qubit: min(factors) for qubit, factors in read.items() if factors in ({"X"}, {"Y"})})


def _groups(run: list[Gate], tabled: Collection[int]) -> Iterator[list[Gate]]:
    """The longest stretches that depend on one tabled feature, or on none. Any other rotation stands alone."""
    group: list[Gate] = []
    for gate in run:
        features = {feature for each in (*group, gate) for feature, _ in each.angle.features}
        if group and (len(features) > 1 or not features <= set(tabled)):
            yield group
            group = []
        group.append(gate)
    if group:
        yield group


def _steps(group: list[Gate]) -> list[tuple[str, Phase]]:
    """The same rotation, as steps with at most one that is not about Z."""
    merged = [
        (name, sum((Phase(gate.angle.constant, gate.angle.features) for gate in gates), Phase()))
        for name, gates in groupby(group, lambda gate: gate.name)
    ]
    moving = [at for at, (name, _) in enumerate(merged) if name != "RZ"]
    if not moving:
        return list(merged)
    before, core, after = merged[: moving[0]], merged[moving[0] : moving[-1] + 1], merged[moving[-1] + 1 :]
    features = [feature for _, phase in core for feature, _ in phase.weights]
    if features and len(core) == 1:
        return list(merged)
    if features:
        angles = [Phase(curves=((features[0], partial(_euler_angle, core, at)),)) for at in range(3)]
    else:
        angles = [Phase(float(_euler_angle(core, at, np.zeros(1))[0])) for at in range(3)]
    fused = [
        step for step in zip(("RZ", "RY", "RZ"), angles, strict=True) if features or abs(step[1].constant) > _EXACT
    ]
    return [*before, *fused, *after]


def _euler_angle(steps: Sequence[tuple[str, Phase]], which: int, values: np.ndarray) -> np.ndarray:
    """For each value of the one feature, one of the steps' three Euler angles: about Z, Y and Z in time order."""
    column = np.outer(np.ones(len(values)), [1, 0j])
    for name, phase in steps:
        half = (phase.constant + sum(weight for _, weight in phase.weights) * values)[:, None] / 2
        column = np.cos(half) * column - 1j * np.sin(half) * (column @ PAULIS[1 + AXES.index(name)].T)
    (top, bottom), sizes = np.angle(column).T, np.abs(column).T
    return (-top - bottom, 2 * np.arctan2(sizes[1], sizes[0]), bottom - top)[which]
