"""Schedules a Program's cells in clock stages, and estimates what the result takes."""

from collections import defaultdict
from dataclasses import dataclass

from qtrigger.toolchain.hardware import Hardware
from qtrigger.toolchain.parts import Resources
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.rtl.cells import REGISTER_NS, Cell, Opcode, finish_time, needed_for, next_edge
from qtrigger.toolchain.rtl.loops import Loop
from qtrigger.toolchain.rtl.netlist import Netlist, Sum
from qtrigger.toolchain.rtl.registers import Wiring
from qtrigger.toolchain.rtl.tracing import trace_operation


@dataclass(frozen=True)
class Pipeline:
    """A clocked design. Each of its `cells` comes after those that it reads, and a register takes its `sources` entry.

    The first stage reads the ports and registers drive the `outputs`, which are the Program's and then the fire bits.
    Events may enter any multiple of `initiation_interval` clocks apart.
    """

    clock_ns: float
    latency_cycles: int
    initiation_interval: int
    cells: list[Cell]
    sources: dict[Cell, Cell]
    outputs: list[Cell]

    def slowest_stage_ns(self) -> float:
        done: dict[Cell, float] = {}
        for cell in self.cells:
            done[cell] = 0.0 if cell.clocked else max((done[read] for read in cell.reads), default=0.0) + cell.delay_ns
        return max(done.values()) + REGISTER_NS

    def estimate(self) -> Hardware:
        layers: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
        for cell in self.cells:
            used = layers[cell.layer]
            used[:] = used[0] + cell.luts, used[1] + cell.width * cell.clocked, used[2] + cell.dsps
        by_layer = {name: Resources(round(lut), round(ff), round(dsp), 0) for name, (lut, ff, dsp) in layers.items()}
        return Hardware.of(
            source="estimate",
            describes="rtl",
            clock_ns=self.clock_ns,
            latency_cycles=self.latency_cycles,
            initiation_interval=self.initiation_interval,
            slowest_stage_ns=self.slowest_stage_ns(),
            used=Resources.total(by_layer.values()),
            layers=by_layer,
        )


def pipeline(program: Program, clock_ns: float, initiation_interval: int = 1) -> Pipeline:
    """The fewest stages in which every cell's modelled delay fits. With an interval above 1, loops are folded."""
    folded, period_ns = program.loops if initiation_interval > 1 else (), clock_ns - REGISTER_NS
    loops = [Loop(program, spans, period_ns, initiation_interval) for spans in folded]
    # How many places a loop's input comes from is known only once all is scheduled.
    while True:
        wiring = Wiring(period_ns, initiation_interval if loops else 1)
        staged = _scheduled(program, clock_ns, loops, wiring)
        slower = [loop.allow_for(wiring.choices_ns[loop]) for loop in loops]
        if not any(slower) or staged.slowest_stage_ns() <= clock_ns + 1e-6:
            return staged


def _scheduled(program: Program, clock_ns: float, loops: list[Loop], wiring: Wiring) -> Pipeline:
    netlist = Netlist(clock_ns - REGISTER_NS)
    iterations = {
        start: (stop, loop) for spans, loop in zip(program.loops, loops, strict=False) for start, stop in spans
    }
    outputs = _trace(program, netlist, iterations)
    needed = needed_for(
        [*outputs, *(cell for loop in loops for iteration in loop.iterations for cell in iteration.inputs.values())]
    )
    cells = [cell for cell in netlist.ready if cell in needed]
    arrivals = {
        cell: next_edge(netlist.ready[cell], netlist.period_ns) for cell in cells if cell.opcode == Opcode.INPUT
    }
    stages = _stages(cells, arrivals, netlist.period_ns if loops else _even_period(cells, arrivals, netlist.period_ns))
    latency = max(stages[cell] for cell in outputs) + 1
    return Pipeline(clock_ns, latency, wiring.interval, *wiring.connect(cells, stages, loops, outputs, latency))


def _trace(program: Program, netlist: Netlist, iterations: dict[int, tuple[int, Loop]]) -> list[Cell]:
    """The outputs, then the fire bits. The ports are the codes, then the thresholds."""
    ranges = [*zip(program.bounds[0].low, program.bounds[0].high, strict=True)]
    ranges += [program.threshold_format.range] * program.threshold_ports
    ports = [Sum.of(netlist.input(port, *ends)) for port, ends in enumerate(ranges)]
    tensors, index = {0: ports[: program.bounds[0].size]}, 1
    while index < len(program.operations):
        operation = program.operations[index]
        netlist.layer = operation.layer
        if index in iterations:
            stop, loop = iterations[index]
            index, values = stop - 1, loop.schedule(netlist, tensors)
        else:
            sources = [tensors[source] for source in operation.sources]
            values = trace_operation(netlist, operation, sources, program.sources(operation))
        bounds = program.bounds[index]
        tensors[index] = [value.within(*ends) for value, *ends in zip(values, bounds.low, bounds.high, strict=True)]
        index += 1
    outputs = [netlist.plain(value) for value in tensors[index - 1]]
    netlist.layer, score = "compare", Sum.of(outputs[program.compared])
    margins = [netlist.plain(Sum.total([score, port.times(-1)])) for port in ports[program.bounds[0].size :]]
    return [*outputs, *(netlist.invert(netlist.sign(margin)) for margin in margins)]


def _even_period(cells: list[Cell], arrivals: dict[Cell, int], period_ns: float) -> float:
    """The shortest period that takes no more stages, which makes them as even as they can be."""
    short, long = min(max(cell.delay_ns for cell in cells), period_ns), period_ns
    last = max(_stages(cells, arrivals, long).values())
    while long - short > 0.02:
        middle = (short + long) / 2
        short, long = (short, middle) if max(_stages(cells, arrivals, middle).values()) <= last else (middle, long)
    return long


def _stages(cells: list[Cell], arrivals: dict[Cell, int], period_ns: float) -> dict[Cell, int]:
    done: dict[Cell, float] = {}
    stages: dict[Cell, int] = {}
    for cell in cells:
        start = max([done[read] for read in cell.reads], default=arrivals.get(cell, 0) * period_ns)
        done[cell] = finish_time(start, cell.delay_ns, period_ns)
        stages[cell] = max(
            next_edge(done[cell], period_ns) - 1, arrivals.get(cell, 0), *[stages[read] for read in cell.reads]
        )
    return stages
