"""Cells, which are operations on integers, with their modelled area and delay.

The model is alkaid's, made stricter where it counts real logic as free: constant additions, ReLUs, wide ORs, and the
wire to a table. A product that goes to a DSP takes no longer than a DSP does.
"""

import math
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache

import numpy as np
from alkaid.trace.passes.surrogate import cost_lat_add, cost_lat_lut, cost_lat_mul
from alkaid.types import QInterval

from qtrigger.core.fixed_point import FixedFormat

# Clock to output and set-up, which every stage pays.
REGISTER_NS = 0.25
SELECT_NS = 0.5
LUT_INPUTS = 6
_ROUTE_NS = 0.4
_DSP_NS = 3.4
# Yosys leaves narrower products in LUTs.
_DSP_LEAST_BITS = 9


class Opcode(Enum):
    """What a cell gives, from the cells a, b and c that it reads."""

    INPUT = auto()  # Port number `data`.
    CONSTANT = auto()
    ADD = auto()  # a + (b << data).
    SUBTRACT = auto()  # a - (b << data), or for negative data (a << -data) - b.
    SLICE = auto()  # The bits of a from bit `data` up.
    SELECT = auto()  # a if c is set, and otherwise b.
    MULTIPLY = auto()
    LOOKUP = auto()  # table[a - a.low].
    NOT = auto()
    ANY = auto()
    ALL = auto()
    REGISTER = auto()  # Its source a clock ago. If it reads a cell, it changes only on clocks when that is set.
    WHEN = auto()  # A register that is set while some event's age, in clocks, is in `table`.


@dataclass(frozen=True, eq=False)
class Cell:
    """An integer from `low` to `high`."""

    opcode: Opcode
    reads: tuple["Cell", ...]
    data: int
    low: int
    high: int
    layer: str
    table: tuple[int, ...] = ()

    @cached_property
    def width(self) -> int:
        return FixedFormat.holding(self.low, self.high).width

    @property
    def signed(self) -> bool:
        return self.low < 0

    @property
    def clocked(self) -> bool:
        return self.opcode in (Opcode.REGISTER, Opcode.WHEN)

    @cached_property
    def interval(self) -> QInterval:
        """Alkaid takes a width from floats, so wide ranges are given by powers of two that have the same width."""
        low, high = self.low, self.high
        if self.width > 32 or low == high:
            low, high = (-(1 << self.width - 1), 0) if self.signed else (0, 1 << self.width - 1)
        return QInterval(float(low), float(high), 1.0)

    @property
    def dsps(self) -> int:
        return int(
            self.opcode == Opcode.MULTIPLY and self.width >= _DSP_LEAST_BITS and min(r.width for r in self.reads) > 1
        )

    @property
    def luts(self) -> float:
        return _table_luts(self.table) if self.opcode == Opcode.LOOKUP else self._cost[0]

    @cached_property
    def delay_ns(self) -> float:
        return self._cost[1]

    @cached_property
    def _cost(self) -> tuple[float, float]:
        match self.opcode, self.reads:
            case Opcode.ADD, (first, _) if not first.signed and first.width <= self.data:
                return 0.0, 0.0
            case Opcode.ADD | Opcode.SUBTRACT, (first, second):
                return _adder(first.interval, second.interval, self.data, self.opcode == Opcode.SUBTRACT)
            case Opcode.SELECT, _:
                return self.width / 2, SELECT_NS
            case Opcode.MULTIPLY, (first, second):
                luts, delay = cost_lat_mul(first.interval, second.interval, 1, 1)
                return (0.0, min(delay, _DSP_NS)) if self.dsps else (luts, delay)
            case Opcode.LOOKUP, (address,):
                return 0.0, cost_lat_lut(address.interval, None, LUT_INPUTS, 5, skip_cost=True)[1] + _ROUTE_NS
            case Opcode.ANY | Opcode.ALL, (bits,):
                return math.ceil((bits.width - 1) / 5), 0.5 * math.ceil(math.log(bits.width, LUT_INPUTS) - 1e-9)
        return 0.0, 0.0


@lru_cache(maxsize=1 << 14)
def _adder(first: QInterval, second: QInterval, shift: int, subtracts: bool) -> tuple[float, float]:
    luts, delay = cost_lat_add(first, second, shift, 1, 1, subtracts)
    return (luts, delay) if delay else cost_lat_add(second, second, 0, 1, 1)


@lru_cache(maxsize=1024)
def _table_luts(entries: tuple[int, ...]) -> float:
    """Each bit takes a LUT for each distinct run of 64 entries in which it changes, and one to join every eight."""
    run, width = 1 << LUT_INPUTS, FixedFormat.holding(min(entries), max(entries)).width
    padded = np.pad(np.array(entries, np.int64), (0, -len(entries) % run), mode="edge")
    words = np.packbits(padded >> np.arange(width)[:, None] & 1, axis=1).view(np.int64)
    counts = [len(set(row) - {0, -1}) for row in words.tolist()]
    return sum(count + count // 8 for count in counts) / (2 if len(entries) <= run // 2 else 1)


def finish_time(start_ns: float, delay_ns: float, period_ns: float) -> float:
    """When a cell is done. One that would straddle a clock edge waits for it; one too slow ends on the next."""
    if not delay_ns:
        return start_ns
    edge = next_edge(start_ns, period_ns) * period_ns
    return start_ns + delay_ns if start_ns + delay_ns <= edge + 1e-9 else edge + min(delay_ns, period_ns)


def next_edge(time_ns: float, period_ns: float) -> int:
    """The first clock edge at or after a time."""
    return math.ceil(time_ns / period_ns - 1e-7)


def needed_for(outputs: "list[Cell]", sources: "dict[Cell, list[Cell]] | None" = None) -> set[Cell]:
    """The cells that the outputs depend on, through what each reads and through any further `sources` that it has."""
    needed, waiting = set(outputs), list(outputs)
    for cell in waiting:
        for read in (*cell.reads, *(sources or {}).get(cell, ())):
            if read not in needed:
                needed.add(read)
                waiting.append(read)
    return needed
