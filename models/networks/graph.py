"""The one form of a network, trained or imported: a graph on flat vectors, which scores without a framework."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal

import numba
import numpy as np
from pydantic import Field
from scipy import sparse, special

from qtrigger.core.arrays import Integers, Reals
from qtrigger.core.fixed_point import FixedFormat

Rounding = Literal["even", "up", "down"]
# What is made of an imported network's outputs.
Score = Literal["output", "sum-of-squares", "reconstruction-error"]

ROUNDINGS: dict[Rounding, Callable[[np.ndarray], np.ndarray]] = {
    "even": np.rint,
    "up": lambda x: np.floor(x + 0.5),
    "down": np.floor,
}
_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772
FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "sigmoid": special.expit,
    "tanh": np.tanh,
    "elu": lambda x: np.maximum(x, 0) + np.expm1(np.minimum(x, 0)),
    "selu": lambda x: _SELU_SCALE * (np.maximum(x, 0) + _SELU_ALPHA * np.expm1(np.minimum(x, 0))),
    "softplus": lambda x: np.logaddexp(x, 0),
    "silu": lambda x: x * special.expit(x),
    "gelu": lambda x: x * special.ndtr(x),
    # These three are level outside the ranges that a softmax and a momentum give them.
    "exp": lambda x: np.exp(np.minimum(x, 0)),
    "reciprocal": lambda x: 1 / np.maximum(x, 1),
    "log1p": lambda x: np.log1p(np.maximum(x, 0)),
}


@dataclass(frozen=True)
class BaseNode:
    """What all nodes have. They are called on (elements, events) arrays, one for each of their sources."""

    layer: str
    sources: tuple[int, ...]
    size: int


@dataclass(frozen=True)
class Input(BaseNode):
    """The event's values from `start` on."""

    start: int
    kind: Literal["input"] = "input"


@dataclass(frozen=True)
class Linear(BaseNode):
    """Element `columns[i]` gains `weights[i]` times element `rows[i]` of the sources, counted end to end."""

    rows: Integers
    columns: Integers
    weights: Reals
    kind: Literal["linear"] = field(default="linear", kw_only=True)

    def matrix(self, inputs: int) -> sparse.csc_array:
        return sparse.csc_array((self.weights, (self.rows, self.columns)), shape=(inputs, self.size))

    @cached_property
    def selects(self) -> bool:
        """Whether each element is a copy of one of the sources'."""
        return np.array_equal(self.columns, np.arange(self.size)) and bool((self.weights == 1).all())

    def __call__(self, *sources: np.ndarray) -> np.ndarray:
        joined = np.concatenate(sources) if len(sources) > 1 else sources[0]
        if len(self.rows) and (self.rows.max() >= len(joined) or self.columns.max() >= self.size):
            raise ValueError(f"layer {self.layer} has a weight outside its matrix")
        return _weighted_sums(
            np.ascontiguousarray(joined, np.float64), self.rows, self.columns, self.weights, self.offsets
        )

    @property
    def offsets(self) -> np.ndarray:
        return np.zeros(self.size)


@dataclass(frozen=True)
class Dense(Linear):
    """A quantised layer's sums, with their bias. Unit j's weights have `weight_fractions[j]` bits after the point."""

    bias: Reals
    weight_bits: int
    weight_fractions: Integers
    kind: Literal["dense"] = field(default="dense", kw_only=True)  # type: ignore[assignment]

    @property
    def offsets(self) -> np.ndarray:
        return self.bias


