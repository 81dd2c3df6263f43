"""Vector arithmetic for the compiled loops.

A `Lanes` value is one vector register with a number for each of several events, so that a loop over those events reads
like the code for one.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_ORDERS = 11
_SINE = np.array([(-1) ** order / math.factorial(2 * order + 1) for order in reversed(range(_ORDERS))])
_COSINE = np.array([(-1) ** order / math.factorial(2 * order) for order in reversed(range(_ORDERS))])
_PI_REMAINDER = math.sin(math.pi)

compiled = numba.njit(cache=True, nogil=True, fastmath={"contract"})


@compiled
def sines_and_cosines(angles: np.ndarray, sines: np.ndarray, cosines: np.ndarray) -> None:
    """Taylor series, good to 1e-15 for angles of a few times 2 pi. The C library's functions would not vectorise."""
    for lane in range(len(angles)):
        half_periods = np.floor(angles[lane] * (1 / math.pi) + 0.5)
        rest = angles[lane] - half_periods * math.pi - half_periods * _PI_REMAINDER
        sign = 1 - 2 * (half_periods - 2 * np.floor(half_periods * 0.5))
        sine = cosine = 0.0
        for order in range(_ORDERS):
            sine = sine * (rest * rest) + _SINE[order]
            cosine = cosine * (rest * rest) + _COSINE[order]
        sines[lane], cosines[lane] = sign * rest * sine, sign * cosine


class _Lanes(numba.types.Type):
    pass


_TYPE = _Lanes("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], numba.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


@intrinsic
def load(typing_context: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous (rows, LANES) array of float64."""
    return _TYPE(array, row), lambda *given: given[1].load(_address(*given), align=8)


@intrinsic
def store(typing_context: Any, array: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return numba.void(array, row, value), generate


@intrinsic
def spread(typing_context: Any, number: Any) -> Any:
    """The same number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = cgutils.get_null_value(_VECTOR)
        for lane in range(LANES):
            vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(lane))
        return vector

    return _TYPE(numba.float64), generate


def _define(function: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(typing_context: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=["contract"])

        return _TYPE(first, second), generate

    overload(function)(
        lambda first, second: (lambda first, second: apply(first, second)) if first == second == _TYPE else None
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
