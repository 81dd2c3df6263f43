"""A smooth function and the quantiser after it, as one staircase that is learned from the framework's own function.

A table of the function would not do: tanh is 1 or just under it as float32 has it, and a floor tells the two apart.
Near 1, onnxruntime's even goes up and down, so a staircase is tried on every value that can reach it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from qtrigger.core.fixed_point import fraction_of
from qtrigger.models.importing.probing import MAX_LEVELS, Probe, on_row, steps_of
from qtrigger.models.networks import graph

Elementwise = graph.Arithmetic | graph.Clip | graph.Leaky

_MAX_TRIED_VALUES = 1 << 24
# Bisection starts from these, so that it sees the dip of gelu and silu. Any quantiser has saturated by the outer two.
_STARTS = np.concatenate([[-(2.0**40)], np.arange(-512, 513) / 16, [2.0**40]]).astype(np.float32)
_NO_EDGE = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Staircases:
    """What is still to be done to a node: element i goes through `functions[which[i]]`, which ends in a quantiser."""

    functions: Sequence[Probe]
    which: np.ndarray

    def after(self, function: Probe) -> "Staircases":
        return replace(self, functions=[_chained(function, each) for each in self.functions])

    def after_node(self, node: Elementwise) -> "Staircases":
        pairs = np.column_stack([self.which, _constants(node)])
        _, firsts, which = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
        return Staircases([_chained(_element(node, at), self.functions[self.which[at]]) for at in firsts], which)

    def moved_before(self, node: graph.Maximum | graph.Linear, sources: int) -> "Staircases | None":
        """Those of the node's sources, end to end, if that gives the same. The node only copies, or takes maxima."""
        read = node.windows if isinstance(node, graph.Maximum) else node.rows[:, None]
        which = np.zeros(sources, np.int64)
        which[read] = self.which[:, None]
        if (which[read] != self.which[:, None]).any():
            return None
        fine = (np.arange(-32 << 10, 32 << 10) / 1024).astype(np.float32)
        falls = isinstance(node, graph.Maximum) and any((np.diff(on_row(f, fine)) < 0).any() for f in self.functions)
        return None if falls else replace(self, which=which)

    def as_node(self, nodes: Sequence[graph.Node], source: int, layer: str) -> graph.Steps | None:
        """None if they have too many steps."""
        reaching = _reaching(nodes, source, len(self.functions))
        found = {at: steps_of(self.functions[at], _STARTS) for at in np.unique(self.which).tolist()}
        rows, checked = [], {}
        for element, at in enumerate(self.which.tolist()):
            key = (at, element if reaching and reaching.chain else 0)
            if key not in checked:
                checked[key] = (
                    _corrected(found[at], self.functions[at], reaching.values(element)) if reaching else found[at]
                )
            rows.append(checked[key])
        steps = [row for row in rows if row]
        if len(steps) < len(rows):
            return None
        edges, levels = steps[0].edges, steps[0].levels
        if any(row is not steps[0] for row in steps):
            count = max(row.count for row in steps)
            edges = np.array([np.pad(row.edges, (0, count - row.count), constant_values=_NO_EDGE) for row in steps])
            levels = np.array([np.pad(row.levels, (0, count - row.count), "edge") for row in steps])
        return graph.Steps(layer, (source,), len(rows), edges, levels, tried_everywhere=reaching is not None)


def _chained(first: Probe, second: Probe) -> Probe:
    return lambda values: second(np.asarray(first(values), np.float32))


def _constants(node: Elementwise) -> np.ndarray:
    if isinstance(node, graph.Clip):
        return np.zeros(node.size)
    return node.slopes if isinstance(node, graph.Leaky) else node.constants


def _element(node: Elementwise, at: int) -> Probe:
    """What the node does to one of its elements."""
    if isinstance(node, graph.Clip):
        return node
    own = _constants(node)[[at]]
    return replace(node, slopes=own) if isinstance(node, graph.Leaky) else replace(node, constants=own)


def _corrected(steps: graph.Steps | None, function: Probe, values: np.ndarray) -> graph.Steps | None:
    """The steps if they are right on all the rising `values`, and otherwise some that are."""
    levels = on_row(function, values)
    if steps and np.array_equal(steps(values[None])[0], levels):
        return steps
    changes = np.flatnonzero(np.diff(levels)) + 1
    exact = graph.Steps("", (), 0, values[changes].astype(np.float64), levels[[0, *changes]])
    return exact if exact.count <= MAX_LEVELS else None


@dataclass(frozen=True)
class _Grid:
    """The multiples of 2^-fraction, up to `limit` in size, and then any `chain` of float32 steps."""

    fraction: int
    limit: float
    chain: tuple[Elementwise, ...] = ()

    @property
    def count(self) -> float:
        return np.ldexp(2 * self.limit, min(self.fraction, 200))

    def values(self, element: int) -> np.ndarray:
        half = np.ceil(self.count / 2)
        values = np.ldexp(np.arange(-half, half + 1), -self.fraction)
        values = reduce(lambda row, node: _element(node, element)(row), self.chain, values[None])[0]
        return np.sort(values.astype(np.float32), kind="stable")


def _reaching(nodes: Sequence[graph.Node], index: int, functions: int) -> _Grid | None:
    """All the values that a node can have, if they are few enough to try."""
    grids: list[_Grid | None] = []
    for node in nodes[: index + 1]:
        grids.append(_grid(node, [grids[source] for source in node.sources]))
    chain: tuple[Elementwise, ...] = ()
    while grid := grids[index]:
        if grid.count * (nodes[index].size if chain else functions) <= _MAX_TRIED_VALUES:
            return replace(grid, chain=chain)
        if not isinstance(node := nodes[index], Elementwise):
            break
        chain, index = (node, *chain), node.sources[0]
    return None


def _grid(node: graph.Node, sources: list[_Grid | None]) -> _Grid | None:
    if isinstance(node, graph.Quantiser):
        return _Grid(node.fraction, max(-node.low, node.high) * 2.0**-node.fraction)
    if isinstance(node, graph.Steps):
        return _Grid(fraction_of(node.levels), np.abs(node.levels).max())
    known = [source for source in sources if source]
    if not known or len(known) < len(sources):
        return None
    fraction, limit = max(each.fraction for each in known), max(each.limit for each in known)
    match node:
        case graph.Linear():
            gain = np.bincount(node.columns, np.abs(node.weights), 1).max()
            return _Grid(fraction + fraction_of(node.weights), limit * gain)
        case graph.Arithmetic(operator="add"):
            return _Grid(max(fraction, fraction_of(node.constants)), limit + np.abs(node.constants).max())
        case graph.Arithmetic():
            gains = 1 / node.constants if node.operator == "divide" else node.constants
            return _Grid(fraction + fraction_of(gains), limit * np.abs(gains).max())
        case graph.Leaky():
            return _Grid(fraction + fraction_of(node.slopes), limit * max(np.abs(node.slopes).max(), 1))
        case graph.Clip():
            ends = np.array([end or 0.0 for end in (node.low, node.high)])
            return _Grid(max(fraction, fraction_of(ends)), max(limit, np.abs(ends).max()))
        case graph.Maximum():
            return _Grid(fraction, limit)
    return None
