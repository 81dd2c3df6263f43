"""Learns what a framework's quantisers and layers do by calling them, so that none of their rules is written twice."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from qtrigger.core.errors import InputError
from qtrigger.core.fixed_point import fraction_of
from qtrigger.models.networks.graph import ROUNDINGS, Quantiser, Steps

# A framework's function, on float32 arrays.
Probe = Callable[[np.ndarray], np.ndarray]

MAX_LEVELS = 1 << 12
MAX_ELEMENTS = 1 << 14
_PROBE_VALUES = 1 << 20


def matrix_of(function: Probe, shape: tuple[int, ...]) -> tuple[sparse.csc_array, tuple[int, ...]]:
    """What a function of batches gives for each input element alone, and the shape of its result for one event."""
    size = math.prod(shape)
    result = np.shape(function(np.zeros(shape, np.float32)))
    require_size(math.prod(result))
    rows, blocks = max(_PROBE_VALUES // max(size, math.prod(result)), 1), []
    for start in range(0, size, rows):
        units = np.eye(min(rows, size - start), size, start, np.float32)
        answers = np.asarray(function(units.reshape(-1, *shape[1:])), np.float64)
        if answers.size != len(units) * math.prod(result):
            raise InputError("it mixes the events of a batch")
        blocks.append(sparse.csr_array(answers.reshape(len(units), -1)))
    return sparse.vstack(blocks, format="csc"), result


def require_size(size: int) -> None:
    if not 0 < size <= MAX_ELEMENTS:
        raise InputError(f"it has {size:,} values an event, and the limits are 1 and {MAX_ELEMENTS:,}")


def on_row(function: Probe, values: np.ndarray) -> np.ndarray:
    """Adding 0.0 turns -0.0 into it."""
    return np.asarray(function(values.astype(np.float32)[None]), np.float64)[0] + 0.0


def characterise(function: Probe, limit: float) -> Quantiser | Steps:
    """The node, without its place in a graph, of a quantiser that is level outside -limit to limit."""

    probe = partial(on_row, function)
    ends = np.array([-limit, limit], np.float32)
    if not np.isfinite(probe(ends)).all():
        raise InputError("its quantiser gives values that are not finite")
    if not (found := _uniform(probe, ends) or steps_of(function, ends)):
        raise InputError(f"its quantiser has over {MAX_LEVELS:,} levels that are not a power of two apart")
    if isinstance(found, Steps) and (np.diff(found.levels) < 0).any():
        raise InputError("its quantiser falls where its input rises")
    return found


def _uniform(probe: Probe, ends: np.ndarray) -> Quantiser | None:
    limits = probe(ends)
    coarse = math.frexp(np.abs(limits).max())[1]
    fraction = fraction_of(np.ldexp(limits, -coarse)) - coarse
    low, high = (int(limit) for limit in np.ldexp(limits, fraction))
    # Every edge of a short quantiser is tried, and a spread of a long one's, each with its two neighbours.
    codes = np.unique(np.linspace(low - 1, high + 1, 2 * MAX_LEVELS).round())
    marks = np.ldexp(np.concatenate([codes, codes + 0.5]), -fraction).astype(np.float32)
    tried = np.concatenate([marks, *(np.nextafter(marks[marks != 0], end) for end in ends), ends])
    answers = probe(tried)
    for rounding in ROUNDINGS:
        node = Quantiser("", (), 0, fraction, low, high, rounding)
        if np.array_equal(node(tried.astype(np.float64)), answers):
            return node
    return None


def steps_of(function: Probe, starts: np.ndarray) -> Steps | None:
    """Halves each span between rising float32 numbers whose results differ, until its ends are neighbours.

    None if there are too many steps.
    """

    def numbers(ranks: np.ndarray) -> np.ndarray:
        return np.copysign(np.abs(ranks).astype(np.int32).view(np.float32), ranks).astype(np.float64)

    ranks = np.abs(starts).view(np.int32) * np.sign(starts).astype(np.int64)
    levels = on_row(function, starts)
    while (wide := np.flatnonzero((np.diff(levels) != 0) & (np.diff(ranks) > 1))).size:
        if len(wide) >= MAX_LEVELS:
            return None
        middles = (ranks[wide] + ranks[wide + 1]) // 2
        found = on_row(function, numbers(middles))
        ranks, levels = np.insert(ranks, wide + 1, middles), np.insert(levels, wide + 1, found)
    rises = np.flatnonzero(np.diff(levels)) + 1
    return Steps("", (), 0, numbers(ranks[rises]), levels[[0, *rises]])