# Unlike a matrix product, this skips pruned weights, and starts no threads to compete with ours.
@numba.njit(cache=True, nogil=True)
def _weighted_sums(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    sums = np.empty((len(offsets), values.shape[1]))
    for column in range(len(offsets)):
        sums[column] = offsets[column]
    for term in range(len(weights)):
        total, source, weight = sums[columns[term]], values[rows[term]], weights[term]
        for event in range(len(total)):
            total[event] += weight * source[event]
    return sums


@dataclass(frozen=True)
class Arithmetic(BaseNode):
    """One operation with a constant for each element. It rounds to float32, as the framework's does."""

    operator: Literal["add", "multiply", "divide"]
    constants: Reals
    kind: Literal["arithmetic"] = "arithmetic"

    def __call__(self, source: np.ndarray, *, dtype: type = np.float32) -> np.ndarray:
        return getattr(np, self.operator)(source, self.constants[:, None], dtype=dtype).astype(np.float64)


@dataclass(frozen=True)
class Clip(BaseNode):
    low: float | None
    high: float | None
    kind: Literal["clip"] = "clip"

    def __call__(self, source: np.ndarray) -> np.ndarray:
        return np.clip(source, self.low, self.high)


@dataclass(frozen=True)
class Leaky(BaseNode):
    """Negative values are multiplied by their element's slope, in float32."""

    slopes: Reals
    kind: Literal["leaky"] = "leaky"

    def __call__(self, source: np.ndarray, *, dtype: type = np.float32) -> np.ndarray:
        return np.where(source < 0, np.multiply(source, self.slopes[:, None], dtype=dtype), source)


@dataclass(frozen=True)
class Function(BaseNode):
    """One of FUNCTIONS."""

    name: str
    kind: Literal["function"] = "function"

    def __call__(self, source: np.ndarray) -> np.ndarray:
        return FUNCTIONS[self.name](source)


@dataclass(frozen=True)
class Quantiser(BaseNode):
    """Rounds to a multiple of 2^-fraction, from `low` to `high` of them."""

    fraction: int
    low: int
    high: int
    rounding: Rounding
    kind: Literal["quantiser"] = "quantiser"

    @cached_property
    def format(self) -> FixedFormat:
        return FixedFormat.holding(self.low, self.high, self.fraction)

    @property
    def count(self) -> int:
        return self.high - self.low + 1

    @property
    def levels(self) -> np.ndarray:
        return np.arange(self.low, self.high + 1) * 2.0**-self.fraction

    def level(self, source: np.ndarray) -> np.ndarray:
        return np.clip(ROUNDINGS[self.rounding](source * 2.0**self.fraction), self.low, self.high) - self.low

    def __call__(self, source: np.ndarray) -> np.ndarray:
        return (self.level(source) + self.low) * 2.0**-self.fraction


@dataclass(frozen=True)
class Steps(BaseNode):
    """Any other quantiser: `levels[i]`, where i of the rising `edges` are at or below the value.

    Both may have a row for each element. Unless it was `tried_everywhere`, the framework may differ from it at an edge.
    """

    edges: Reals
    levels: Reals
    tried_everywhere: bool = True
    kind: Literal["steps"] = "steps"

    @property
    def count(self) -> int:
        return self.levels.shape[-1]

    def level(self, source: np.ndarray) -> np.ndarray:
        if self.edges.ndim == 1:
            return np.searchsorted(self.edges, source.astype(np.float32), side="right")
        rows = zip(self.edges, source.astype(np.float32), strict=True)
        return np.array([np.searchsorted(edges, row, side="right") for edges, row in rows])

    def __call__(self, source: np.ndarray) -> np.ndarray:
        return np.take_along_axis(np.atleast_2d(self.levels), self.level(source), axis=1)


@dataclass(frozen=True)
class Product(BaseNode):
    """Element `left[i]` of the first source times element `right[i]` of the second."""

    left: Integers
    right: Integers
    kind: Literal["product"] = "product"

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return first[self.left] * second[self.right]


@dataclass(frozen=True)
class Maximum(BaseNode):
    """The largest of the elements that each row of `windows` names."""

    windows: Integers
    kind: Literal["maximum"] = "maximum"

    def __call__(self, source: np.ndarray) -> np.ndarray:
        return source[self.windows].max(axis=1)


Node = Input | Linear | Dense | Arithmetic | Clip | Leaky | Function | Quantiser | Steps | Product | Maximum

_BATCH = 2048


@dataclass(frozen=True)
class Graph:
    """Nodes that read earlier ones. The inputs come first, and the last is the result."""

    nodes: tuple[Annotated[Node, Field(discriminator="kind")], ...]

    @property
    def weight_count(self) -> int:
        """The products of a weight and a value in an event, with each use of a convolution's kernel counted."""
        return sum(len(node.weights) for node in self.nodes if isinstance(node, Linear) and not node.selects)

    @property
    def squashes(self) -> bool:
        """Whether it has a sigmoid, a softmax or another function that may be flat far from the data."""
        return any(isinstance(node, Function) for node in self.nodes)

    @cached_property
    def before_quantisers(self) -> set[int]:
        """The nodes whose results reach a quantiser, where their least change can become a whole step."""
        found: set[int] = set()
        for index, node in reversed(list(enumerate(self.nodes))):
            found.update(node.sources if index in found or isinstance(node, Quantiser | Steps) else ())
        return found

    def batches(
        self, values: np.ndarray, rounding: bool = True, size: int = _BATCH, precise: bool = False
    ) -> Iterator[list[np.ndarray]]:
        """Every node's (elements, events) result, for some of the (events, inputs) values at a time."""
        for start in range(0, len(values), size):
            columns = np.ascontiguousarray(values[start : start + size].T, np.float64)
            results: list[np.ndarray] = []
            for index, node in enumerate(self.nodes):
                if isinstance(node, Input):
                    results.append(columns[node.start : node.start + node.size])
                elif isinstance(node, Quantiser) and not rounding:
                    results.append(results[node.sources[0]].clip(*node.format.limits))
                elif precise and isinstance(node, Arithmetic | Leaky) and index not in self.before_quantisers:
                    results.append(node(results[node.sources[0]], dtype=np.float64))
                else:
                    results.append(node(*(results[source] for source in node.sources)))
            yield results

    def __call__(self, values: np.ndarray, rounding: bool = True, precise: bool = False) -> np.ndarray:
        """A row of results for each event. Without `rounding`, a Quantiser only saturates.

        If `precise`, nothing after the last quantiser is rounded to float32.
        """
        return np.hstack([results[-1] for results in self.batches(values, rounding, precise=precise)]).T
