"""The emulator's sum of 16-bit terms, two to a word, which processors multiply and add in one instruction.

numba's own loops keep neither the pairs nor the running totals in vector registers, so this one is written for LLVM.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

_LANES, _TOTALS = 8, 8
# The events that one call sums.
STRIP = _LANES * _TOTALS

_WORD = ir.IntType(32)
_WORDS, _HALVES, _WIDENED = (ir.VectorType(ir.IntType(b), n * _LANES) for b, n in ((32, 1), (16, 2), (32, 2)))


def _picked(builder: Any, vector: Any, places: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_WORDS, list(places)))


def _repeated(builder: Any, word: Any) -> Any:
    return _picked(builder, builder.insert_element(ir.Constant(_WORDS, None), word, _WORD(0)), [0] * _LANES)


@intrinsic
def sum_pairs(typing_context: Any, strip: Any, row_bytes: Any, operands: Any, reads: Any, target: Any) -> Any:
    """`strip` is the address of the events in register 0. `operands` is that of registers, weights, then the bias."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        strip, row_bytes, operands, reads, target = arguments
        words = builder.inttoptr(operands, _WORD.as_pointer())

        def word(place: Any) -> Any:
            return builder.load(builder.gep(words, [place]))

        def vectors(register: Any) -> list[Any]:
            start = builder.inttoptr(builder.add(strip, builder.mul(register, row_bytes)), _WORDS.as_pointer())
            return [builder.gep(start, [_WORD(part)]) for part in range(_TOTALS)]

        def widened(vector: Any) -> Any:
            return builder.sext(builder.bitcast(vector, _HALVES), _WIDENED)

        bias = _repeated(builder, word(builder.add(reads, reads)))
        totals = [cgutils.alloca_once_value(builder, bias) for _ in range(_TOTALS)]
        with cgutils.for_range(builder, reads) as loop:
            weights = widened(_repeated(builder, word(builder.add(reads, loop.index))))
            for total, pairs in zip(totals, vectors(builder.sext(word(loop.index), reads.type)), strict=True):
                products = builder.mul(widened(builder.load(pairs, align=4)), weights)
                both = builder.add(*(_picked(builder, products, range(half, 2 * _LANES, 2)) for half in (0, 1)))
                builder.store(builder.add(builder.load(total), both), total)
        for total, result in zip(totals, vectors(target), strict=True):
            builder.store(builder.load(total), result, align=4)

    return numba.void(*[numba.int64] * 5), generate
