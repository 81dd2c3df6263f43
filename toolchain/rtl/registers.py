"""Joins scheduled cells into one clocked design, with the registers and multiplexers that the schedule implies."""

from collections import defaultdict
from dataclasses import replace

from qtrigger.toolchain.rtl.cells import Cell, Opcode, needed_for
from qtrigger.toolchain.rtl.loops import Loop
from qtrigger.toolchain.rtl.netlist import Netlist


class Wiring:
    """Gives each scheduled cell a wire of the design. An event's age is the number of clocks since it entered.

    `choices_ns` has, for each loop, the delay of the slowest multiplexer that each of its inputs was given.
    """

    def __init__(self, period_ns: float, interval: int) -> None:
        self.interval, self._control = interval, Netlist(period_ns)
        self.choices_ns: defaultdict[Loop, dict[Cell, float]] = defaultdict(dict)
        self._sources: dict[Cell, Cell] = {}
        self._registers: dict[tuple[Cell, Cell | None], Cell] = {}

    def connect(
        self, cells: list[Cell], stages: dict[Cell, int], loops: list[Loop], outputs: list[Cell], latency: int
    ) -> tuple[list[Cell], dict[Cell, Cell], list[Cell]]:
        """The design's cells in order, its registers' sources, and its outputs."""
        copies = [
            (loop, [iteration for iteration in loop.iterations if iteration.copy == copy])
            for loop in loops
            for copy in sorted({iteration.copy for iteration in loop.iterations})
        ]
        # A body may read its own results, so their registers come first and get their sources last.
        wires: dict[Cell, Cell] = {}
        results = [[self._new_register(cell) for cell in loop.outputs] for loop, _ in copies]
        for (_, iterations), registers in zip(copies, results, strict=True):
            wires |= {
                cell: register
                for iteration in iterations
                for cell, register in zip(iteration.results, registers, strict=True)
            }

        def at(cell: Cell, age: int) -> Cell:
            return self._kept(wires[cell], stages[cell], age)

        for cell in (cell for cell in cells if cell not in wires):
            wires[cell] = self._rewired(cell, [at(read, stages[cell]) for read in cell.reads])
        for (loop, iterations), registers in zip(copies, results, strict=True):
            body: dict[Cell, Cell] = {}
            last = loop.length - 1
            for cell, stage in loop.stages.items():
                if cell.opcode == Opcode.INPUT:
                    given = [
                        (iteration.start + stage, at(iteration.inputs[cell], iteration.start + stage))
                        for iteration in iterations
                    ]
                    body[cell], delays = self._chosen(cell, given), self.choices_ns[loop]
                    delays[cell] = max(delays.get(cell, 0.0), self._control.ready[body[cell]])
                else:
                    body[cell] = self._rewired(
                        cell, [self._delayed(body[read], stage - loop.stages[read]) for read in cell.reads]
                    )
            for cell, register in zip(loop.outputs, registers, strict=True):
                self._sources[register] = self._delayed(body[cell], last - loop.stages[cell])
        ends = [at(cell, latency) for cell in outputs]
        needed = needed_for(ends, {register: [source] for register, source in self._sources.items()})
        sources = {register: source for register, source in self._sources.items() if register in needed}
        return [cell for cell in self._control.ready if cell in needed], sources, ends

    def _rewired(self, cell: Cell, reads: list[Cell]) -> Cell:
        return self._control.adopt(replace(cell, reads=tuple(reads)))

    def _new_register(self, like: Cell, enable: Cell | None = None) -> Cell:
        return self._control.adopt(
            Cell(Opcode.REGISTER, (enable,) if enable else (), 0, like.low, like.high, like.layer)
        )

    def _register(self, wire: Cell, enable: Cell | None = None) -> Cell:
        if wire.low == wire.high:
            return wire
        if (wire, enable) not in self._registers:
            register = self._registers[wire, enable] = self._new_register(wire, enable)
            self._sources[register] = wire
        return self._registers[wire, enable]

    def _delayed(self, wire: Cell, clocks: int) -> Cell:
        for _ in range(clocks):
            wire = self._register(wire)
        return wire

    def _kept(self, wire: Cell, made: int, wanted: int) -> Cell:
        """Delays a wire from clock `made` to clock `wanted`. One register can hold it until the next event's is due."""
        if self.interval == 1 or wanted - made < 2:
            return self._delayed(wire, wanted - made)
        # A flag for age 0 could not be a register.
        wire, made = (wire, made) if made else (self._register(wire), 1)
        for age in range(made, wanted, self.interval):
            wire = self._register(wire, self._control.when([age]))
        return wire

    def _chosen(self, like: Cell, given: list[tuple[int, Cell]]) -> Cell:
        """A body's input, which is each of the `given` wires while an event has its age."""
        netlist = self._control
        ages: dict[Cell, list[int]] = {}
        netlist.layer = like.layer
        if len(given) > 2 and all(wire.low == wire.high for _, wire in given):
            index = netlist.when([age for age, _ in given[1::2]])
            for bit in range(1, (len(given) - 1).bit_length()):
                flag = netlist.when([age for at, (age, _) in enumerate(given) if at >> bit & 1])
                index = netlist.join(flag, index, bit)
            return netlist.recast(
                netlist.table(index, [given[at % len(given)][1].low for at in range(index.high + 1)]), like
            )
        for age, wire in given:
            ages.setdefault(netlist.constant(wire.low) if wire.low == wire.high else wire, []).append(age)

        def among(wires: list[Cell]) -> Cell:
            if len(wires) == 1:
                return wires[0]
            half = len(wires) // 2
            key = netlist.when([age for wire in wires[:half] for age in ages[wire]])
            return netlist.select(key, among(wires[:half]), among(wires[half:]))

        return netlist.recast(among(list(ages)), like)
