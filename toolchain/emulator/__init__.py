"""The bit-exact emulator: each instruction runs over a block of events, as one vector loop in the cache."""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from qtrigger.core.parallel import over_rows
from qtrigger.toolchain.emulator.instructions import (
    LOAD,
    LOAD_LOOKUP,
    LOOKUP,
    LOW_BITS,
    MULTIPLY,
    PAIR,
    PERIODIC_LOOKUP,
    QUANTISE,
    QUANTISE_TO_EVEN,
    SCALE,
    SUM,
    SUM_PAIRS,
    compile_instructions,
)
from qtrigger.toolchain.emulator.paired_sums import STRIP, sum_pairs
from qtrigger.toolchain.program import Program

BLOCK = 256
_CACHE_LINE = 64
_HANDED_EVENTS = 8 * BLOCK


class Emulator:
    """Runs a Program on (events, inputs) codes that are within the range of its input."""

    def __init__(self, program: Program, outputs: Sequence[int] = (-1,)) -> None:
        """`outputs` numbers the operations whose results are wanted; by default, the last."""
        self._inputs = program.bounds[0].size
        self._compared = program.compared
        self._passes = compile_instructions(program, outputs)

    def run(self, codes: np.ndarray, threads: int | None = None) -> np.ndarray:
        """The codes of all wanted elements, side by side, for each event."""
        if codes.ndim != 2 or codes.shape[1] != self._inputs:
            raise ValueError(f"expected codes of shape (events, {self._inputs}), not {codes.shape}")
        codes, passes = np.ascontiguousarray(codes), self._passes
        results = np.empty((len(codes), len(passes[-1].outputs)), np.int64)

        def work(rows: slice) -> None:
            registers = [_aligned(each.registers * BLOCK, each.words.dtype).reshape(-1, BLOCK) for each in passes]
            step = _HANDED_EVENTS if len(passes) > 1 else max(len(codes), 1)
            for start in range(rows.start, rows.stop, step):
                part = slice(start, min(start + step, rows.stop))
                values = codes[part]
                for each, own in zip(passes, registers, strict=True):
                    made = results[part] if each is passes[-1] else np.empty((len(values), len(each.outputs)), np.int32)
                    _run(each.code, each.words, each.tables, each.outputs, own, values, made)
                    values = made

        over_rows(work, len(codes), threads)
        return results

    def scores(self, codes: np.ndarray, threads: int | None = None) -> np.ndarray:
        return self.run(codes, threads)[:, self._compared]


