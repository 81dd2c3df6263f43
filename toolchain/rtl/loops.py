"""Folds a loop: its body is built in a few copies, and each iteration takes a free clock cycle of one of them."""

import math
from dataclasses import dataclass, fields

import numpy as np

from qtrigger.core.errors import InternalError
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.program.operations import Affine, Bounds, Operation
from qtrigger.toolchain.rtl.cells import SELECT_NS, Cell, Opcode, finish_time, needed_for, next_edge
from qtrigger.toolchain.rtl.netlist import Netlist, Sum
from qtrigger.toolchain.rtl.tracing import trace_operation

# Iterations mostly take an input from the same few places, so the first plan allows for two levels of multiplexers.
_CHOICE_NS = 2 * SELECT_NS


@dataclass(frozen=True)
class Iteration:
    """One use of a body by an event whose age is `start` clocks, with the cell that it gives to each input."""

    start: int
    copy: int
    inputs: dict[Cell, Cell]
    results: list[Cell]


class Loop:
    """The body's `cells` with the `stages` that they are in, and the `iterations` that have been scheduled on it."""

    def __init__(self, program: Program, spans: tuple[tuple[int, int], ...], period_ns: float, interval: int) -> None:
        self._program, self._interval = program, interval
        self._starts = [start for start, _ in spans]
        self._netlist = Netlist(period_ns)
        # For each input and each iteration: an (operation, element) outside the iteration, or a constant.
        self._feeds: dict[Cell, list[tuple[int, int]] | list[int]] = {}
        self.iterations: list[Iteration] = []
        self._choice_ns: dict[Cell, float] = {}
        _require_alike(program, spans)
        self.outputs = [self._netlist.plain(value) for value in self._trace(spans[0][1] - spans[0][0])]
        needed = needed_for(self.outputs)
        self.cells = [cell for cell in self._netlist.ready if cell in needed]
        self.stages = self._latest_stages()

    def allow_for(self, choices_ns: dict[Cell, float]) -> bool:
        """Whether the multiplexer before some input was slower than planned. If so, the next plan has time for it."""
        slower = {
            cell: delay for cell, delay in choices_ns.items() if delay > self._choice_ns.get(cell, _CHOICE_NS) + 1e-9
        }
        self._choice_ns |= slower
        self.stages, self.iterations = self._latest_stages(), []
        return bool(slower)

    def _latest_stages(self) -> dict[Cell, int]:
        """Schedules each cell as late as possible, which shortens the path from one iteration's result to the next."""
        period_ns, after = self._netlist.period_ns, dict.fromkeys(self.cells, 0.0)
        for cell in reversed(self.cells):
            after[cell] = finish_time(
                after[cell],
                self._choice_ns.get(cell, _CHOICE_NS) if cell.opcode == Opcode.INPUT else cell.delay_ns,
                period_ns,
            )
            for read in cell.reads:
                after[read] = max(after[read], after[cell])
        clocks = {cell: max(next_edge(time, period_ns), 1) for cell, time in after.items()}
        length = max(clocks.values())
        return {cell: length - count for cell, count in clocks.items()}

    @property
    def length(self) -> int:
        return max(self.stages.values()) + 1

    def schedule(self, netlist: Netlist, tensors: dict[int, list[Sum]]) -> list[Sum]:
        """Starts the next iteration once its inputs are in registers and a copy is free, and gives its results."""
        number, inputs = len(self.iterations), {}
        for cell in (cell for cell in self.cells if cell in self._feeds):
            feed = self._feeds[cell][number]
            inputs[cell] = netlist.plain(Sum.of(feed) if isinstance(feed, int) else tensors[feed[0]][feed[1]])
        ready = [
            next_edge(netlist.ready[given], netlist.period_ns) - self.stages[cell] for cell, given in inputs.items()
        ]
        taken = {(iteration.copy, iteration.start % self._interval) for iteration in self.iterations}
        earliest, copies = max([1, *ready]), math.ceil(len(self._starts) / self._interval)
        start, copy = next(
            (start, copy)
            for start in range(earliest, earliest + self._interval)
            for copy in range(copies)
            if (copy, start % self._interval) not in taken
        )
        end = start + self.length
        results = [netlist.arrival(cell.low, cell.high, end) for cell in self.outputs]
        self.iterations.append(Iteration(start, copy, inputs, results))
        return [Sum.of(cell) for cell in results]

    def _trace(self, length: int) -> list[Sum]:
        program = self._program
        tensors: list[list[Sum]] = []
        for place in range(length):
            operations = [program.operations[start + place] for start in self._starts]
            self._netlist.layer, sources, bounds = operations[0].layer, [], []
            for indices in zip(*(operation.sources for operation in operations), strict=True):
                bounds.append(self._hull(indices))
                inside = indices[0] - self._starts[0]
                sources.append(tensors[inside] if inside >= 0 else self._inputs(indices, bounds[-1]))
            affines = [operation for operation in operations if isinstance(operation, Affine)]
            if any(not _equal(each, affines[0]) for each in affines):
                values = self._varying_affine(affines, [value for source in sources for value in source])
            else:
                values = trace_operation(self._netlist, operations[0], sources, bounds)
            result = self._hull(tuple(start + place for start in self._starts))
            tensors.append([value.within(*ends) for value, *ends in zip(values, result.low, result.high, strict=True)])
        return tensors[-1]

    def _hull(self, indices: tuple[int, ...]) -> Bounds:
        each = [self._program.bounds[index] for index in indices]
        low, high = np.minimum.reduce([one.low for one in each]), np.maximum.reduce([one.high for one in each])
        return Bounds(low, high, each[0].fraction)

    def _inputs(self, indices: tuple[int, ...], bounds: Bounds) -> list[Sum]:
        ends = enumerate(zip(bounds.low, bounds.high, strict=True))
        return [self._input([(index, element) for index in indices], low, high) for element, (low, high) in ends]

    def _input(self, feeds: list[tuple[int, int]] | list[int], low: int, high: int) -> Sum:
        cell = self._netlist.input(len(self._feeds), low, high)
        self._feeds[cell] = feeds
        return Sum.of(cell)

    def _varying_affine(self, iterations: list[Affine], values: list[Sum]) -> list[Sum]:
        """Weights that change from iteration to iteration are inputs, so they take multipliers."""

        def varying(constants: np.ndarray) -> Sum:
            return self._input(constants.tolist(), int(constants.min()), int(constants.max()))

        netlist, weights = self._netlist, np.array([iteration.matrix(len(values)) for iteration in iterations])
        results = [[varying(biases)] for biases in np.array([iteration.bias for iteration in iterations]).T]
        for row, column in np.argwhere(weights.any(axis=0)):
            results[column].append(netlist.product(values[row], varying(weights[:, row, column])))
        return [Sum.total(terms) for terms in results]


def _equal(first: Operation, second: Operation, ignoring: tuple[str, ...] = ()) -> bool:
    names = [field.name for field in fields(first) if field.name not in ("layer", "sources", *ignoring)]
    return first.kind == second.kind and all(
        np.array_equal(getattr(first, name), getattr(second, name)) for name in names
    )


def _require_alike(program: Program, spans: tuple[tuple[int, int], ...]) -> None:
    def wiring(start: int, stop: int) -> list[object]:
        return [
            [
                (max(source - start, -1), program.bounds[source].size, program.bounds[source].fraction)
                for source in step.sources
            ]
            for step in program.operations[start:stop]
        ] + [program.bounds[stop - 1].size]

    for start, stop in spans:
        pairs = zip(program.operations[start:stop], program.operations[spans[0][0] :], strict=False)
        alike = all(_equal(*pair, ignoring=("rows", "columns", "weights", "bias")) for pair in pairs)
        read_within = any(start <= source < stop - 1 for step in program.operations[stop:] for source in step.sources)
        if not alike or read_within or wiring(start, stop) != wiring(*spans[0]):
            raise InternalError(f"operations {start} to {stop - 1} are not an iteration like the first of their loop.")
