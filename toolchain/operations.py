"""The operations of a Program, each with the range of its result.

Every tensor is a vector of integer codes that stand for `code / 2^fraction`. Only Quantise loses anything.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from qtrigger.events.arrays import Integers
from qtrigger.events.codes import MAX_FIELD_WIDTH
from qtrigger.events.errors import InputError
from qtrigger.events.fixed import FixedFormat, logarithmic_bin

MAX_WIDTH = 63


@dataclass(frozen=True)
class Bounds:
    """The lowest and highest code of each element of a tensor, as Python integers, which cannot overflow."""

    low: np.ndarray
    high: np.ndarray
    fraction: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "low", np.asarray(self.low).astype(object))
        object.__setattr__(self, "high", np.asarray(self.high).astype(object))

    @property
    def size(self) -> int:
        return len(self.low)

    @property
    def format(self) -> FixedFormat:
        return FixedFormat.holding(self.low.min(), self.high.max(), self.fraction)

    @property
    def reach(self) -> np.ndarray:
        return np.maximum(-self.low, self.high)


def _require(holds: bool, rule: str) -> None:
    if not holds:
        raise InputError(rule)


@dataclass(frozen=True)
class Step:
    """What all operations have: the layer that they belong to, and the earlier operations that they read."""

    layer: str
    sources: tuple[int, ...]


@dataclass(frozen=True)
class Input(Step):
    """The input codes."""

    low: Integers
    high: Integers
    kind: Literal["input"] = "input"

    def bounds(self) -> Bounds:
        _require(self.low.shape == self.high.shape and bool((self.low <= self.high).all()), "its range is empty")
        return Bounds(self.low, self.high, 0)


@dataclass(frozen=True)
class Affine(Step):
    """`codes of all sources, end to end @ weights + bias`, read with `fraction` bits. It also gathers and adds.

    `dense` marks a network's layer, which has one source; HLS gives it to hls4ml's own dense layer.
    """

    weights: Integers
    bias: Integers
    fraction: int
    dense: bool = False
    kind: Literal["affine"] = "affine"

    def bounds(self, *sources: Bounds) -> Bounds:
        low, high = np.concatenate([s.low for s in sources]), np.concatenate([s.high for s in sources])
        _require(self.weights.shape == (len(low), len(self.bias)), "its weights do not match its sources and bias")
        _require(not self.dense or len(sources) == 1, "a dense layer has one source")
        least, most = self.bias.astype(object), self.bias.astype(object)
        for row, column in np.argwhere(self.weights):
            ends = int(self.weights[row, column]) * low[row], int(self.weights[row, column]) * high[row]
            least[column] += min(ends)
            most[column] += max(ends)
        return Bounds(least, most, self.fraction)


@dataclass(frozen=True)
class Quantise(Step):
    """Rounds (down, or to the nearest with ties up), then saturates. To an unsigned format, this is a ReLU."""

    format: FixedFormat
    nearest: bool = False
    kind: Literal["quantise"] = "quantise"

    def shift(self, source: Bounds) -> int:
        return source.fraction - self.format.fraction

    def half(self, source: Bounds) -> int:
        """What is added before the low bits are dropped."""
        return (1 << self.shift(source)) >> 1 if self.nearest else 0

    def bounds(self, source: Bounds) -> Bounds:
        _require(0 <= self.shift(source) < MAX_WIDTH, f"it must drop from 0 to {MAX_WIDTH - 1} fraction bits")
        _require(1 <= self.format.width <= MAX_WIDTH, f"its width must be from 1 to {MAX_WIDTH}")
        low, high = ((end + self.half(source)) >> self.shift(source) for end in (source.low, source.high))
        return Bounds(np.clip(low, *self.format.range), np.clip(high, *self.format.range), self.format.fraction)


@dataclass(frozen=True)
class Multiply(Step):
    """Element `left[i]` of the first source times element `right[i]` of the second, for each i."""

    left: Integers
    right: Integers
    kind: Literal["multiply"] = "multiply"

    def bounds(self, first: Bounds, second: Bounds) -> Bounds:
        for picks, source in ((self.left, first), (self.right, second)):
            _require(
                picks.shape == self.left.shape and 0 <= picks.min() <= picks.max() < source.size, "no such element"
            )
        corners = np.array(
            [a[self.left] * b[self.right] for a in (first.low, first.high) for b in (second.low, second.high)]
        )
        square = (self.left == self.right) & (self.sources[0] == self.sources[1])
        low = corners.min(axis=0)
        return Bounds(np.where(square, np.maximum(low, 0), low), corners.max(axis=0), first.fraction + second.fraction)


@dataclass(frozen=True)
class Lookup(Step):
    """Element i is `tables[i, code - first]`, of the code of the source's element `picks[i]`."""

    picks: Integers
    tables: Integers
    first: int
    fraction: int
    kind: Literal["lookup"] = "lookup"

    def reachable(self, source: Bounds, element: int) -> np.ndarray:
        """The entries of one table for the lowest to the highest code that can come."""
        pick = self.picks[element]
        return self.tables[element, source.low[pick] - self.first : source.high[pick] - self.first + 1]

    def bounds(self, source: Bounds) -> Bounds:
        _require(self.tables.ndim == 2 and len(self.tables) == len(self.picks), "it needs a table for each element")
        _require(0 <= self.picks.min() <= self.picks.max() < source.size, "no such element")
        low, high = source.low[self.picks].min(), source.high[self.picks].max()
        _require(self.first <= low and high < self.first + self.tables.shape[1], "its tables do not cover its source")
        entries = [self.reachable(source, element) for element in range(len(self.picks))]
        return Bounds(np.array([e.min() for e in entries]), np.array([e.max() for e in entries]), self.fraction)


