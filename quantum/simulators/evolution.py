"""Compiled loops that carry state vectors through a circuit and back, for LANES events at a time.

Row 2p of a state is the real part of the amplitude at place p, and row 2p + 1 its imaginary part. A run of rotations
on one qubit is one unit quaternion (w, x, y, z), which stands for w - i (x X + y Y + z Z).
"""

from typing import Any, NamedTuple

import numpy as np

from qtrigger.quantum.simulators.lanes import LANES, compiled, load, sines_and_cosines, spread, store


class GateSchedule(NamedTuple):
    """Run r applies the rotations `order[starts[r]:starts[r + 1]]` to each pair of places (p, p ^ `partners[r]`).

    `places[r]` lists the p, where the run's qubit is 0. The first `qubits` runs act on |0>. The first `varying`
    rotations depend on the features `reads[rotation]`, padded with -1. Output `pairs[e, 0]` gains a multiple of the
    product of rows `pairs[e, 1]` and `pairs[e, 2]`.
    """

    qubits: int
    varying: int
    axes: np.ndarray
    reads: np.ndarray
    order: np.ndarray
    starts: np.ndarray
    places: np.ndarray
    partners: np.ndarray
    pairs: np.ndarray


class Coefficients(NamedTuple):
    """Each rotation's weights and constant and each pair's multiple, which the parameters set; or their gradient."""

    weights: np.ndarray
    constants: np.ndarray
    multiples: np.ndarray


class _Scratch(NamedTuple):
    features: np.ndarray
    halves: np.ndarray
    sines: np.ndarray
    cosines: np.ndarray
    runs: np.ndarray
    state: np.ndarray


