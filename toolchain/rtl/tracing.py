"""Turns each operation of a Program into cells."""

import numpy as np

from qtrigger.core.fixed_point import code_range, logarithmic_bin
from qtrigger.toolchain.adders import Terms, adder_graph
from qtrigger.toolchain.program.operations import Affine, Bounds, Cordic, Logarithm, Lookup, Multiply, Quantise
from qtrigger.toolchain.rtl.cells import LUT_INPUTS, Cell
from qtrigger.toolchain.rtl.netlist import Netlist, Sum


def trace_operation(netlist: Netlist, operation: object, sources: list[list[Sum]], bounds: list[Bounds]) -> list[Sum]:
    match operation:
        case Affine():
            return _affine(netlist, operation, [value for source in sources for value in source])
        case Quantise():
            return [_quantise(netlist, operation, value, bounds[0]) for value in sources[0]]
        case Multiply():
            pairs = zip(operation.left, operation.right, strict=True)
            return [netlist.product(sources[0][left], sources[1][right]) for left, right in pairs]
        case Lookup():
            pairs = zip(operation.picks, operation.which, strict=True)
            if operation.periodic:
                return [_periodic_lookup(netlist, sources[0][pick], operation.tables[at]) for pick, at in pairs]
            return [_lookup(netlist, sources[0][pick], operation.tables[at], operation.first) for pick, at in pairs]
        case Logarithm():
            return [Sum.of(_logarithm(netlist, netlist.plain(value), operation.mantissa_bits)) for value in sources[0]]
        case Cordic():
            limit = operation.bounds(*bounds).high
            turned = [
                _cordic(netlist, operation, x, y, angle, bounds[2], limit[at])
                for at, (x, y, angle) in enumerate(zip(*sources, strict=True))
            ]
            return [Sum.of(pair[part]) for part in (0, 1) for pair in turned]
    raise TypeError(f"unknown operation {operation!r}")


def _affine(netlist: Netlist, operation: Affine, values: list[Sum]) -> list[Sum]:
    def added(value: Sum) -> Sum:
        """One term and the constant, which waits to join the constants after it."""
        if len(value.terms) < 2:
            return value
        cell, unit = netlist.settle(value.plus(-value.constant))
        return Sum.of(cell).times(unit).plus(value.constant)

    # A sum that goes on once, by a power of two, joins the next sum's tree whole.
    magnitudes = np.abs(operation.weights)
    passes_on = np.bincount(operation.rows, 1 + (magnitudes & (magnitudes - 1) > 0), len(values)) <= 1
    values = [value if whole else added(value) for value, whole in zip(values, passes_on, strict=True)]
    arrivals = [max((netlist.ready[cell] for cell, _ in value.terms), default=0.0) for value in values]
    graph = adder_graph(operation.terms, [max(-value.low, value.high, 1) for value in values], arrivals)

    def total(terms: Terms) -> Sum:
        return Sum.total(values[index].times(weight) for index, weight in terms)

    for terms in graph.shared:
        value = total(terms)
        negative = all(weight < 0 for _, weight in value.terms)
        values.append(added(value.times(-1)).times(-1) if negative else added(value))
    return [total(terms).plus(int(bias)) for terms, bias in zip(graph.outputs, operation.bias, strict=True)]


def _quantise(netlist: Netlist, operation: Quantise, value: Sum, source: Bounds) -> Sum:
    shift = operation.shift(source)
    if operation.to_even(source):
        whole = netlist.plain(value)
        value = Sum.total([Sum.of(whole), Sum.of(netlist.bits(whole, shift, 0, 1))])
    value = value.plus(operation.added(source))
    # The constant's bits below all the terms' cannot carry into what is kept.
    idle = value.constant % min([1 << shift, *(abs(weight) for _, weight in value.terms)])
    value = value.plus(-idle)
    cell, unit = netlist.settle(value)
    zeros = unit.bit_length() - 1
    shifted = (
        netlist.bits(cell, shift - zeros) if shift >= zeros else netlist.join(cell, netlist.constant(0), zeros - shift)
    )
    return Sum.of(netlist.saturate(shifted, operation.format))


