"""A trained dense network as plain arrays, which score without TensorFlow."""

from dataclasses import dataclass

import numba
import numpy as np

from qtrigger.core.arrays import Integers, Reals
from qtrigger.core.fixed_point import FixedFormat


@dataclass(frozen=True)
class Layer:
    """`x @ weights + bias`, rounded to the nearest with ties up and held to `format`: a ReLU if that is unsigned.

    Unit j's weights have `weight_bits` bits, `weight_fractions[j]` of them after the point.
    """

    weights: Reals
    bias: Reals
    weight_bits: int
    weight_fractions: Integers
    format: FixedFormat


@dataclass(frozen=True)
class Network:
    input_format: FixedFormat
    layers: tuple[Layer, ...]

    @property
    def format(self) -> FixedFormat:
        return self.layers[-1].format

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """In floating point: the same weights and limits, but no rounding between layers."""
        columns = np.ascontiguousarray(values.T, np.float64)
        if len(columns) != len(self.layers[0].weights):
            raise ValueError(f"expected {len(self.layers[0].weights)} inputs, not {len(columns)}")
        for layer in self.layers:
            columns = _dense(columns, layer.weights, layer.bias, *layer.format.limits)
        return columns.T


# Unlike a matrix product, this skips pruned weights, and starts no threads to compete with ours.
@numba.njit(cache=True, nogil=True)
def _dense(columns: np.ndarray, weights: np.ndarray, bias: np.ndarray, low: float, high: float) -> np.ndarray:
    outputs = np.empty((len(bias), columns.shape[1]))
    for unit in range(len(bias)):
        total = outputs[unit]
        total[:] = bias[unit]
        for row in range(len(columns)):
            weight = weights[row, unit]
            if weight != 0:
                for event in range(len(total)):
                    total[event] += weight * columns[row, event]
        for event in range(len(total)):
            total[event] = min(max(total[event], low), high)
    return outputs
