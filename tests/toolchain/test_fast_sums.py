"""The emulator's paired sums and fused scalings, against plain integers."""

import numpy as np
import pytest

from qtrigger.core.fixed_point import FixedFormat
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.emulator.instructions import SCALE, SUM_PAIRS, compile_instructions
from qtrigger.toolchain.program import Draft
from qtrigger.toolchain.program.operations import Affine, Multiply, Quantise
from support import interpret, random_codes


@pytest.mark.parametrize("seed", range(12))
def test_dense_layers_and_wide_scalings_equal_plain_integers(seed):
    random = np.random.default_rng(seed)
    size, bits = int(random.integers(7, 13)), int(random.integers(3, 16))
    draft = Draft(np.full(size, 1 - (1 << bits)), np.full(size, (1 << bits) - 1))
    tensor = draft.input
    for rounding in ("down", "up"):
        reach = min(1 << 25 - bits, 1 << 15)
        weights = random.integers(1 - reach, reach, (size, size)) * (random.random((size, size)) < 0.9)
        weights[:, 0] = 0
        sums = draft.add(Affine.of("dense", (tensor.index,), weights, random.integers(-99, 99, size), 0))
        gains, offsets = np.diag(random.integers(-(1 << 19), 1 << 19, size)), random.integers(-(1 << 40), 1 << 40, size)
        scaled = draft.add(Affine.of("scale", (sums.index,), gains, offsets, 0))
        kept = FixedFormat(bits, bits + 3 - scaled.bounds.format.width, signed=rounding == "down")
        tensor = draft.add(Quantise("scale", (scaled.index,), kept, rounding))
    if seed % 2:
        wide = draft.add(Multiply("square", (sums.index, tensor.index), np.arange(size), np.arange(size)))
        draft.add(Affine.of("square", (wide.index,), np.ones((size, 1), np.int64), np.array([1 << 40]), 0))
    program = draft.finish()
    opcodes = {opcode for each in compile_instructions(program, [-1]) for opcode in each.code[:, 0]}
    assert SCALE in opcodes
    assert SUM_PAIRS in opcodes or seed % 2
    codes = random_codes(program, 300, seed)
    np.testing.assert_array_equal(Emulator(program).run(codes), [interpret(program, event)[-1] for event in codes])
