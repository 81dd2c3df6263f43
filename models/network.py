"""A trained dense network as plain arrays, which score without TensorFlow."""

from dataclasses import dataclass

import numpy as np

from qtrigger.events.arrays import Integers, Reals
from qtrigger.events.fixed import FixedFormat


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
        for layer in self.layers:
            values = values @ layer.weights
            values += layer.bias
            np.clip(values, *layer.format.limits, out=values)
        return values
