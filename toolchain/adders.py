"""Products with constants as shifts and adds, with the partial sums that alkaid's solver finds to share."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from alkaid.cmvm import cmvm_solve

# The solver holds weights in float32.
_SOLVER_BITS = 20

# (index, weight): a weight is plus or minus a power of two.
Terms = list[tuple[int, int]]


@dataclass(frozen=True)
class AdderGraph:
    """Terms index the inputs, and after them the `shared` sums."""

    shared: list[Terms]
    outputs: list[Terms]


def signed_digits(value: int) -> list[int]:
    """The fewest signed powers of two that add up to the value."""
    digits = []
    while value:
        lowest = value & -value
        digits.append(-lowest if value & 2 * lowest else lowest)
        value -= digits[-1]
    return digits


def adder_graph(weights: np.ndarray, reach: list[int], arrivals: list[float]) -> AdderGraph:
    """For `inputs @ weights`, with inputs of up to `reach` that arrive at the given times in ns."""
    return _solve(weights.astype(np.int64).tobytes(), tuple(reach), tuple(arrivals))


# Triggers share their embedding, and a search changes one layer at a time.
@lru_cache(maxsize=64)
def _solve(matrix: bytes, reach: tuple[int, ...], arrivals: tuple[float, ...]) -> AdderGraph:
    weights = np.frombuffer(matrix, np.int64).reshape(len(reach), -1)
    plain = [
        [(int(row), digit) for row in np.flatnonzero(column) for digit in signed_digits(int(column[row]))]
        for column in weights.T
    ]
    rows, columns = np.flatnonzero(weights.any(axis=1)), [at for at, terms in enumerate(plain) if len(terms) > 1]
    if len(columns) < 2 or np.abs(weights).max() >> _SOLVER_BITS:
        return AdderGraph([], plain)
    start = min(arrivals[row] for row in rows)
    stages = cmvm_solve(
        np.ascontiguousarray(weights[rows][:, columns], np.float32),
        hard_dc=0,
        decompose_dc=-1,
        search_all_decompose_dc=False,
        qintervals=[(-float(reach[row]), float(reach[row]), 1.0) for row in rows],
        latencies=[arrivals[row] - start for row in rows],
    )

    shared: list[Terms] = []
    values = [[(int(row), 1.0)] for row in rows]
    for stage in stages:
        uses = Counter([*stage.out_idxs, *(read for op in stage.ops for read in op.addr)])
        results: list[list[tuple[int, float]]] = []
        for index, op in enumerate(stage.ops):
            if op.opcode == -1:
                terms = _scaled(values[op.data[0]], 2.0 ** stage.inp_shifts[op.data[0]])
            else:
                terms = results[op.addr[0]] + _scaled(results[op.addr[1]], (-1) ** op.opcode * 2.0 ** op.data[0])
            if uses[index] > 1 and len(terms) > 1:
                unit = min(abs(weight) for _, weight in terms)
                shared.append([(at, int(weight / unit)) for at, weight in terms])
                terms = [(len(weights) + len(shared) - 1, unit)]
            results.append(terms)
        ends = zip(stage.out_idxs, stage.out_shifts, stage.out_negs, strict=True)
        values = [
            _scaled(results[at], (-1) ** negative * 2.0**shift) if at >= 0 else [] for at, shift, negative in ends
        ]
    for column, terms in zip(columns, values, strict=True):
        plain[column] = [(at, int(weight)) for at, weight in terms]

    forms = list(np.eye(len(weights), dtype=np.int64))
    for each in shared + plain:
        forms.append(sum((weight * forms[at] for at, weight in each), np.zeros(len(weights), np.int64)))
    if not np.array_equal(np.array(forms[-len(plain) :]).T, weights):
        raise RuntimeError("alkaid's adder graph does not compute the matrix that it was given")
    return AdderGraph(shared, plain)


def _scaled(terms: list[tuple[int, float]], factor: float) -> list[tuple[int, float]]:
    return [(index, weight * factor) for index, weight in terms]
