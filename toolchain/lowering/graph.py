"""A network as a Program: exactly wherever it is quantised, and elsewhere to a given precision."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from qtrigger.core.arrays import Reals
from qtrigger.core.errors import InputError
from qtrigger.core.fixed_point import FixedFormat, fraction_of, rounded
from qtrigger.models.networks import graph
from qtrigger.toolchain.lowering.graph_forms import GAIN_BITS, PendingSum, clipped, is_short, quantised, rectified
from qtrigger.toolchain.lowering.graph_functions import lower_function, lower_maximum
from qtrigger.toolchain.lowering.graph_staircase import MAX_TABLE, lower_staircase
from qtrigger.toolchain.lowering.linear import gather, multiply, narrow, selection, tabulate
from qtrigger.toolchain.lowering.word_lengths import WordLengths
from qtrigger.toolchain.program import Draft, Tensor

FLOAT32_BITS = 24
# The widest that an exact sum may be, and that values may be before a sum, before a product and as the result.
_SUM_BITS, _TERM_BITS, _FACTOR_BITS, _RESULT_BITS = 60, 36, 27, 52
# Thresholds cut far out in the result's tail, so it keeps more bits than an rms error asks for.
_LEAST_RESULT_BITS = 12
_MAX_EDGES = 1 << 21


@dataclass(frozen=True, kw_only=True)
class GraphPrecision(WordLengths):
    """For what has to be rounded. Each node has a typical spread, and a range: its largest size over the inputs' range.

    Where 63 bits cannot give both that range and the precision, it saturates sooner, but not within `least_reaches`.
    A place in `bits` is a node's number and a word. "3 weights" are the significant bits of that node's weights, and
    "3 values" the bits of its values below their spread.
    """

    spreads: Reals
    reaches: Reals
    least_reaches: Reals


@dataclass(frozen=True)
class LoweredGraph:
    """`rounded` has the layer of each place that had to be rounded. `activations` are the results of the quantisers.

    In `inexact` layers the Program's sums are exact, while the framework's float32 may round.
    """

    rounded: dict[str, str]
    inexact: list[str]
    activations: list[Tensor]


def lower_graph(
    draft: Draft,
    source: Tensor,
    network: graph.Graph,
    precision: GraphPrecision | None = None,
    steps: np.ndarray | float = 1.0,
) -> LoweredGraph:
    """The network reads the source times its `steps`. One that is quantised throughout needs no `precision`."""
    scaled = PendingSum.of(source).times(steps, is_short(np.asarray(steps), GAIN_BITS))
    return _GraphLowering(draft, scaled, network.nodes, precision).run()


def _is_monotone(node: graph.Node) -> bool:
    return isinstance(node, graph.Arithmetic | graph.Clip) or (isinstance(node, graph.Leaky) and node.slopes.min() >= 0)


def _is_exact(node: graph.Node) -> bool:
    """Whether what an elementwise node adds, multiplies by or saturates at was quantised."""
    if isinstance(node, graph.Arithmetic):
        return is_short(node.constants) if node.operator == "add" else is_short(_gains(node), GAIN_BITS)
    if isinstance(node, graph.Clip):
        return is_short(np.array([end or 0.0 for end in (node.low, node.high)]), GAIN_BITS)
    return isinstance(node, graph.Leaky) and is_short(node.slopes, GAIN_BITS)


def _gains(node: graph.Arithmetic) -> np.ndarray:
    return 1 / node.constants if node.operator == "divide" else node.constants


class _GraphLowering:
    def __init__(
        self, draft: Draft, source: PendingSum, nodes: tuple[graph.Node, ...], precision: GraphPrecision | None
    ) -> None:
        self.draft, self.source, self.nodes, self._precision = draft, source, nodes, precision
        self.rounded: dict[str, str] = {}
        self.inexact: list[str] = []
        self._forms: dict[int, PendingSum] = {}
        self._sums: dict[int, tuple[Tensor, bool]] = {}
        self._values: dict[tuple[int, int], Tensor] = {}
        self._least_bits = {f"{len(nodes) - 1} values": _LEAST_RESULT_BITS}

    @property
    def precision(self) -> GraphPrecision:
        if self._precision is None:
            raise InputError(
                f"the values of {self.nodes[0].layer} are too wide to stay exact; use fewer bits before it."
            )
        return self._precision

    def run(self) -> LoweredGraph:
        # Monotone steps are lowered only when they are read, since a staircase may absorb them.
        for index, node in enumerate(self.nodes):
            if not _is_monotone(node):
                self.form(index)
        last = len(self.nodes) - 1
        result = self._float_result(last) or self.values(last, _RESULT_BITS)
        if result.index != len(self.draft.operations) - 1 or not result.index:
            gather(self.draft, self.name(last), [result], np.arange(result.size))
        quantisers = [at for at, node in enumerate(self.nodes) if isinstance(node, graph.Quantiser)]
        activations = [form.tensors[0] for form in map(self.form, quantisers)]
        return LoweredGraph(self.rounded, list(dict.fromkeys(self.inexact)), activations)

    def name(self, index: int) -> str:
        """The layer's name as firmware can hold it."""
        return re.sub(
            r"^(?![A-Za-z])", "layer", re.sub(r"[^A-Za-z0-9]+", "_", self.nodes[index].layer)[-40:].strip("_")
        )

    def bits(self, index: int, part: str) -> int:
        place = f"{index} {part}"
        self.rounded[place] = self.nodes[index].layer
        return max(self.precision.at(place), self._least_bits.get(place, 0))

    def fraction(self, index: int, bits: int) -> int:
        return bits - math.floor(math.log2(self.precision.spreads[index]))

    def sums(self, index: int, kept_fraction: int = 0) -> tuple[Tensor, bool]:
        """The node at full width, and whether its constants are exact. `kept_fraction` is that of its quantiser."""
        if index not in self._sums:
            form = self.form(index)
            if exact := form.exact and form.width <= _SUM_BITS:
                self.inexact += [self.nodes[index].layer] * (form.width > FLOAT32_BITS)
            else:
                bits = self.bits(index, "weights")
                tries = (form.rounded(fewer, self.fraction(index, fewer + 2)) for fewer in range(bits, -_SUM_BITS, -1))
                form = next(tried for tried in tries if tried.width <= _SUM_BITS)
            dense = isinstance(self.nodes[index], graph.Dense)
            self._sums[index] = form.written(self.draft, self.name(index), dense, kept_fraction if dense else 0), exact
        return self._sums[index]

    def values(self, index: int, most_bits: int = _TERM_BITS) -> Tensor:
        """The node as it is if that is exact and narrow enough, and otherwise rounded."""
        if (index, most_bits) not in self._values:
            tensor, exact = self.sums(index)
            if not exact or tensor.bounds.format.width > most_bits:
                tensor = self._narrowed(index, tensor, most_bits, signed=True)
            self._values[index, most_bits] = tensor
        return self._values[index, most_bits]

    def _narrowed(self, index: int, tensor: Tensor, most_bits: int, signed: bool) -> Tensor:
        signed &= tensor.bounds.format.signed
        wanted, least = (
            min(math.floor(math.log2(reaches[index])) + 2, tensor.bounds.format.integer_bits + 1)
            for reaches in (self.precision.reaches, self.precision.least_reaches)
        )
        fraction = min(self.fraction(index, self.bits(index, "values")), tensor.fraction, most_bits - least - signed)
        whole = min(wanted, most_bits - fraction - signed)
        kept = FixedFormat(max(whole + fraction + signed, 1), fraction, signed)
        return narrow(self.draft, self.name(index), tensor, kept)

    def form(self, index: int) -> PendingSum:
        if index not in self._forms:
            self._forms[index] = self._lowered(index, self.nodes[index], self.name(index))
        return self._forms[index]

    def _folded(self, index: int, most_bits: int) -> PendingSum:
        """The node as a term of a sum. A scale or an offset folds into that; a sum of its own does not."""
        form = self.form(index)
        wide = any(tensor.bounds.format.width > most_bits for tensor in form.tensors)
        return PendingSum.of(self.values(index, most_bits)) if form.adds or wide else form

    def _lowered(self, index: int, node: graph.Node, layer: str) -> PendingSum:
        draft, source = self.draft, node.sources[0] if node.sources else 0
        match node:
            case graph.Input():
                return self.source.through(selection(len(self.source.bias), node.start + np.arange(node.size)))
            case graph.Linear():
                # Weights of 1 and -1 leave more room for their terms.
                terms = int(np.bincount(node.columns, minlength=1).max())
                most_bits = _SUM_BITS - 1 - terms.bit_length() if (np.abs(node.weights) == 1).all() else _TERM_BITS
                joined = PendingSum.joined(*(self._folded(each, most_bits) for each in node.sources))
                return joined.through(node.matrix(len(joined.bias)), is_short(node.weights)).plus(node.offsets)
            case graph.Arithmetic(operator="add"):
                return self.form(source).plus(node.constants, _is_exact(node))
            case graph.Arithmetic():
                return self.form(source).times(_gains(node), _is_exact(node))
            case graph.Clip(low=0, high=None) if not self.sums(source)[1]:
                return PendingSum.of(self._narrowed(index, self.sums(source)[0], _TERM_BITS, signed=False))
            case graph.Clip():
                ends = [node.low, node.high]
                if not _is_exact(node):
                    fraction = self.fraction(index, self.bits(index, "values"))
                    ends = [end and float(rounded(end, fraction)) for end in ends]
                return clipped(draft, layer, self.values(source), *ends)
            case graph.Leaky():
                both = PendingSum.of(self.values(source))
                negative = rectified(draft, layer, both.times(-1)).times(-node.slopes, _is_exact(node))
                return rectified(draft, layer, both).plus(negative)
            case graph.Function():
                fraction = self.fraction(index, self.bits(index, "values"))
                return lower_function(draft, layer, self.values(source), node.name, fraction)
            case graph.Quantiser() | graph.Steps():
                return self._quantised(node, layer)
            case graph.Product():
                first, second = (self.values(each, _FACTOR_BITS) for each in node.sources)
                return PendingSum.of(multiply(draft, layer, first, second, node.left, node.right))
            case graph.Maximum():
                return lower_maximum(draft, layer, self.values(source), node.windows)

    def _chain(self, index: int) -> tuple[int, list[graph.Node]]:
        """The node before the monotone steps that end at this one, and those steps."""
        chain: list[graph.Node] = []
        while _is_monotone(self.nodes[index]):
            chain.insert(0, self.nodes[index])
            index = chain[0].sources[0]
        return index, chain

    def _as_floats(self, index: int) -> tuple[PendingSum, Callable[[np.ndarray], np.ndarray]] | None:
        """If the node is float32 steps after exact sums: those sums, and the steps as a function of them."""
        base, chain = self._chain(index)
        form, gains, offsets = self.form(base), np.ones(1), np.zeros(1)
        if form.exact and all(map(_is_exact, chain)):
            return None
        if not form.exact:
            if not (factored := form.factored()):
                return None
            offsets, (form, gains) = form.bias, factored
        if form.width > _TERM_BITS:
            return None
        if form.width > FLOAT32_BITS or (form.adds and not self.form(base).exact):
            self.inexact.append(self.nodes[base].layer)

        def computed(sums: np.ndarray) -> np.ndarray:
            values = (sums * gains[:, None] + offsets[:, None]).astype(np.float32).astype(np.float64)
            for node in chain:
                values = node(values)  # type: ignore[operator, call-arg]
            return values

        return form, computed

    def _quantised(self, node: graph.Quantiser | graph.Steps, layer: str) -> PendingSum:
        if isinstance(node, graph.Steps) and not node.tried_everywhere:
            self.inexact.append(node.layer)
        found = self._as_floats(node.sources[0])
        if (
            found
            and (node.count > MAX_TABLE or node.count * node.size > _MAX_EDGES)
            and isinstance(node, graph.Quantiser)
        ):
            found = None
            self._keep_fine(node.sources[0])
        if found:
            sums, computed = found[0].written(self.draft, self.name(self._chain(node.sources[0])[0])), found[1]
        else:
            kept_fraction = node.fraction if isinstance(node, graph.Quantiser) else 0
            sums, computed = self.sums(node.sources[0], kept_fraction)[0], np.asarray
            if isinstance(node, graph.Quantiser):
                return quantised(self.draft, layer, sums, node.fraction, node.low, node.high, node.rounding)
            sums = self.values(node.sources[0]) if sums.bounds.format.width > _TERM_BITS else sums
        unit = 2.0**-sums.fraction
        return lower_staircase(self.draft, layer, sums, lambda codes: node.level(computed(codes * unit)), node.levels)

    def _float_result(self, index: int) -> Tensor | None:
        """A quantised network's last float32 steps are a table where that is small, or else as fine as float32."""
        if not (found := self._as_floats(index)):
            return None
        form, computed = found
        if 2**form.width <= MAX_TABLE / 2:
            sums = form.written(self.draft, self.name(index))
            codes = np.arange(sums.bounds.low.min(), sums.bounds.high.max() + 1)
            entries = computed(np.tile(codes * 2.0**-sums.fraction, (sums.size, 1)))
            if np.abs(entries).max() * 2.0 ** (fraction := fraction_of(entries)) < 2.0**_RESULT_BITS:
                return tabulate(self.draft, self.name(index), sums, np.arange(sums.size), lambda _: entries, fraction)
        self._keep_fine(index)
        return None

    def _keep_fine(self, index: int) -> None:
        """Float32 steps after a quantised network's exact sums keep all their bits, and the sums stay as they are."""
        if self.rounded:
            return
        base = self._chain(index)[0]
        if self.form(base).exact:
            self._forms[base] = PendingSum.of(self.sums(base)[0])
        places = range(base, index + 1)
        self._least_bits |= {f"{at} {part}": FLOAT32_BITS for at in places for part in ("weights", "values")}
