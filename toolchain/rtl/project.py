"""Writes a pipeline as Verilog and VHDL: alkaid writes each stage's logic, and our top module joins the stages."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from alkaid.codegen.rtl.verilog import comb as verilog_logic
from alkaid.codegen.rtl.verilog import lookup as verilog_tables
from alkaid.codegen.rtl.vhdl import comb as vhdl_logic
from alkaid.codegen.rtl.vhdl import lookup as vhdl_tables
from alkaid.types import CombLogic, Op

from qtrigger.events.fixed import FixedFormat
from qtrigger.firmware_templates import render
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.rtl.cells import Cell, Opcode
from qtrigger.toolchain.rtl.pipeline import Pipeline
from qtrigger.toolchain.target import Target

_PRIMITIVES = ("multiplier", "mux", "shift_adder")


@dataclass(frozen=True)
class Port:
    """`column` is its place among an event's codes and thresholds."""

    name: str
    width: int
    signed: bool
    column: int


def input_ports(program: Program, names: Sequence[str]) -> list[Port]:
    """A port for each field that is sent, and then for each threshold."""
    bounds, threshold = program.bounds[0], program.threshold_format
    fields = [FixedFormat.holding(*ends) if any(ends) else None for ends in zip(bounds.low, bounds.high, strict=True)]
    named = [
        *zip(names, fields, strict=True),
        *((f"threshold{port}", threshold) for port in range(program.threshold_ports)),
    ]
    return [Port(name, kept.width, kept.signed, column) for column, (name, kept) in enumerate(named) if kept]


def write_rtl(
    folder: Path, name: str, program: Program, staged: Pipeline, names: Sequence[str], target: Target
) -> None:
    """`names` are those of the input fields."""
    ports = input_ports(program, names)
    by_column = {port.column: port.name for port in ports}
    # The first stage takes only the ports that it reads or passes on.
    used = {read for cell in staged.stages[0] for read in cell.reads} | set(staged.carried[1])
    carried = [[cell for cell in staged.carried[0] if cell in used], *staged.carried[1:]]
    logic, layers = zip(
        *(_logic(carried[at], cells, carried[at + 1]) for at, cells in enumerate(staged.stages)), strict=True
    )
    widths = [sum(cell.width for cell in cells) for cells in carried]
    values = {
        "name": name,
        "hash": program.hash,
        "inputs": ports,
        "columns": len(staged.carried[0]),
        "packed": [{"name": by_column.get(cell.data), "width": cell.width} for cell in carried[0]],
        "stages": [
            {"name": f"{name}_stage{at}", "reads": widths[at], "writes": widths[at + 1]} for at in range(len(logic))
        ],
        "held": carried[-1][0],
        "score": program.score_format,
        "fire_bits": program.threshold_ports,
        "patience": 2 * len(logic) + 16,
    }

    for language, suffix, stage_writer, table_writer in (
        ("verilog", "v", verilog_logic, verilog_tables),
        ("vhdl", "vhd", vhdl_logic, vhdl_tables),
    ):
        sources = folder / language
        sources.mkdir(parents=True)
        header = "`timescale 1 ns / 1 ps\n\n" if language == "verilog" else ""
        (sources / f"{name}.{suffix}").write_text(render(f"rtl/top.{suffix}", **values))
        for at, stage in enumerate(logic):
            (sources / f"{name}_stage{at}.{suffix}").write_text(
                header + stage_writer.comb_logic_gen(stage, f"{name}_stage{at}")
            )
        if tables := table_writer.lookup_source(list(logic)):
            (sources / f"{name}_tables.{suffix}").write_text(header + tables)
        for primitive in _PRIMITIVES:
            with resources.as_file(
                resources.files("alkaid") / f"codegen/rtl/{language}/source/{primitive}.{suffix}"
            ) as file:
                shutil.copyfile(file, sources / file.name)
    (folder / "layers.json").write_text(json.dumps(layers))
    (folder / "bench").mkdir()
    for bench in ("bench.cpp", "bench.vhd"):
        (folder / "bench" / bench).write_text(render(f"rtl/{bench}", **values))
    for script in ("vivado.tcl", "clock.xdc"):
        (folder / script).write_text(render(f"rtl/{script}", name=name, part=target.part, clock_ns=staged.clock_ns))


def _logic(reads: list[Cell], cells: list[Cell], writes: list[Cell]) -> tuple[CombLogic, list[str]]:
    """One stage in alkaid's form, with its own copy of the constants that it uses; and the layer of each wire."""
    ops = [Op((), Opcode.INPUT, (at,), cell.interval, 0.0, 0.0) for at, cell in enumerate(reads)]
    places = {cell: at for at, cell in enumerate(reads)}
    tables: list[object] = []

    def place(cell: Cell) -> int:
        if cell not in places:
            addresses = tuple(place(read) for read in cell.reads)
            data = len(tables) if cell.table else cell.data
            tables.extend([cell.lookup_table] if cell.table else [])
            places[cell] = len(ops)
            ops.append(Op(addresses, int(cell.opcode), (data,), cell.interval, 0.0, 0.0))
        return places[cell]

    for cell in cells:
        place(cell)
    outputs = [place(cell) for cell in writes]
    logic = CombLogic(
        (len(reads), len(writes)),
        [0] * len(reads),
        outputs,
        [0] * len(writes),
        [False] * len(writes),
        ops,
        1,
        1,
        tuple(tables),
    )
    return logic, [cell.layer for cell in places]
