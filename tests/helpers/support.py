"""What several test files share: a plain reading of a Program, random Programs, and a way to run the command."""

import math
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from qtrigger.events.errors import InputError
from qtrigger.events.fixed import FixedFormat
from qtrigger.toolchain.operations import Affine, Cordic, Logarithm, Lookup, Multiply, Quantise
from qtrigger.toolchain.program import Draft
from qtrigger.toolchain.rtl.project import input_ports


def missing(reason):
    """Skips on a user's machine; in CI everything must run."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def needs(tool):
    if not shutil.which(tool):
        missing(f"{tool} is not on PATH")


def run(*arguments, **options):
    command = [sys.executable, "-m", "qtrigger", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def interpret(program, event):
    """Every tensor of a Program for one event, in Python's unbounded integers, straight from docs/formats.md."""
    tensors = [[int(code) for code in event]]
    for step in program.operations[1:]:
        given, bounds = [tensors[source] for source in step.sources], program.sources(step)
        if step.kind == "affine":
            flat = [code for tensor in given for code in tensor]
            columns = zip(step.weights.T.tolist(), step.bias.tolist(), strict=True)
            result = [sum(w * x for w, x in zip(column, flat, strict=True)) + bias for column, bias in columns]
        elif step.kind == "quantise":
            unit, (low, high) = 2 ** (bounds[0].fraction - step.format.fraction), step.format.range
            result = [min(max((2 * x + unit * step.nearest) // (2 * unit), low), high) for x in given[0]]
        elif step.kind == "multiply":
            result = [given[0][a] * given[1][b] for a, b in zip(step.left, step.right, strict=True)]
        elif step.kind == "lookup":
            result = [
                int(table[given[0][pick] - step.first]) for pick, table in zip(step.picks, step.tables, strict=True)
            ]
        elif step.kind == "logarithm":
            drops = [max(x.bit_length() - 1 - step.mantissa_bits, 0) for x in given[0]]
            result = [drop * 2**step.mantissa_bits + x // 2**drop for x, drop in zip(given[0], drops, strict=True)]
        else:
            pairs = [_turn(*each, 2 ** bounds[2].fraction, step.iterations) for each in zip(*given, strict=True)]
            result = [pair[part] for part in (0, 1) for pair in pairs]
        tensors.append(result)
    return tensors


def _turn(x, y, angle, half_turn, iterations):
    whole = (2 * angle + half_turn) // (2 * half_turn)
    angle -= whole * half_turn
    x, y = (-x, -y) if whole % 2 else (x, y)
    for step in range(iterations):
        sign = 1 if angle >= 0 else -1
        x, y = x - sign * (y // 2**step), y + sign * (x // 2**step)
        angle -= sign * round(math.atan(2.0**-step) / math.pi * half_turn)
    return x, y


def random_program(seed, steps=14, wide=False):
    """Every kind of operation with random formats. The score mixes all tensors, so no wrong bit can hide."""
    random = np.random.default_rng(seed)

    def number(low, high):
        return int(random.integers(low, high + 1))

    def integers(bits, shape):
        return random.integers(-(1 << bits), 1 << bits, shape) >> random.integers(0, bits + 1, shape)

    ranges = [FixedFormat(number(1, 13), 0, bool(number(0, 1))).range for _ in range(number(2, 6))]
    draft = Draft(*np.array([*ranges, (0, 0)]).T)
    tensors = [draft.input]

    def keep(operation):
        tensors.append(draft.add(operation))
        return tensors[-1]

    def pick():
        return tensors[-1] if number(0, 1) else tensors[number(0, len(tensors) - 1)]

    def quantise(source, most_bits, signed=None):
        drop = number(max(source.bounds.format.width - most_bits - 2, 0), source.bounds.format.width)
        kept = FixedFormat(
            number(1, most_bits),
            source.fraction - min(drop, number(0, 40)),
            bool(number(0, 1)) if signed is None else signed,
        )
        return keep(Quantise("layer", (source.index,), kept, bool(number(0, 1))))

    def small(most_bits):
        source = pick()
        return source if source.bounds.format.width <= most_bits else quantise(source, most_bits)

    def affine(size, fraction, bits, source_bits):
        sources = [small(source_bits) for _ in range(number(1, 2))]
        shape = sum(source.size for source in sources), size
        weights = integers(bits, shape) * (random.random(shape) < random.uniform(0.3, 1))
        dense = len(sources) == 1 and bool(number(0, 1))
        return keep(
            Affine(
                "layer",
                tuple(s.index for s in sources),
                weights,
                integers(bits + 3, size) * number(0, 1),
                fraction,
                dense,
            )
        )

    for kind in random.permutation(steps) % 7:
        if kind < 2:
            affine(number(1, 5), number(-2, 12), number(1, 33 if wide else 6), 16)
        elif kind == 2:
            quantise(pick(), 40 if wide else 16)
        elif kind == 3:
            first = small(24 if wide else 11)
            second, size = first if number(0, 1) else small(24 if wide else 11), number(1, 4)
            keep(
                Multiply(
                    "layer",
                    (first.index, second.index),
                    random.integers(first.size, size=size),
                    random.integers(second.size, size=size),
                )
            )
        elif kind == 4:
            source, size = small(8), number(1, 3)
            first = source.bounds.low.min() - number(0, 2)
            tables = integers(number(1, 40 if wide else 12), (size, source.bounds.high.max() - first + 1))
            keep(Lookup("layer", (source.index,), random.integers(source.size, size=size), tables, first, number(0, 8)))
        elif kind == 5:
            keep(Logarithm("layer", (quantise(pick(), 14, signed=False).index,), number(0, 3)))
        else:
            size = number(1, 2)
            x, y, angle = (affine(size, fraction, 3, 9) for fraction in (4, 4, number(2, 10)))
            keep(Cordic("layer", (x.index, y.index, angle.index), number(1, 9)))

    mixed = [tensor for tensor in tensors if tensor.bounds.format.width < 56]
    signs = random.choice([-1, 1, 2], (sum(tensor.size for tensor in mixed), 1))
    try:
        keep(Affine("score", tuple(tensor.index for tensor in mixed), signs, integers(4, 1), 3))
        return draft.finish(number(1, 5))
    except InputError:
        return random_program(seed + 10_000, steps, wide)


def random_codes(program, count, seed=0):
    """Codes of every size, and the ends of their ranges."""
    random = np.random.default_rng(seed)
    low, high = program.bounds[0].low.astype(np.int64), program.bounds[0].high.astype(np.int64)
    shape = count, len(low)
    codes = random.integers(low, high + 1, shape) >> random.integers(0, 8, shape) * (random.random(shape) < 0.4)
    ends = np.where(random.random(shape) < 0.5, low, high)
    return np.where(random.random(shape) < 0.15, ends, codes.clip(low, high)).astype(np.int32)


def run_cells(staged, vectors):
    """A pipeline's outputs, with each stage seeing only its own register, and every cell held to its range."""
    ports = np.hstack([vectors.codes, vectors.thresholds]).astype(object)
    carried = {cell: ports[:, cell.data] for cell in staged.carried[0]}
    for cells, kept in zip(staged.stages, staged.carried[1:], strict=True):
        known = dict(carried)

        def value(cell, known=known):
            return known[cell] if cell.low < cell.high else np.full(len(ports), cell.low, object)

        for cell in cells:
            a, b, key = [*map(value, cell.reads), None, None][:3]
            name, up, down = cell.opcode.name, max(cell.data, 0), max(-cell.data, 0)
            if name in ("ADD", "SUBTRACT"):
                result = (a << down) + (b << up) * (1 if name == "ADD" else -1)
            elif name == "SLICE":
                offset = -(1 << cell.width - 1) if cell.signed else 0
                known[cell] = ((a >> cell.reads[0].fraction - cell.data) - offset) % (1 << cell.width) + offset
                continue
            elif name == "SELECT":
                result = np.where(key == 1, a, b)
            elif name == "MULTIPLY":
                result = a * b
            elif name == "LOOKUP":
                result = np.array(cell.table, object)[(a - cell.reads[0].low).astype(int)]
            else:
                ones = -1 if cell.reads[0].signed else (1 << cell.reads[0].width) - 1
                result = [ones - a, (a != 0) * 1, (a == ones) * 1][cell.data].astype(object)
            assert cell.low <= result.min() <= result.max() <= cell.high
            known[cell] = result
        carried = {cell: value(cell) for cell in kept}
    return np.array([carried[cell] for cell in staged.carried[-1]]).T


def run_vhdl(rtl, program, vectors, work):
    """The score and fire bits that GHDL gives."""
    needs("ghdl")
    ports = input_ports(program, ["field"] * program.bounds[0].size)
    rows = np.hstack([vectors.codes, vectors.thresholds]).tolist()
    lines = (
        " ".join(format(row[port.column] % (1 << port.width), f"0{port.width}b") for port in ports) for row in rows
    )
    (work / "inputs.txt").write_text("\n".join(lines) + "\n")
    sources = [*(rtl / "vhdl").glob("*.vhd"), rtl / "bench" / "bench.vhd"]
    for step in (["-i", *sources], ["-m", "bench"], ["-r", "bench", "--ieee-asserts=disable"]):
        done = subprocess.run(
            ["ghdl", step[0], "--std=08", "-fsynopsys", *step[1:]],
            cwd=work,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
    results = [line.split() for line in (work / "outputs.txt").read_text().splitlines()]
    sign = program.score_format.signed << program.score_format.width
    return np.array([[int(score, 2) - sign * int(score[0]), *map(int, fire[::-1])] for score, fire in results])


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
