"""Array types that pydantic can check, read from JSON and write to it."""

from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator


def _integers(value: Any) -> np.ndarray:
    array = np.asarray(value)
    if array.size and array.dtype.kind != "i":
        raise ValueError("expected integers")
    return array.astype(np.int64)


def _reals(value: Any) -> np.ndarray:
    array = np.asarray(value)
    if array.dtype.kind not in "if" or not np.isfinite(array).all():
        raise ValueError("expected finite numbers")
    return array.astype(np.float64)


_AS_LIST = PlainSerializer(lambda array: array.tolist())
Integers = Annotated[np.ndarray, PlainValidator(_integers), _AS_LIST]
Reals = Annotated[np.ndarray, PlainValidator(_reals), _AS_LIST]
