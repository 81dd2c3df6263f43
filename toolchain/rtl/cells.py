"""Cells, which are operations of alkaid's intermediate form on integers, with their modelled area and delay.

The model is alkaid's, made stricter where it counts real logic as free: constant additions, ReLUs, wide ORs, and the
wire to a table. A product that goes to a DSP takes no longer than a DSP does.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

import numpy as np
from alkaid.trace.fixed_variable import LookupTable, TableSpec
from alkaid.trace.passes.surrogate import cost_lat_add, cost_lat_lut, cost_lat_mul, cost_lat_mux
from alkaid.types import QInterval

from qtrigger.events.fixed import FixedFormat

# Clock to output and set-up, which every stage pays.
REGISTER_NS = 0.25
_ROUTE_NS = 0.4
_DSP_NS = 3.4
# Yosys leaves narrower products in LUTs.
_DSP_LEAST_BITS = 9


class Opcode(IntEnum):
    INPUT = -1
    ADD = 0
    SUBTRACT = 1
    SLICE = 3
    CONSTANT = 5
    SELECT = 6
    MULTIPLY = 7
    LOOKUP = 8
    BITWISE = 9


NOT, ANY, ALL = range(3)


@dataclass(frozen=True, eq=False)
class Cell:
    """An integer from `low` to `high`. Alkaid reads it with `fraction` bits, which only a difference has."""

    opcode: Opcode
    reads: tuple["Cell", ...]
    data: int
    low: int
    high: int
    layer: str
    fraction: int = 0
    table: tuple[int, ...] = ()

    @cached_property
    def width(self) -> int:
        return FixedFormat.holding(self.low, self.high).width

    @property
    def signed(self) -> bool:
        return self.low < 0

    @cached_property
    def interval(self) -> QInterval:
        """Alkaid takes a width from floats, so wide ranges are given by powers of two that have the same width."""
        low, high = self.low, self.high
        if self.width > 32 or low == high:
            low, high = (-(1 << self.width - 1), 0) if self.signed else (0, 1 << self.width - 1)
        return QInterval(*(math.ldexp(value, -self.fraction) for value in (low, high, 1)))

    @property
    def lookup_table(self) -> LookupTable:
        return _lookup_table(self.table, self.reads[0].interval, self.interval)

    @property
    def dsps(self) -> int:
        return int(
            self.opcode == Opcode.MULTIPLY and self.width >= _DSP_LEAST_BITS and min(r.width for r in self.reads) > 1
        )

    @cached_property
    def delay_ns(self) -> float:
        intervals = [read.interval for read in self.reads]
        match self.opcode:
            case Opcode.ADD | Opcode.SUBTRACT:
                return self._adder[1]
            case Opcode.SELECT:
                return cost_lat_mux(intervals[0], intervals[1], 0, 6, 5)[1]
            case Opcode.MULTIPLY:
                return min(cost_lat_mul(*intervals, 1, 1)[1], _DSP_NS if self.dsps else math.inf)
            case Opcode.LOOKUP:
                return cost_lat_lut(intervals[0], None, 6, 5, skip_cost=True)[1] + _ROUTE_NS
            case Opcode.BITWISE if self.data != NOT:
                return 0.5 * math.ceil(math.log(self.reads[0].width, 6) - 1e-9)
        return 0.0

    @property
    def luts(self) -> float:
        match self.opcode:
            case Opcode.ADD | Opcode.SUBTRACT:
                return self._adder[0]
            case Opcode.SELECT:
                return self.width / 2
            case Opcode.MULTIPLY if not self.dsps:
                return cost_lat_mul(*(read.interval for read in self.reads), 1, 1)[0]
            case Opcode.LOOKUP:
                return _table_luts(self.table, self.reads[0].interval, self.interval)
            case Opcode.BITWISE if self.data != NOT:
                return math.ceil((self.reads[0].width - 1) / 5)
        return 0.0

    @cached_property
    def _adder(self) -> tuple[float, float]:
        first, second = self.reads
        subtracts = self.opcode == Opcode.SUBTRACT
        if not subtracts and not first.signed and first.width <= self.data:
            return 0.0, 0.0
        luts, delay = cost_lat_add(first.interval, second.interval, self.data, 1, 1, subtracts)
        return (luts, delay) if delay else cost_lat_add(second.interval, second.interval, 0, 1, 1)


def _lookup_table(entries: tuple[int, ...], address: QInterval, result: QInterval) -> LookupTable:
    return LookupTable(np.array(entries, np.int32), TableSpec(str(hash(entries)), result, sum(address.kif)))


@lru_cache(maxsize=1024)
def _table_luts(entries: tuple[int, ...], address: QInterval, result: QInterval) -> float:
    return cost_lat_lut(address, _lookup_table(entries, address, result), 6, 5)[0]


def finish_time(start_ns: float, delay_ns: float, period_ns: float) -> float:
    """When a cell is done. One that would straddle a clock edge waits for it; one too slow ends on the next."""
    if not delay_ns:
        return start_ns
    edge = math.ceil(start_ns / period_ns - 1e-9) * period_ns
    return start_ns + delay_ns if start_ns + delay_ns <= edge + 1e-9 else edge + min(delay_ns, period_ns)