@compiled
def _zeros(count: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    spare = np.zeros((count + 1) * LANES)
    start = -np.int64(spare.ctypes.data) % 64 // 8
    return spare[start : start + count * LANES].reshape(count, LANES)


@compiled
def _scratch(plan: GateSchedule, values: Coefficients, features: int) -> _Scratch:
    gates, runs, state = len(plan.axes), _zeros(4 * len(plan.partners)), _zeros(2 << plan.qubits)
    work = _Scratch(_zeros(features), _zeros(gates), _zeros(gates), _zeros(gates), runs, state)
    for gate in range(gates):
        store(work.sines, gate, spread(np.sin(values.constants[gate] / 2)))
        store(work.cosines, gate, spread(np.cos(values.constants[gate] / 2)))
    return work


@compiled
def _fuse(plan: GateSchedule, values: Coefficients, events: np.ndarray, work: _Scratch) -> None:
    """Multiplies each run's rotations into one quaternion."""
    features, halves, sines, cosines, runs, _ = work
    for lane in range(len(events)):
        for feature in range(events.shape[1]):
            features[feature, lane] = events[lane, feature]
    for gate in range(plan.varying):
        angle = spread(values.constants[gate])
        for at in range(plan.reads.shape[1]):
            if plan.reads[gate, at] >= 0:
                angle = angle + spread(values.weights[gate, at]) * load(features, plan.reads[gate, at])
        store(halves, gate, angle * spread(0.5))
    sines_and_cosines(halves[: plan.varying].ravel(), sines.ravel(), cosines.ravel())
    for run in range(len(plan.partners)):
        w, x, y, z = spread(1.0), spread(0.0), spread(0.0), spread(0.0)
        for at in range(plan.starts[run], plan.starts[run + 1]):
            gate = plan.order[at]
            c, s = load(cosines, gate), load(sines, gate)
            if plan.axes[gate] == 0:
                w, x, y, z = c * w - s * x, c * x + s * w, c * y - s * z, c * z + s * y
            elif plan.axes[gate] == 1:
                w, x, y, z = c * w - s * y, c * x + s * z, c * y + s * w, c * z - s * x
            else:
                w, x, y, z = c * w - s * z, c * x - s * y, c * y + s * x, c * z + s * w
        for part, value in enumerate((w, x, y, z)):
            store(runs, 4 * run + part, value)


@compiled
def _quaternion(runs: np.ndarray, run: int) -> tuple[Any, Any, Any, Any]:
    return load(runs, 4 * run), load(runs, 4 * run + 1), load(runs, 4 * run + 2), load(runs, 4 * run + 3)


@compiled
def _rotate(state: np.ndarray, places: np.ndarray, partner: int, w: Any, x: Any, y: Any, z: Any) -> None:
    for at in range(len(places)):
        first, second = 2 * places[at], 2 * (places[at] ^ partner)
        a, b, c, d = load(state, first), load(state, first + 1), load(state, second), load(state, second + 1)
        store(state, first, w * a + z * b - y * c + x * d)
        store(state, first + 1, w * b - z * a - x * c - y * d)
        store(state, second, y * a + x * b + w * c - z * d)
        store(state, second + 1, y * b - x * a + z * c + w * d)


@compiled
def _evolve(plan: GateSchedule, values: Coefficients, events: np.ndarray, work: _Scratch) -> None:
    _fuse(plan, values, events, work)
    runs, state = work.runs, work.state
    store(state, 0, spread(1.0))
    store(state, 1, spread(0.0))
    for run in range(len(plan.partners)):
        w, x, y, z = _quaternion(runs, run)
        if run >= plan.qubits:
            _rotate(state, plan.places[run], plan.partners[run], w, x, y, z)
            continue
        # The product state doubles with each qubit, from the lowest bit up.
        for first in range(0, 2 << run, 2):
            a, b, second = load(state, first), load(state, first + 1), first + (2 << run)
            store(state, first, w * a + z * b)
            store(state, first + 1, w * b - z * a)
            store(state, second, y * a + x * b)
            store(state, second + 1, y * b - x * a)


@compiled
def _measure(plan: GateSchedule, values: Coefficients, state: np.ndarray, results: np.ndarray) -> None:
    results[:] = 0.0
    for pair in range(len(plan.pairs)):
        output, product = plan.pairs[pair, 0], load(state, plan.pairs[pair, 1]) * load(state, plan.pairs[pair, 2])
        store(results, output, load(results, output) + spread(values.multiples[pair]) * product)


@compiled
def simulate(
    plan: GateSchedule, values: Coefficients, events: np.ndarray, rows: np.ndarray, results: np.ndarray
) -> None:
    """Fills a row of `results` for each event: with the state's `rows` if any are given, or else with the outputs."""
    work, outputs = _scratch(plan, values, events.shape[1]), _zeros(0 if len(rows) else results.shape[1])
    for start in range(0, len(events), LANES):
        count = min(LANES, len(events) - start)
        _evolve(plan, values, events[start : start + count], work)
        if len(rows):
            state = work.state
            for column in range(len(rows)):
                for lane in range(count):
                    results[start + lane, column] = state[rows[column], lane]
        else:
            _measure(plan, values, work.state, outputs)
            for column in range(len(outputs)):
                for lane in range(count):
                    results[start + lane, column] = outputs[column, lane]


@compiled
def _pauli_gradients(state: np.ndarray, adjoint: np.ndarray, places: np.ndarray, partner: int) -> tuple[Any, Any, Any]:
    """Im <adjoint|P|state> for P = X, Y and Z on one qubit."""
    x, y, z = spread(0.0), spread(0.0), spread(0.0)
    for at in range(len(places)):
        first, second = 2 * places[at], 2 * (places[at] ^ partner)
        a, b, c, d = load(state, first), load(state, first + 1), load(state, second), load(state, second + 1)
        e, f, g, h = load(adjoint, first), load(adjoint, first + 1), load(adjoint, second), load(adjoint, second + 1)
        x = x + (e * d - f * c + g * b - h * a)
        y = y + (g * a + h * b - e * c - f * d)
        z = z + (e * b - f * a - g * d + h * c)
    return x, y, z


@compiled
def differentiate(
    plan: GateSchedule, values: Coefficients, events: np.ndarray, labels: np.ndarray, offset: float, logits: np.ndarray
) -> Coefficients:
    """The gradient of the summed cross-entropy of the one output plus `offset`, which fills `logits`."""
    work, adjoint = _scratch(plan, values, events.shape[1]), _zeros(2 << plan.qubits)
    features, _, sines, cosines, runs, state = work
    output, zero, width = _zeros(1), spread(0.0), plan.reads.shape[1]
    by_weight, by_constant, by_multiple = _zeros(values.weights.size), _zeros(len(plan.axes)), _zeros(len(plan.pairs))
    for start in range(0, len(events), LANES):
        count = min(LANES, len(events) - start)
        _evolve(plan, values, events[start : start + count], work)
        _measure(plan, values, state, output)
        for lane in range(LANES):
            if lane < count:
                logits[start + lane] = output[0, lane] + offset
            output[0, lane] = 1 / (1 + np.exp(-logits[start + lane])) - labels[start + lane] if lane < count else 0.0
        slope = load(output, 0)
        adjoint[:] = 0.0
        for pair in range(len(plan.pairs)):
            left, right, half = plan.pairs[pair, 1], plan.pairs[pair, 2], slope * spread(values.multiples[pair] / 2)
            store(by_multiple, pair, load(by_multiple, pair) + slope * load(state, left) * load(state, right))
            store(adjoint, left, load(adjoint, left) + half * load(state, right))
            store(adjoint, right, load(adjoint, right) + half * load(state, left))
        for run in range(len(plan.partners) - 1, -1, -1):
            x, y, z = _pauli_gradients(state, adjoint, plan.places[run], plan.partners[run])
            for at in range(plan.starts[run + 1] - 1, plan.starts[run] - 1, -1):
                gate = plan.order[at]
                c, s = load(cosines, gate), load(sines, gate)
                c, s = c * c - s * s, c * s + c * s
                if plan.axes[gate] == 0:
                    along, y, z = x, c * y + s * z, c * z - s * y
                elif plan.axes[gate] == 1:
                    along, z, x = y, c * z + s * x, c * x - s * z
                else:
                    along, x, y = z, c * x + s * y, c * y - s * x
                store(by_constant, gate, load(by_constant, gate) + along)
                for read in range(width):
                    if plan.reads[gate, read] >= 0:
                        row = gate * width + read
                        store(by_weight, row, load(by_weight, row) + along * load(features, plan.reads[gate, read]))
            # The first runs act on different qubits, so one need not be undone to reach another.
            if run >= plan.qubits:
                w, x, y, z = _quaternion(runs, run)
                _rotate(state, plan.places[run], plan.partners[run], zero - w, x, y, z)
                _rotate(adjoint, plan.places[run], plan.partners[run], zero - w, x, y, z)
    return Coefficients(
        by_weight.sum(axis=1).reshape(values.weights.shape), by_constant.sum(axis=1), by_multiple.sum(axis=1)
    )
