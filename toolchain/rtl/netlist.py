"""Builds cells from arithmetic on integers, folding constants, sharing equal cells and adding early terms first."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from qtrigger.core.fixed_point import FixedFormat, code_range
from qtrigger.toolchain.rtl.cells import Cell, Opcode, finish_time

# A DSP multiplies 18 signed bits.
_DSP_BITS = 18


@dataclass(frozen=True)
class Sum:
    """A constant plus cells times signed powers of two, not yet added up. `low` and `high` bound it."""

    terms: tuple[tuple[Cell, int], ...]
    constant: int
    low: int
    high: int

    @staticmethod
    def of(value: "Cell | int") -> "Sum":
        if isinstance(value, int):
            return Sum((), value, value, value)
        return Sum.of(value.low) if value.low == value.high else Sum(((value, 1),), 0, value.low, value.high)

    @staticmethod
    def total(parts: Iterable["Sum"]) -> "Sum":
        parts = list(parts)
        terms = tuple(term for part in parts for term in part.terms)
        return Sum(terms, *(sum(getattr(part, name) for part in parts) for name in ("constant", "low", "high")))

    def times(self, power: int) -> "Sum":
        low, high = sorted((self.low * power, self.high * power))
        return Sum(tuple((cell, weight * power) for cell, weight in self.terms), self.constant * power, low, high)

    def plus(self, constant: int) -> "Sum":
        return Sum.total([self, Sum.of(constant)])

    def within(self, low: int, high: int) -> "Sum":
        """The same sum, known to lie in this range."""
        low, high = max(low, self.low), min(high, self.high)
        return Sum.of(low) if low == high else Sum(self.terms, self.constant, low, high)


class Netlist:
    """`period_ns` is the time for logic in a clock cycle. New cells belong to `layer`."""

    def __init__(self, period_ns: float) -> None:
        self.period_ns, self.layer = period_ns, "input"
        self.ready: dict[Cell, float] = {}
        self._known: dict[tuple[object, ...], Cell] = {}

    def adopt(self, cell: Cell) -> Cell:
        """Takes in a cell that was made elsewhere, and is shared with no other."""
        self.ready[cell] = 0.0
        return cell

    def _cell(
        self, opcode: Opcode, reads: tuple[Cell, ...], data: int, low: int, high: int, table: tuple[int, ...] = ()
    ) -> Cell:
        if low == high and opcode not in (Opcode.CONSTANT, Opcode.INPUT):
            return self.constant(low)
        key = opcode, reads, data, low, high, table
        if key not in self._known:
            cell = self._known[key] = Cell(opcode, reads, data, low, high, self.layer, table)
            start = max([self.ready[read] for read in reads], default=0.0)
            self.ready[cell] = finish_time(start, cell.delay_ns, self.period_ns)
        return self._known[key]

    def input(self, port: int, low: int, high: int) -> Cell:
        return self._cell(Opcode.INPUT, (), port, low, high)

    def arrival(self, low: int, high: int, clock: int) -> Cell:
        """A value from other logic, which is in a register once that many clocks have passed."""
        cell = Cell(Opcode.INPUT, (), -1, low, high, self.layer)
        self.ready[cell] = clock * self.period_ns
        return cell

    def when(self, ages: Iterable[int]) -> Cell:
        return self._cell(Opcode.WHEN, (), 0, 0, 1, tuple(sorted(ages)))

    def constant(self, value: int) -> Cell:
        return self._cell(Opcode.CONSTANT, (), value, value, value)

    def recast(self, cell: Cell, like: Cell) -> Cell:
        """The same value with the range, and so the width, of another cell."""
        if (cell.low, cell.high) == (like.low, like.high):
            return cell
        return self._cell(Opcode.SLICE, (cell,), 0, like.low, like.high)

    def bits(self, cell: Cell, lowest: int, low: int | None = None, high: int | None = None) -> Cell:
        """The cell's bits from `lowest` up: all of them, or as many as the range `low` to `high` takes."""
        least, most = cell.low >> lowest, cell.high >> lowest
        if low is None or high is None or low <= least <= most <= high:
            low, high = least, most
        kept = FixedFormat.holding(low, high)
        if least == most:
            return self.constant((least - kept.range[0]) % (1 << kept.width) + kept.range[0])
        if (lowest, low, high) == (0, cell.low, cell.high):
            return cell
        if not cell.signed and lowest + kept.width > cell.width:
            return self.bits(cell, lowest)
        return self._cell(Opcode.SLICE, (cell,), lowest, low, high)

    def sign(self, cell: Cell) -> Cell:
        """1 if the cell is negative."""
        return self.bits(cell, cell.width - 1, 0, 1) if cell.signed else self.constant(0)

    def invert(self, cell: Cell) -> Cell:
        """Every bit turned over."""
        ones = -1 if cell.signed else (1 << cell.width) - 1
        low, high = (
            (ones - cell.high, ones - cell.low) if cell.low == cell.high else code_range(cell.width, cell.signed)
        )
        return self._cell(Opcode.NOT, (cell,), 0, low, high)

    def any_bit(self, cell: Cell) -> Cell:
        if cell.low == cell.high or not cell.low <= 0 <= cell.high:
            return self.constant(int(cell.low != 0))
        return self.bits(cell, 0, 0, 1) if cell.width == 1 else self._cell(Opcode.ANY, (cell,), 0, 0, 1)

    def select(self, key: Cell, if_set: Cell, if_clear: Cell) -> Cell:
        """By a key of one bit."""
        if key.low == key.high or if_set is if_clear:
            return if_set if key.low else if_clear
        return self._cell(
            Opcode.SELECT, (if_set, if_clear, key), 0, min(if_set.low, if_clear.low), max(if_set.high, if_clear.high)
        )

    def saturate(self, cell: Cell, kept: FixedFormat) -> Cell:
        low, high = kept.range
        if low <= cell.low and cell.high <= high:
            return cell
        if cell.low >= high or cell.high <= low:
            return self.constant(high if cell.low >= high else low)
        negative, top = self.sign(cell), self.bits(cell, kept.width - kept.signed)
        if cell.high <= high and not kept.signed:
            outside = negative
        elif cell.signed and kept.signed:
            all_set = self._cell(Opcode.ALL, (top,), 0, 0, 1) if top.low <= -1 <= top.high else self.constant(0)
            outside = self.select(all_set, self.constant(0), self.any_bit(top))
        else:
            outside = self.any_bit(top)
        limit = (
            self.select(negative, self.constant(low), self.constant(high)) if cell.high > high else self.constant(low)
        )
        return self.select(outside, limit, self.bits(cell, 0, max(low, cell.low), min(high, cell.high)))

    def table(self, address: Cell, entries: Sequence[int]) -> Cell:
        """There is an entry for each value of the address, from its lowest."""
        return self._cell(Opcode.LOOKUP, (address,), 0, min(entries), max(entries), tuple(entries))

    def lookup(self, address: Cell, entries: Sequence[int]) -> Sum:
        """A table of negative numbers is cheaper to subtract than to extend by its sign."""
        sign = -1 if max(entries) <= 0 else 1
        return Sum.of(self.table(address, [sign * entry for entry in entries])).times(sign)

    def product(self, first: Sum, second: Sum) -> Sum:
        (a, a_unit), (b, b_unit) = self.settle(first), self.settle(second)
        return self.multiply(a, b).times(a_unit * b_unit)

    def multiply(self, first: Cell, second: Cell) -> Sum:
        wider, other = (first, second) if first.width >= second.width else (second, first)
        if wider.width + (not wider.signed) > _DSP_BITS:
            cut = _DSP_BITS - 1
            upper, lower = self.bits(wider, cut), self.bits(wider, 0, 0, (1 << cut) - 1)
            return Sum.total([self.multiply(upper, other).times(1 << cut), self.multiply(lower, other)])
        corners = [a * b for a in (first.low, first.high) for b in (second.low, second.high)]
        low = max(min(corners), 0) if first is second else min(corners)
        return Sum.of(self._cell(Opcode.MULTIPLY, (first, second), 0, low, max(corners)))

    def join(self, upper: Cell, lower: Cell, shift: int) -> Cell:
        """`upper << shift` with an unsigned cell in the bits below it, which takes no logic."""
        low, high = (upper.low << shift) + lower.low, (upper.high << shift) + lower.high
        return self._cell(Opcode.ADD, (lower, upper), shift, low, high)

    def settle(self, value: Sum) -> tuple[Cell, int]:
        """Adds the sum up, as (cell, power of two). Terms that are ready first, and then small ones, meet first."""
        if not value.terms:
            return self.constant(value.constant), 1
        terms = list(value.terms)
        if value.constant or all(weight < 0 for _, weight in terms):
            unit = value.constant & -value.constant or min(abs(weight) for _, weight in terms)
            terms.append((self.constant(value.constant // unit), unit))

        def entry(order: int, cell: Cell, weight: int) -> tuple[float, int, int, Cell, int]:
            # Times within half an adder of each other count as equal, which lets terms of like size pair up.
            return round(self.ready[cell] * 1.6), cell.width + abs(weight).bit_length(), order, cell, weight

        heap = [entry(order, *term) for order, term in enumerate(terms)]
        heapq.heapify(heap)
        while len(heap) > 1:
            (*_, order, a, a_weight), (*_, b, b_weight) = heapq.heappop(heap), heapq.heappop(heap)
            heapq.heappush(heap, entry(order, *self._add(a, a_weight, b, b_weight, None if heap else value)))
        cell, unit = heap[0][3:]
        return self.bits(cell, 0, -(-value.low // unit), value.high // unit), unit

    def plain(self, value: Sum) -> Cell:
        cell, unit = self.settle(value)
        return cell if unit == 1 else self.join(cell, self.constant(0), unit.bit_length() - 1)

    def _add(self, a: Cell, a_weight: int, b: Cell, b_weight: int, whole: Sum | None) -> tuple[Cell, int]:
        """One adder. It gives a negative weight only for two, and takes the range of the `whole` if it is the last."""
        subtracts = (a_weight < 0) != (b_weight < 0)
        if a_weight < 0 if subtracts else abs(a_weight) > abs(b_weight):
            a, a_weight, b, b_weight = b, b_weight, a, a_weight
        unit = min(abs(a_weight), abs(b_weight)) * (1 if a_weight > 0 else -1)
        ends = [
            sorted((cell.low * weight // unit, cell.high * weight // unit))
            for cell, weight in ((a, a_weight), (b, b_weight))
        ]
        low, high = ends[0][0] + ends[1][0], ends[0][1] + ends[1][1]
        if whole:
            low, high = max(low, -(-whole.low // unit)), min(high, whole.high // unit)
        shift = abs(b_weight).bit_length() - abs(a_weight).bit_length()
        return self._cell(Opcode.SUBTRACT if subtracts else Opcode.ADD, (a, b), shift, low, high), unit