def _lookup(netlist: Netlist, value: Sum, table: np.ndarray, first: int) -> Sum:
    """The table takes in the address's constant, and the scale and sign of a lone term."""
    address, unit = value.terms[0] if len(value.terms) == 1 else netlist.settle(value.plus(-value.constant))
    places = [
        min(max(value.constant + unit * code, value.low), value.high) - first
        for code in range(address.low, address.high + 1)
    ]
    return netlist.lookup(address, table[places].tolist())


def _periodic_lookup(netlist: Netlist, value: Sum, table: np.ndarray) -> Sum:
    address = netlist.bits(netlist.plain(value.plus(-value.constant)), 0, 0, len(table) - 1)
    places = np.arange(address.low, address.high + 1) + value.constant % len(table)
    return netlist.lookup(address, table.take(places, mode="wrap").tolist())


def _logarithm(netlist: Netlist, code: Cell, mantissa_bits: int) -> Cell:
    """A table for each window of bits, and the highest window that holds a leading one is chosen."""
    window = max(LUT_INPUTS, mantissa_bits + 2)
    result = netlist.constant(0)
    for lowest in range(0, max(code.width - mantissa_bits, 1), window - mantissa_bits):
        part = netlist.bits(code, lowest, 0, (1 << window) - 1)
        bins = logarithmic_bin(np.arange(part.low, part.high + 1) << lowest, mantissa_bits)
        found = netlist.table(part, bins.tolist())
        result = (
            netlist.select(netlist.any_bit(netlist.bits(code, lowest + mantissa_bits)), found, result)
            if lowest
            else found
        )
    return result


def _cordic(
    netlist: Netlist, operation: Cordic, x: Sum, y: Sum, angle: Sum, angles: Bounds, limit: int
) -> tuple[Cell, Cell]:
    def steer(base: Cell, change: Cell, subtract: Cell) -> Cell:
        """`base` plus or minus `change` in one adder: the change's bits are turned over, and a one is carried in."""
        if subtract.low == subtract.high:
            return netlist.plain(
                Sum.total([Sum.of(base), Sum.of(change).times(1 - 2 * subtract.low)]).within(-limit, limit)
            )
        if change.low == change.high:
            either = netlist.select(subtract, netlist.constant(-change.low), change)
            return netlist.plain(Sum.total([Sum.of(base), Sum.of(either)]).within(-limit, limit))
        if not change.signed:
            change = netlist.select(subtract, netlist.plain(Sum.of(change).times(-1).plus(-1)), change)
        else:
            change = netlist.select(subtract, netlist.invert(change), change)
        doubled = Sum.total(Sum.of(netlist.join(cell, subtract, 1)) for cell in (base, change))
        return netlist.bits(netlist.plain(doubled.within(-2 * limit, 2 * limit + 1)), 1)

    fraction, zero = angles.fraction, netlist.constant(0)
    whole = netlist.plain(angle)
    left = netlist.bits(whole, 0, *code_range(fraction, signed=True))
    odd = netlist.bits(netlist.bits(netlist.plain(angle.plus(1 << fraction - 1)), fraction), 0, 0, 1)
    across, up = (steer(zero, netlist.plain(value), odd) for value in (x, y))
    for step, arctangent in enumerate(operation.arctangents(angles)):
        behind = netlist.sign(left)
        across, up = (
            steer(across, netlist.bits(up, step), netlist.invert(behind)),
            steer(up, netlist.bits(across, step), behind),
        )
        rotation = netlist.select(behind, netlist.constant(arctangent), netlist.constant(-arctangent))
        # A step towards zero ends no further from it than the step, or than it began less the step.
        bound = max(max(-left.low, left.high) - arctangent, arctangent)
        left = netlist.plain(Sum.total([Sum.of(left), Sum.of(rotation)]).within(-bound, bound))
    return across, up
