"""The simulator for deep circuits. A qubit's run of rotations is one gate, and CNOTs only renumber amplitudes."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from scipy import sparse
from scipy.special import expit

from qtrigger.core.errors import InputError
from qtrigger.core.parallel import ordered_map
from qtrigger.quantum.circuit import AXES, Circuit
from qtrigger.quantum.observables import quadratic_form
from qtrigger.quantum.simulators.evolution import Coefficients, GateSchedule, differentiate, simulate
from qtrigger.quantum.simulators.lanes import LANES

MAX_QUBITS = 18
# A thread takes this many amplitudes at a time.
_BLOCK_AMPLITUDES, _GRADIENT_AMPLITUDES = 1 << 17, 1 << 14
_NO_PARAMETERS = np.zeros(0)

Result = TypeVar("Result")


class StateVector:
    """Features are (events, features) in radians. With `threads` of 1, work stays on the calling thread."""

    def __init__(self, circuit: Circuit) -> None:
        if circuit.qubits > MAX_QUBITS:
            raise InputError(f"a state vector holds at most {MAX_QUBITS} qubits; this circuit has {circuit.qubits}.")
        self.circuit = circuit
        runs, places, partners, final = _runs(circuit)
        angles = {at: circuit.gates[at].angle for run in runs for at in run}
        # The rotations that depend on features are numbered first.
        numbered = sorted(angles, key=lambda at: not (angles[at].features or angles[at].scaled))
        numbers = {at: number for number, at in enumerate(numbered)}
        read = [sorted({feature for feature, _ in angles[at].features + angles[at].scaled}) for at in numbered]
        reads = np.full((len(read), max([1, *map(len, read)])), -1)
        # Weights, constants, pairs' multiples and outputs' offsets, end to end, are linear in (parameters, 1).
        entries: list[tuple[int, int, float]] = []
        one = circuit.parameters
        for gate, (at, features) in enumerate(zip(numbered, read, strict=True)):
            reads[gate, : len(features)], angle, first = features, angles[at], gate * reads.shape[1]
            entries += [(first + features.index(feature), one, weight) for feature, weight in angle.features]
            entries += [(first + features.index(feature), index, 1.0) for feature, index in angle.scaled]
            entries += [(reads.size + gate, *each) for each in (*angle.parameters, (one, angle.constant))]
        form, terms = quadratic_form(circuit), circuit.terms
        weights, offsets = [], []
        for at, (output, term) in enumerate(terms):
            weights.append((at, one if term.parameter is None else term.parameter, term.weight))
            if not term.factors:
                offsets.append((output, *weights[-1][1:]))
        self._linear = sparse.vstack(
            [
                _matrix(entries, reads.size + len(read), one + 1),
                form.multiples @ _matrix(weights, len(terms), one + 1),
                _matrix(offsets, len(circuit.outputs), one + 1),
            ],
            "csr",
        )
        self._rows = (2 * final[:, None] + np.arange(2)).ravel()
        self._plan = GateSchedule(
            circuit.qubits,
            sum(map(bool, read)),
            np.array([AXES.index(circuit.gates[at].name) for at in numbered], np.int64),
            reads,
            np.array([numbers[at] for run in runs for at in run], np.int64),
            np.cumsum([0, *map(len, runs)]),
            places,
            partners,
            np.column_stack([form.pairs[:, 0], self._rows[form.pairs[:, 1:]]]),
        )

    def outputs(
        self, features: np.ndarray, parameters: np.ndarray = _NO_PARAMETERS, threads: int | None = None
    ) -> np.ndarray:
        """Indexed (event, output)."""
        coefficients, offsets = self._coefficients(parameters)
        return self._simulate(coefficients, features, self._rows[:0], len(offsets), threads) + offsets

    def states(
        self, features: np.ndarray, parameters: np.ndarray = _NO_PARAMETERS, threads: int | None = None
    ) -> np.ndarray:
        """The complex amplitudes, indexed (event, basis state)."""
        coefficients, _ = self._coefficients(parameters)
        return self._simulate(coefficients, features, self._rows, len(self._rows), threads).view(complex)

    def cross_entropy_and_gradient(
        self, features: np.ndarray, labels: np.ndarray, parameters: np.ndarray, threads: int | None = None
    ) -> tuple[float, np.ndarray]:
        """The mean loss of a circuit whose one output is a logit, and its gradient by the adjoint method."""
        (coefficients, (offset,)), features = self._coefficients(parameters), self.circuit.checked(features)
        logits, labels = np.empty(len(features)), np.ascontiguousarray(labels, np.float64)

        def work(rows: slice) -> np.ndarray:
            parts = differentiate(self._plan, coefficients, features[rows], labels[rows], offset, logits[rows])
            return np.concatenate([part.ravel() for part in parts])

        total = sum(self._blocks(work, len(features), _GRADIENT_AMPLITUDES, threads))
        total = np.append(total, np.sum(expit(logits) - labels))
        return cross_entropy(logits, labels), (total @ self._linear)[:-1] / len(features)

    def _coefficients(self, parameters: np.ndarray) -> tuple[Coefficients, np.ndarray]:
        reads, pairs = self._plan.reads, self._plan.pairs
        values = self._linear @ np.append(parameters, 1.0)
        weights, constants, multiples, offsets = np.split(values, np.cumsum([reads.size, len(reads), len(pairs)]))
        return Coefficients(weights.reshape(reads.shape), constants, multiples), offsets

    def _simulate(
        self, coefficients: Coefficients, features: np.ndarray, parts: np.ndarray, width: int, threads: int | None
    ) -> np.ndarray:
        features, results = self.circuit.checked(features), np.empty((len(features), width))

        def work(rows: slice) -> None:
            simulate(self._plan, coefficients, features[rows], parts, results[rows])

        list(self._blocks(work, len(features), _BLOCK_AMPLITUDES, threads))
        return results

    def _blocks(
        self, work: Callable[[slice], Result], events: int, amplitudes: int, threads: int | None
    ) -> Iterator[Result]:
        """The blocks do not depend on the threads, so neither does any sum over them."""
        step = max(amplitudes >> self.circuit.qubits, LANES)
        blocks = [slice(start, start + step) for start in range(0, events, step)]
        return map(work, blocks) if threads == 1 or len(blocks) < 2 else ordered_map(work, blocks)


def cross_entropy(logits: np.ndarray, labels: np.ndarray) -> float:
    return float(np.mean(np.logaddexp(0, logits) - labels * logits))


def _matrix(entries: list[tuple[int, int, float]], *shape: int) -> sparse.csr_array:
    rows, columns, values = np.reshape(entries, (-1, 3)).T
    return sparse.csr_array((values, (rows.astype(int), columns.astype(int))), shape)


def _runs(circuit: Circuit) -> tuple[list[list[int]], np.ndarray, np.ndarray, np.ndarray]:
    """Each run's gates, `GateSchedule`'s `places` and `partners`, and where each basis state's amplitude ends up."""
    basis = np.arange(1 << circuit.qubits, dtype=np.int32)
    place, places, partners = basis, [], []
    runs: list[list[int]] = []
    current: dict[int, list[int]] = {}

    def start_run(qubit: int) -> None:
        runs.append(current.setdefault(qubit, []))
        places.append(np.sort(place[basis & circuit.bit(qubit) == 0]))
        partners.append(place[circuit.bit(qubit)])

    for qubit in reversed(range(circuit.qubits)):
        start_run(qubit)
    for at, gate in enumerate(circuit.gates):
        if gate.name == "CNOT":
            place = place[circuit.after_cnot(basis, *gate.wires)]
            current = {qubit: run for qubit, run in current.items() if qubit not in gate.wires}
            continue
        if gate.wires[0] not in current:
            start_run(gate.wires[0])
        current[gate.wires[0]].append(at)
    return runs, np.array(places), np.array(partners, np.int64), place.astype(np.int64)
