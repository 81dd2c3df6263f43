"""Writes a Graph from the tensors of any framework."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeGuard

import numpy as np
from scipy import sparse

from qtrigger.core.errors import InputError
from qtrigger.models.importing.function_steps import Elementwise, Staircases
from qtrigger.models.importing.probing import Probe, characterise, matrix_of, require_size
from qtrigger.models.networks import graph

MAX_WEIGHTS = 200_000
MAX_NODES = 500


@dataclass(frozen=True)
class Value:
    """A tensor of one event, batch axis included: which element of a node each entry is. -1 stands for a zero."""

    node: int
    elements: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.elements.shape


class Builder:
    def __init__(self) -> None:
        self.nodes: list[graph.Node] = []
        self._layer = "input"
        # For the node that ends a smooth function: the node that it reads, and the framework's own version of it.
        self._functions: dict[int, tuple[int, Probe]] = {}
        self._weights = 0

    @contextmanager
    def layer(self, name: str, kind: str) -> Iterator[None]:
        """Nodes written inside belong to the layer, and errors name it."""
        self._layer = name
        try:
            yield
        except InputError as error:
            raise InputError(f"layer {name!r} ({kind}) cannot be compiled: {error}") from None

    def _add(self, kind: Any, sources: Sequence[int], shape: tuple[int, ...], *settings: Any) -> Value:
        return self._append(kind(self._layer, tuple(sources), math.prod(shape), *settings), shape)

    def _append(self, node: graph.Node, shape: tuple[int, ...]) -> Value:
        require_size(node.size)
        if len(self.nodes) == MAX_NODES:
            raise InputError(f"the model has over {MAX_NODES} operations, which is the limit")
        if not all(np.isfinite(array).all() for array in vars(node).values() if isinstance(array, np.ndarray)):
            raise InputError("some of its weights are not finite")
        self.nodes.append(node)
        return Value(len(self.nodes) - 1, np.arange(node.size).reshape(shape))

    def input(self, shape: tuple[int, ...]) -> Value:
        return self._add(graph.Input, (), (1, *shape), sum(node.size for node in self.nodes))

    def _joined(self, values: Sequence[Value]) -> tuple[list[int], list[np.ndarray]]:
        """The nodes of some values, and the values' elements as counted through those nodes end to end."""
        sources = list(dict.fromkeys(value.node for value in values))
        starts = dict(zip(sources, np.cumsum([0] + [self.nodes[node].size for node in sources]), strict=False))
        return sources, [np.where(value.elements < 0, -1, value.elements + starts[value.node]) for value in values]

    def weighted(self, values: Sequence[Value], matrix: sparse.sparray, shape: tuple[int, ...]) -> Value:
        """The entries of the values, flat and end to end, times a matrix."""
        sources, elements = self._joined(values)
        terms = sparse.coo_array(sparse.csc_array(matrix))
        rows = np.concatenate([each.ravel() for each in elements])[terms.row]
        kept = (rows >= 0) & (terms.data != 0)
        self._weights += int(np.count_nonzero(terms.data[kept] != 1))
        if self._weights > MAX_WEIGHTS:
            raise InputError(f"with it an event takes over {MAX_WEIGHTS:,} multiplications, which is the limit")
        columns, weights = terms.col[kept].astype(np.int64), terms.data[kept].astype(np.float64)
        return self._add(graph.Linear, sources, shape, rows[kept], columns, weights)

    def _copied(self, values: Sequence[Value], shape: tuple[int, ...]) -> Value:
        return self.weighted(values, sparse.eye_array(math.prod(shape)), shape)

    def _alone(self, value: Value) -> Value:
        """The value as a node's elements, each once, in any order."""
        whole = np.array_equal(np.sort(value.elements, axis=None), np.arange(self.nodes[value.node].size))
        return value if whole else self._copied([value], value.shape)

    def _each(self, kind: Any, value: Value, *settings: Any) -> Value:
        """An elementwise node. An array among its settings is broadcast to the value."""
        value = self._alone(value)
        order = np.argsort(value.elements, axis=None)
        placed = [np.broadcast_to(s, value.shape).ravel()[order] if isinstance(s, np.ndarray) else s for s in settings]
        return replace(value, node=self._add(kind, [value.node], value.shape, *placed).node)

    def rearranged(self, values: Sequence[Value], function: Callable[..., Any]) -> list[Value]:
        """The results of a function that only moves entries, repeats them and pads with zeros."""
        if len({value.node for value in values}) > 1:
            sizes = [value.elements.size for value in values]
            joined = self._copied(values, (sum(sizes),))
            parts = np.split(joined.elements, np.cumsum(sizes)[:-1])
            values = [Value(joined.node, part.reshape(v.shape)) for part, v in zip(parts, values, strict=True)]
        moved = function(*(value.elements.astype(np.float32) + 1 for value in values))
        results = [np.asarray(each) for each in (moved if isinstance(moved, list) else [moved])]
        for result in results:
            require_size(result.size)
            if not np.isin(result, np.concatenate([[0], *(value.elements.ravel() + 1 for value in values)])).all():
                raise InputError("it makes values of its own, and only moving values and padding with zeros is known")
        return [Value(values[0].node, result.astype(np.int64) - 1) for result in results]

    def flat(self, values: Sequence[Value]) -> Value:
        """All the entries in one row."""
        return self.rearranged(values, lambda *parts: np.hstack([part.reshape(1, -1) for part in parts]))[0]

    def as_one_row(self, values: Sequence[Value], function: Callable[[Value], Value]) -> list[Value]:
        """The values in their own shapes, after a function of all their entries in one row."""
        row = function(self.flat(values))
        parts = np.split(row.elements, np.cumsum([value.elements.size for value in values])[:-1], axis=1)
        return [Value(row.node, part.reshape(value.shape)) for part, value in zip(parts, values, strict=True)]

    def linear(self, value: Value, function: Probe) -> Value:
        return self.weighted([value], *matrix_of(function, value.shape))

    def average(self, value: Value, function: Probe) -> Value:
        """Frameworks add up a window and then divide, which rounds otherwise than weights of 1/n would."""
        matrix, shape = matrix_of(function, value.shape)
        counts = np.rint(1 / matrix.max(axis=0).toarray()).reshape(shape)
        return self.arithmetic(self.weighted([value], matrix.sign(), shape), "divide", counts)

    def largest(self, value: Value, function: Probe) -> Value:
        """Pooling by a function that takes the maximum of windows."""
        value = self._alone(value)
        matrix, shape = matrix_of(function, value.shape)
        counts = np.diff(matrix.indptr)
        places = matrix.indptr[:-1, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)
        return self._add(graph.Maximum, [value.node], shape, value.elements.ravel()[matrix.indices[places]])

    def maximum(self, values: Sequence[Value]) -> Value:
        stacked = self.rearranged(values, lambda *parts: np.stack(np.broadcast_arrays(*parts), axis=-1))[0]
        return self.largest(stacked, lambda batch: batch.max(axis=-1))

    def minimum(self, values: Sequence[Value]) -> Value:
        negated = self.maximum([self.arithmetic(value, "multiply", -1) for value in values])
        return self.arithmetic(negated, "multiply", -1)

    def scaled(self, value: Value, function: Probe) -> Value:
        """By a function that multiplies and then adds. Beside a huge input, the offset is rounded away."""
        offsets, far = (np.asarray(function(np.full(value.shape, x, np.float32)), np.float64) for x in (0, 2.0**80))
        value = self.arithmetic(value, "multiply", np.where(far == offsets, 0, far) * 2.0**-80)
        return self.arithmetic(value, "add", offsets)

    def arithmetic(self, value: Value, operator: Literal["add", "multiply", "divide"], constants: Any) -> Value:
        constants = np.asarray(constants, np.float32).astype(np.float64)
        value = replace(value, elements=np.broadcast_arrays(value.elements, constants)[0])
        if operator == "divide" and not constants.all():
            raise InputError("it divides by zero")
        if (constants == (operator != "add")).all():
            return value
        return self._each(graph.Arithmetic, value, operator, constants)

    def total(self, values: Sequence[Value], signs: Sequence[int] = ()) -> Value:
        values = _broadcast(values)
        same = sparse.eye_array(values[0].elements.size)
        return self.weighted(values, sparse.vstack([same * s for s in signs or [1] * len(values)]), values[0].shape)

    def product(self, first: Value, second: Value) -> Value:
        first, second = _broadcast([self._alone(v) if (v.elements < 0).any() else v for v in (first, second)])
        picks = first.elements.ravel(), second.elements.ravel()
        return self._add(graph.Product, [first.node, second.node], first.shape, *picks)

    def combined(self, operator: str, first: Any, second: Any) -> Value:
        """Add, subtract, multiply or divide, where one of the two may be a constant."""
        if isinstance(second, Value) and operator == "divide":
            raise InputError("it divides by a value that is not constant")
        if isinstance(first, Value) and isinstance(second, Value):
            signs = [1, 1 if operator == "add" else -1]
            return self.product(first, second) if operator == "multiply" else self.total([first, second], signs)
        if operator == "subtract":
            second = self.arithmetic(second, "multiply", -1) if isinstance(second, Value) else -np.asarray(second)
        value, constants = (first, second) if isinstance(first, Value) else (second, first)
        named: Any = "add" if operator == "subtract" else operator
        return self.arithmetic(value, named, constants)

    def clip(self, value: Value, low: Any, high: Any) -> Value:
        ends = (None if end is None or abs(float(end)) > 1e38 else float(np.float32(end)) for end in (low, high))
        return self._each(graph.Clip, value, *ends)

    def floor(self, value: Value, low: int, high: int) -> Value:
        """Rounded down to a whole number, and saturated."""
        return self._each(graph.Quantiser, value, 0, low, high, "down")

    def leaky(self, value: Value, slopes: Any) -> Value:
        slopes = np.asarray(slopes, np.float32).astype(np.float64)
        return self._each(graph.Leaky, value, slopes) if slopes.any() else self.clip(value, 0, None)

    def function(self, value: Value, name: str, own: Probe | None = None, negative_gain: float = 1.0) -> Value:
        """`own` is the framework's version, whose last bits matter to a quantiser after it."""
        result = self._each(graph.Function, value, name)
        (source,) = self.nodes[result.node].sources
        result = result if negative_gain == 1 else self.leaky(result, negative_gain)
        if own:
            self._functions[result.node] = source, own
        return result

    def softmax(self, value: Value, axes: tuple[int, ...]) -> Value:
        if 0 in (axis % len(value.shape) for axis in axes):
            raise InputError("it mixes the events of a batch")
        most = self.largest(value, lambda batch: batch.max(axis=axes, keepdims=True))
        powers = self.function(self.total([value, most], [1, -1]), "exp")
        total = self.linear(powers, lambda batch: batch.sum(axis=axes, keepdims=True))
        return self.product(powers, self.function(total, "reciprocal"))

    def quantise(self, value: Value, quantiser: Probe, limit: float) -> Value:
        """The quantiser is level outside -limit to limit."""
        value = self._alone(value)
        return replace(value, node=self._quantised(value.node, characterise(quantiser, limit), limit))

    def _quantised(self, index: int, quantiser: graph.Quantiser | graph.Steps, limit: float) -> int:
        node = self.nodes[index]
        # A quantiser commutes with copies and maxima. Before them, it joins the float32 steps that lead up to it.
        if _moves(node):
            sources = tuple(self._quantised(source, quantiser, limit) for source in node.sources)
            return self._append(replace(node, sources=sources), (node.size,)).node
        if self._follows_function(index):
            whole = Staircases([lambda values: quantiser(values.astype(np.float64))], np.zeros(node.size, np.int64))
            if (fused := self._fused(index, whole)) is not None:
                return fused
        rectified = isinstance(node, graph.Clip) and (node.low, node.high) == (0, None)
        if rectified and not quantiser(np.array([[-limit, 0]])).any():
            index = node.sources[0]
        return self._append(replace(quantiser, layer=self._layer, sources=(index,), size=node.size), (node.size,)).node

    def _follows_function(self, index: int) -> bool:
        node = self.nodes[index]
        passes = _moves(node) or isinstance(node, Elementwise)
        return index in self._functions or (passes and any(map(self._follows_function, node.sources)))

    def _fused(self, index: int, staircases: Staircases) -> int | None:
        """The node through the staircases, which are put before any functions that lead to it. None if too long."""
        node = self.nodes[index]
        if index in self._functions:
            source, own = self._functions[index]
            return self._fused(source, staircases.after(own))
        if isinstance(node, Elementwise) and self._follows_function(index):
            return self._fused(node.sources[0], staircases.after_node(node))
        ends = np.cumsum([self.nodes[source].size for source in node.sources])
        if _moves(node) and (moved := staircases.moved_before(node, ends[-1])):
            parts = zip(node.sources, np.split(moved.which, ends[:-1]), strict=True)
            fused = [self._fused(source, replace(moved, which=which)) for source, which in parts]
            sources = tuple(each for each in fused if each is not None)
            return self._append(replace(node, sources=sources), (node.size,)).node if None not in fused else None
        steps = staircases.as_node(self.nodes, index, self._layer)
        return self._append(steps, (node.size,)).node if steps else None

    def finish(self, result: Value) -> graph.Graph:
        """The inputs, and the nodes that the result needs."""
        in_order = np.array_equal(result.elements.ravel(), np.arange(self.nodes[result.node].size))
        if not in_order or isinstance(self.nodes[result.node], graph.Input):
            result = self._copied([result], result.shape)
        needed = {result.node} | {at for at, node in enumerate(self.nodes) if isinstance(node, graph.Input)}
        for index in range(result.node, 0, -1):
            needed.update(self.nodes[index].sources if index in needed else ())
        places = {index: place for place, index in enumerate(sorted(needed))}
        kept = (self.nodes[index] for index in places)
        return graph.Graph(tuple(replace(node, sources=tuple(places[s] for s in node.sources)) for node in kept))


def _moves(node: graph.Node) -> TypeGuard[graph.Maximum | graph.Linear]:
    """Whether each of its elements is one of its sources'."""
    return isinstance(node, graph.Maximum) or (isinstance(node, graph.Linear) and node.selects)


def _broadcast(values: Sequence[Value]) -> list[Value]:
    spread = np.broadcast_arrays(*(value.elements for value in values))
    return [Value(value.node, elements) for value, elements in zip(values, spread, strict=True)]