@dataclass(frozen=True)
class Logarithm(Step):
    """The place of a code's leading one and the `mantissa_bits` after it: a short address for a long range."""

    mantissa_bits: int
    kind: Literal["logarithm"] = "logarithm"

    def bounds(self, source: Bounds) -> Bounds:
        _require(source.low.min() >= 0, "its source must not be negative")
        _require(source.format.width <= MAX_FIELD_WIDTH, f"its source must have at most {MAX_FIELD_WIDTH} bits")
        low, high = (logarithmic_bin(end.astype(np.int64), self.mantissa_bits) for end in (source.low, source.high))
        return Bounds(low, high, 0)


@dataclass(frozen=True)
class Cordic(Step):
    """Turns each (x, y) by an angle in units of pi, and stretches it by `cordic_gain`; gives all x, then all y.

    The whole half-turns nearest to the angle become a sign. Step i then adds or takes atan(2^-i), by the sign of the
    angle that is left, through shifts that round down.
    """

    iterations: int
    kind: Literal["cordic"] = "cordic"

    def arctangents(self, angle: Bounds) -> list[int]:
        return [round(math.atan(2.0**-step) / math.pi * 2**angle.fraction) for step in range(self.iterations)]

    def bounds(self, x: Bounds, y: Bounds, angle: Bounds) -> Bounds:
        """These also hold for x and y after every step."""
        _require(x.size == y.size == angle.size and x.fraction == y.fraction, "x, y and the angle must match")
        _require(2 <= angle.fraction <= 48 and 1 <= self.iterations <= 48, "it needs 2 to 48 angle bits, 1 to 48 steps")
        length = np.array([math.isqrt(a * a + b * b) + 1 for a, b in zip(x.reach, y.reach, strict=True)], object)
        # The gain is under 1.647, and each step's rounding adds under sqrt(2) times that.
        reach = np.tile(length * 1647 // 1000 + 3 * self.iterations, 2)
        return Bounds(-reach, reach, x.fraction)


def cordic_gain(iterations: int) -> float:
    return math.prod(math.hypot(1, 2.0**-step) for step in range(iterations))


Operation = Annotated[Input | Affine | Quantise | Multiply | Lookup | Logarithm | Cordic, Field(discriminator="kind")]
