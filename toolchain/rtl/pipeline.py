"""Cuts a Program's cells into clock stages, and estimates what they take."""

import math
from collections import defaultdict
from dataclasses import dataclass

from qtrigger.toolchain.hardware import Hardware, Resources
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.rtl.cells import REGISTER_NS, Cell, Opcode, finish_time
from qtrigger.toolchain.rtl.netlist import Netlist
from qtrigger.toolchain.rtl.tracing import trace


@dataclass(frozen=True)
class Pipeline:
    """Stage s computes `stages[s]` from `carried[s]`, and a register holds `carried[s + 1]` for the next.

    The first stage reads the ports, and the last register drives the outputs, so each stage is one cycle of latency.
    """

    clock_ns: float
    stages: list[list[Cell]]
    carried: list[list[Cell]]

    def stage_delays_ns(self) -> list[float]:
        return [_longest_path(cells) + REGISTER_NS for cells in self.stages]

    def estimate(self) -> Hardware:
        layers: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
        for cells, registers in zip(self.stages, self.carried[1:], strict=True):
            for cell in cells:
                layers[cell.layer][0] += cell.luts
                layers[cell.layer][2] += cell.dsps
            for cell in registers:
                layers[cell.layer][1] += cell.width
        by_layer = {name: Resources(round(lut), round(ff), round(dsp), 0) for name, (lut, ff, dsp) in layers.items()}
        return Hardware.of(
            source="estimate",
            describes="rtl",
            clock_ns=self.clock_ns,
            latency_cycles=len(self.stages),
            initiation_interval=1,
            slowest_stage_ns=max(self.stage_delays_ns()),
            used=Resources.total(by_layer.values()),
            layers=by_layer,
        )


def pipeline(program: Program, clock_ns: float) -> Pipeline:
    """The fewest stages in which every cell's modelled delay fits, made as even as they can be."""
    netlist = Netlist(clock_ns - REGISTER_NS)
    inputs, outputs = trace(program, netlist)
    needed = set(outputs)
    for cell in reversed(netlist.ready):
        needed.update(cell.reads if cell in needed else ())
    cells = [cell for cell in netlist.ready if cell in needed]

    short, long = min(max(cell.delay_ns for cell in cells), netlist.period_ns), netlist.period_ns
    count = max(_stages(cells, long).values()) + 1
    while long - short > 0.02:
        middle = (short + long) / 2
        short, long = (short, middle) if max(_stages(cells, middle).values()) < count else (middle, long)
    stage_of = _stages(cells, long)

    last_read = dict.fromkeys(outputs, count)
    for cell in cells:
        for read in cell.reads:
            last_read[read] = max(last_read.get(read, 0), stage_of[cell])
    stages: list[list[Cell]] = [[] for _ in range(count)]
    carried: list[list[Cell]] = [inputs, *([] for _ in range(count - 1)), outputs]
    for cell in (cell for cell in cells if cell.opcode == Opcode.INPUT or cell.low < cell.high):
        if cell.opcode != Opcode.INPUT:
            stages[stage_of[cell]].append(cell)
        for stage in range(stage_of[cell] + 1, min(last_read[cell] + 1, count)):
            carried[stage].append(cell)
    return Pipeline(clock_ns, stages, carried)


def _stages(cells: list[Cell], period_ns: float) -> dict[Cell, int]:
    done: dict[Cell, float] = {}
    for cell in cells:
        done[cell] = finish_time(max((done[read] for read in cell.reads), default=0.0), cell.delay_ns, period_ns)
    return {cell: max(math.ceil(time / period_ns - 1e-7) - 1, 0) for cell, time in done.items()}


def _longest_path(cells: list[Cell]) -> float:
    done: dict[Cell, float] = {}
    for cell in cells:
        done[cell] = max((done.get(read, 0.0) for read in cell.reads), default=0.0) + cell.delay_ns
    return max(done.values(), default=0.0)
