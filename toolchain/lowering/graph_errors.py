"""How far a network's firmware is from the network: on the data, and over the whole range of its inputs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qtrigger.events.codes import InputFormat
from qtrigger.models.networks.graph import Graph
from qtrigger.toolchain.lowering.graph import GraphPrecision
from qtrigger.toolchain.lowering.probe import outputs_of
from qtrigger.toolchain.lowering.whole_range import InputRange, Outputs, event_errors
from qtrigger.toolchain.lowering.word_lengths import SEARCH_MARGIN, MeasuredError, StatedError
from qtrigger.toolchain.program import Program

# With no error asked for, the rms error is this share of the score's spread.
DEFAULT_SHARE = 1 / 256
# Further than this many spreads from the median, the default allowance grows in step with the distance.
_BULK_SPREADS = 4
_RANGE_EVENTS, _SLOPE_MARGIN = 4096, 0.6
INPUT_PLACE = "input"


@dataclass(frozen=True)
class NetworkDesign:
    inputs: InputFormat
    precision: GraphPrecision
    program: Program
    rounded: dict[str, str]
    inexact: list[str]

    @cached_property
    def _outputs(self) -> Outputs:
        return outputs_of(self.program)

    def results(self, values: np.ndarray) -> np.ndarray:
        return self._outputs(self.inputs.digitise(values)[0])

    def digitised(self, values: np.ndarray) -> np.ndarray:
        return self.inputs.values(self.inputs.digitise(values)[0])

    def steps_in(self, graph: Graph) -> bool:
        """Whether a value that is not exact reaches a quantiser. Then a rare event is off by a step, at any width."""
        layers = {*self.inexact, *(layer for place, layer in self.rounded.items() if place != INPUT_PLACE)}
        return any(graph.nodes[index].layer in layers for index in graph.before_quantisers)


def _spread(scores: np.ndarray) -> float:
    spreads = scores.std(), np.subtract(*np.percentile(scores, [75, 25]))
    return float(min((spread for spread in spreads if spread > 0), default=abs(scores[0]) or 1))


def _rms_with_leeway(found: np.ndarray, expected: np.ndarray, spread: float) -> float:
    """Of the worst output."""
    leeway = np.maximum(np.abs(expected - np.median(expected, axis=0)) / (_BULK_SPREADS * spread), 1)
    return float(np.sqrt(np.mean(((found - expected) / leeway) ** 2, axis=0)).max())


@dataclass(frozen=True)
class DataErrors:
    """Against the framework's `expected` outputs. The first half of the events choose widths, and the rest judge."""

    values: np.ndarray
    expected: np.ndarray
    compared: int
    asked: float | None

    @cached_property
    def spread(self) -> float:
        return _spread(self.expected[:, self.compared])

    @property
    def allowed(self) -> float:
        return self.asked or self.spread * DEFAULT_SHARE

    def half(self, judged: bool) -> slice:
        return slice(len(self.values) // 2, None) if judged else slice(len(self.values) // 2)

    def of(self, design: NetworkDesign, events: slice = slice(None)) -> float:
        """The largest, if an error was asked for. If not, the worst output's rms, with leeway in the tails."""
        found, expected = design.results(self.values[events]), self.expected[events]
        return float(np.abs(found - expected).max()) if self.asked else _rms_with_leeway(found, expected, self.spread)


@dataclass(frozen=True)
class RangeErrors:
    """Against the graph in float64, since far from the data a framework's float32 is itself off by more than we are.

    With `from_codes`, the graph too is given the digitised inputs.
    """

    graph: Graph
    inputs: InputRange
    from_codes: bool

    @property
    def margin(self) -> float:
        """The share of a stated error that a search may find. On a thin slope, two searches differ more."""
        return _SLOPE_MARGIN if self.inputs.squashed else SEARCH_MARGIN

    @cached_property
    def _events(self) -> np.ndarray:
        return self.inputs.events(_RANGE_EVENTS)

    @cached_property
    def _with_peaks(self) -> InputRange:
        return self.inputs.with_peaks(self.graph)

    @cached_property
    def _expected(self) -> dict[InputFormat | None, np.ndarray]:
        return {}

    def _exact(self, design: NetworkDesign, values: np.ndarray) -> np.ndarray:
        return self.graph(design.digitised(values) if self.from_codes else values, precise=True)

    def _on_events(self, design: NetworkDesign) -> tuple[np.ndarray, np.ndarray]:
        """The firmware's outputs and the exact ones, on the same events for every design."""
        if (key := design.inputs if self.from_codes else None) not in self._expected:
            self._expected[key] = self._exact(design, self._events)
        return design.results(self._events), self._expected[key]

    def rms_share(self, design: NetworkDesign, data: DataErrors) -> float:
        """As a share of the spread of the score over the range, or on the data if that is larger."""
        found, exact = self._on_events(design)
        spread = max(_spread(exact[:, data.compared]), data.spread)
        return _rms_with_leeway(found, exact, spread) / spread

    def sampled_share(self, design: NetworkDesign, stated: StatedError) -> float:
        """The largest error, as a share of the stated one."""
        found, exact = self._on_events(design)
        return float((event_errors(exact, found) / stated.allowed(exact)).max())

    def searched_share(self, design: NetworkDesign, stated: StatedError) -> float:
        """The same from a search, which takes longer and finds more."""

        def shares(values: np.ndarray) -> np.ndarray:
            exact = self._exact(design, values)
            return event_errors(exact, design.results(values)) / stated.allowed(exact)

        return self._with_peaks.largest(shares)

    def added_to(self, measured: MeasuredError, design: NetworkDesign) -> MeasuredError:
        return measured.with_range(self.inputs, lambda values: self._exact(design, values), design.results)
