"""Float32 steps that end in a quantiser, reproduced to the bit in integers.

Batch normalisation and then a quantiser, say, is a staircase in the integer sum before them. Its edges are found by
bisection on the float32 computation itself. Nearly always one multiplication and a shift hit every edge; where they
do not, they give an estimate that comparisons with the edges correct.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from qtrigger.core.fixed_point import FixedFormat, fraction_of
from qtrigger.toolchain.lowering.graph_forms import PendingSum, quantised
from qtrigger.toolchain.lowering.linear import narrow, selection, tabulate
from qtrigger.toolchain.program import Draft, Tensor

MAX_TABLE = 1 << 12
# Constants pass through float64 on their way into a Program.
_CONSTANT_BITS = 50
_NO_LIMIT = 1 << 62


@dataclass(frozen=True)
class _Stairs:
    """Element j, which runs from `low[j]` to `high[j]`, reaches step k at code `edges[j, k - 1]`."""

    edges: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def steps(self) -> np.ndarray:
        return np.arange(1, self.edges.shape[1] + 1)

    def offsets(self, slopes: np.ndarray, unit: int) -> tuple[np.ndarray, np.ndarray]:
        """For `(slope * code + offset) // unit`: the least offset to reach each step, and the least to do so early."""
        at_edge = self.steps * unit - slopes[:, None] * self.edges
        return (
            np.where(self.edges <= self.high[:, None], at_edge, -_NO_LIMIT),
            np.where(self.edges > self.low[:, None], at_edge + slopes[:, None], _NO_LIMIT),
        )

    def best_slopes(self) -> np.ndarray:
        """Those that leave the most room for an offset. The room is concave in the slope, so bisection finds them."""
        rows = np.arange(len(self.edges))
        least, most = np.full(len(rows), -60.0), np.full(len(rows), np.log2(len(self.steps)))
        for _ in range(48):
            middle = (least + most) / 2
            needed, early = self.offsets(2.0**middle, 1)
            grows = self.edges[rows, needed.argmax(axis=1)] >= self.edges[rows, early.argmin(axis=1)]
            least, most = np.where(grows, middle, least), np.where(grows, most, middle)
        return 2.0**most

    def line(self) -> tuple[np.ndarray, np.ndarray]:
        """The shortest slopes and offsets whose floor hits every edge, or else is never above the staircase."""
        rises = ((self.edges > self.low[:, None]) & (self.edges <= self.high[:, None])).any(axis=1)
        best = self.best_slopes() * rises
        slopes, offsets, found = np.zeros(len(best)), (self.edges <= self.low[:, None]).sum(axis=1) * 1.0, ~rises
        reach = max((best * (np.maximum(-self.low, self.high) + 1)).max(), len(self.steps))
        for shift in range(max(_CONSTANT_BITS - int(np.log2(reach)), 1)):
            whole = np.rint(best * 2.0**shift).astype(np.int64)
            needed, early = self.offsets(whole, 1 << shift)
            offset = early.min(axis=1) - 1
            fits = offset >= needed.max(axis=1)
            slopes[~found], offsets[~found] = (each[~found] * 2.0**-shift for each in (whole, offset))
            # A slope this long is within a thousandth of a code at every edge, so no longer one will fit.
            found |= fits | (whole > np.ptp(self.edges, axis=1) * 1024.0 + 1024)
            if found.all():
                break
        return slopes, offsets


def lower_staircase(
    draft: Draft, layer: str, sums: Tensor, level: Callable[[np.ndarray], np.ndarray], levels: np.ndarray
) -> PendingSum:
    """`levels[level(codes)]`, where `level` takes a row of codes for each element and is monotone along each.

    The `levels` may have a row for each element.
    """
    ends = np.column_stack([sums.bounds.low, sums.bounds.high]).astype(np.int64)
    reached = level(ends).astype(np.int64)
    first, count = reached.min(), np.ptp(reached)
    levels = np.atleast_2d(levels)[:, first : first + count + 1]
    if not count:
        return PendingSum.of(sums).times(0).plus(levels[:, 0])
    signs = np.where(reached[:, 1] >= reached[:, 0], 1, -1)
    low, high = np.sort(ends * signs[:, None]).T
    below, edges = np.repeat(low[:, None] - 1, count, axis=1), np.repeat(high[:, None] + 1, count, axis=1)
    while (open_spans := edges - below > 1).any():
        middle = (below + edges) // 2
        there = level(middle * signs[:, None]) - first > np.arange(count)
        below, edges = np.where(open_spans & ~there, middle, below), np.where(open_spans & there, middle, edges)
    step = _step(draft, layer, PendingSum.of(sums).times(signs * 2.0**sums.fraction), _Stairs(edges, low, high))
    if len(np.unique(np.diff(levels))) == 1:
        return step.times(levels[0, 1] - levels[0, 0]).plus(levels[:, 0])
    return _read(draft, layer, step, lambda places: levels[:, places], fraction_of(levels))


def _read(
    draft: Draft, layer: str, places: PendingSum, entries: Callable[[np.ndarray], np.ndarray], fraction: int
) -> PendingSum:
    """`entries(places)` gives one row for all elements, or one for each."""
    address = places.written(draft, layer)
    each = np.arange(address.size)
    which = each % len(entries(np.zeros(1, np.int64)))
    return PendingSum.of(
        tabulate(draft, layer, address, each, lambda at: entries(at.astype(np.int64)), fraction, which)
    )


def _step(draft: Draft, layer: str, codes: PendingSum, stairs: _Stairs) -> PendingSum:
    """How many edges each code has reached."""
    edges, count = stairs.edges, len(stairs.steps)
    slopes, offsets = stairs.line()
    estimates = np.floor(slopes[:, None] * edges + offsets[:, None]).clip(0, count)
    short = np.where(edges <= stairs.high[:, None], stairs.steps - estimates, 0).max(axis=1)
    span = int(np.ptp(edges, axis=1).max()) + 1
    if short.max() > 1 and span < MAX_TABLE:
        starts = edges[:, :1] - 1
        address = quantised(draft, layer, codes.plus(-starts[:, 0]).written(draft, layer), 0, 0, span, "down")
        tables = np.array([np.searchsorted(row, np.arange(span + 1), side="right") for row in edges - starts])
        return _read(draft, layer, address, lambda places: tables[:, places], 0)
    estimate = quantised(draft, layer, codes.times(slopes).plus(offsets).written(draft, layer), 0, 0, count, "down")
    wrong = np.flatnonzero(short > 0)
    if not len(wrong):
        return estimate
    picks = selection(len(edges), wrong)
    padded = np.column_stack([edges[wrong], stairs.high[wrong] + 1])
    for jump in 1 << np.arange(int(short.max()).bit_length())[::-1]:
        ahead = estimate.through(picks).plus(jump - 1.0)
        edge = _read(draft, layer, ahead, lambda places: padded[:, np.minimum(places, count)], 0)
        margin = codes.through(picks).plus(edge.times(-1)).plus(1.0).written(draft, layer)
        passed = narrow(draft, layer, margin, FixedFormat(1, 0, signed=False))
        estimate = estimate.plus(PendingSum.of(passed).through(picks.T).times(float(jump)))
    return quantised(draft, layer, estimate.written(draft, layer), 0, 0, count, "down")