def _aligned(size: int, dtype: np.dtype) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(size + _CACHE_LINE, dtype)
    start = -spare.ctypes.data % _CACHE_LINE // dtype.itemsize
    return spare[start : start + size]


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    """A hint to the processor, which is harmless at any address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        hint = builder.module.declare_intrinsic(
            "llvm.prefetch", [pointer], ir.FunctionType(ir.VoidType(), [pointer, *[flag] * 3])
        )
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), flag(0), flag(2), flag(1)])

    return numba.void(address), generate


@numba.njit(cache=True, nogil=True)
def _run(
    code: np.ndarray,
    words: np.ndarray,
    tables: np.ndarray,
    outputs: np.ndarray,
    registers: np.ndarray,
    codes: np.ndarray,
    results: np.ndarray,
) -> None:
    # numba widens to 64 bits; narrowing after every step keeps the vector lanes as narrow as the registers.
    word = registers.dtype.type
    # An unsigned index spares numba the test for a negative one.
    index = np.uint64
    block_bytes = BLOCK * codes.strides[0]
    lines_each = block_bytes // _CACHE_LINE // len(code) + 1
    for start in range(0, len(codes), BLOCK):
        count = min(BLOCK, len(codes) - start)
        events = codes[start : start + count]
        ahead = np.int64(events.ctypes.data) + block_bytes
        for line in range(len(code)):
            # The next block comes from memory a little at a time while this one is computed.
            for _ in range(lines_each):
                _prefetch(ahead)
                ahead += _CACHE_LINE
            opcode, target, at, reads = code[line, 0], index(code[line, 1]), code[line, 2], code[line, 3]
            a = index(words[at])
            if opcode == SUM:
                # Terms come in pairs, which halves the passes over the target.
                b, p, q = index(words[at + 1]), words[at + reads], words[at + reads + 1]
                bias = words[at + 2 * reads]
                for lane in range(count):
                    registers[target, lane] = bias + registers[a, lane] * p + registers[b, lane] * q
                for term in range(at + 2, at + reads, 2):
                    a, b, p, q = (
                        index(words[term]),
                        index(words[term + 1]),
                        words[term + reads],
                        words[term + reads + 1],
                    )
                    for lane in range(count):
                        registers[target, lane] += registers[a, lane] * p + registers[b, lane] * q
            elif opcode == SUM_PAIRS:
                operands = np.int64(words.ctypes.data) + 4 * at
                for lane in range(0, count, STRIP):
                    sum_pairs(np.int64(registers.ctypes.data) + 4 * lane, 4 * BLOCK, operands, reads, code[line, 1])
            elif opcode == PAIR:
                b = index(words[at + 1])
                for lane in range(count):
                    registers[target, lane] = word(registers[a, lane] & 0xFFFF) | word(registers[b, lane] << 16)
            elif opcode == SCALE:
                unit, least, most = 1 / (1 << words[at + 5]), np.float64(words[at + 6]), np.float64(words[at + 7])
                slope = (words[at + 1] * 2.0**LOW_BITS + words[at + 2]) * unit
                offset = (words[at + 3] * 2.0**LOW_BITS + words[at + 4]) * unit
                for lane in range(count):
                    scaled = np.floor(registers[a, lane] * slope + offset)
                    scaled = scaled if scaled > least else least
                    registers[target, lane] = np.int32(scaled if scaled < most else most)
            elif opcode in (QUANTISE, QUANTISE_TO_EVEN):
                half, low, high = words[at + 1], words[at + 3], words[at + 4]
                shift = words[at + 2] & (np.iinfo(registers.dtype).bits - 1)
                if opcode == QUANTISE:
                    for lane in range(count):
                        registers[target, lane] = min(max(word(word(registers[a, lane] + half) >> shift), low), high)
                else:
                    for lane in range(count):
                        raised = word(registers[a, lane] + half + (word(registers[a, lane] >> shift) & 1))
                        registers[target, lane] = min(max(word(raised >> shift), low), high)
            elif opcode == MULTIPLY:
                b = index(words[at + 1])
                for lane in range(count):
                    registers[target, lane] = registers[a, lane] * registers[b, lane]
            elif opcode == LOAD:
                for lane in range(count):
                    registers[target, lane] = events[lane, a]
            elif opcode in (LOAD_LOOKUP, LOOKUP, PERIODIC_LOOKUP):
                # Holding the address to the table keeps a code from outside the range from reading other memory.
                table, last, first = index(words[at + 1]), index(words[at + 2] - 1), words[at + 3]
                if opcode == LOOKUP:
                    for lane in range(count):
                        registers[target, lane] = tables[table + min(index(registers[a, lane] - first), last)]
                elif opcode == PERIODIC_LOOKUP:
                    for lane in range(count):
                        registers[target, lane] = tables[table + (index(registers[a, lane]) & last)]
                else:
                    for lane in range(count):
                        registers[target, lane] = tables[table + min(index(events[lane, a] - first), last)]
            else:
                _cordic(words[at:], registers, registers[target], count)
        for column in range(len(outputs)):
            a = index(outputs[column])
            for lane in range(count):
                results[start + lane, column] = registers[a, lane]


@numba.njit(cache=True, nogil=True)
def _cordic(words: np.ndarray, registers: np.ndarray, target: np.ndarray, count: int) -> None:
    part, fraction, iterations = words[3], words[4], words[5]
    x, y, angle = registers[words[0]].copy(), registers[words[1]].copy(), registers[words[2]].copy()
    for lane in range(count):
        half_turns = (angle[lane] + (1 << fraction - 1)) >> fraction
        angle[lane] -= half_turns << fraction
        sign = 1 - 2 * (half_turns & 1)
        x[lane] *= sign
        y[lane] *= sign
    for step in range(iterations):
        arctangent = words[6 + step]
        for lane in range(count):
            sign = 1 if angle[lane] >= 0 else -1
            x[lane], y[lane] = x[lane] - sign * (y[lane] >> step), y[lane] + sign * (x[lane] >> step)
            angle[lane] -= sign * arctangent
    target[:] = y if part else x
