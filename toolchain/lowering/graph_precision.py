"""Chooses the fewest bits that keep a user's network within an error of its source, and measures what came of it."""

from dataclasses import dataclass, replace

import numpy as np

from qtrigger.core.errors import InputError, InternalError
from qtrigger.events.codes import InputFormat
from qtrigger.models.importing.inputs import HEADROOM, extents, spanning_values
from qtrigger.models.importing.network import SCORE_LAYER, ImportedNetwork
from qtrigger.models.networks.graph import Graph
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.lowering.graph import FLOAT32_BITS, GraphPrecision, lower_graph
from qtrigger.toolchain.lowering.word_lengths import LEAST_PLACE_BITS, WordLengths, shortest_words
from qtrigger.toolchain.program import Draft, Program

MIN_EVENTS = 100
_MAX_EVENTS = 20_000
# With no error asked for, the rms error is this share of the score's spread; the second, where no width reaches that.
_DEFAULT_SHARE, _WORST_SHARE = 1 / 256, 1 / 32
# Further than this many spreads from the median, that allowance grows in step with the distance.
_BULK_SPREADS = 4
# The error on the events that choose the bits stays this far under the limit, so that other events keep to it too.
_MARGIN = 0.8
_BITS, _MOST_EXTRA_BITS = range(6, FLOAT32_BITS + 1, 2), 6
_SPANNING_EVENTS = 4000
_INPUT = "input"


@dataclass(frozen=True)
class Fidelity:
    """How a Program compares with the framework that its network came from.

    `found` and `expected` are their results on `values`, the second half of the events. `error` is measured as
    `allowed_error` is. `rounded` layers were not quantised in the source. If there are none, `exact_events` were
    compared on every bit; any that differ do so because the source's float32 sums round, in the `inexact` layers.
    """

    values: np.ndarray
    synthetic: bool
    expected: np.ndarray
    found: np.ndarray
    error: float
    allowed_error: float
    input_rounded: bool
    rounded: list[str]
    inexact: list[str]
    exact_events: int
    differing_events: int

    @property
    def exact(self) -> bool:
        return not (self.rounded or self.input_rounded or self.differing_events)

    def agreement(self, framework: str) -> str:
        if self.rounded:
            return f"rounded where the model is not quantised: {', '.join(self.rounded)}"
        events = f"{self.exact_events:,} {'digitised events' if self.input_rounded else 'events'}"
        if not self.differing_events:
            return f"every bit equals {framework}'s on {events}"
        return (
            f"{self.differing_events:,} of {events} differ, because {framework} rounds the float32 sums of "
            f"{', '.join(self.inexact)} and the trigger does not"
        )


@dataclass(frozen=True)
class NetworkDesign:
    inputs: InputFormat
    precision: GraphPrecision
    program: Program
    rounded: dict[str, str]
    inexact: list[str]

    def results(self, values: np.ndarray) -> np.ndarray:
        return self.program.score_values(Emulator(self.program).run(self.inputs.digitise(values)[0]))


def _spread(scores: np.ndarray) -> float:
    spreads = scores.std(), np.subtract(*np.percentile(scores, [75, 25]))
    return float(min((spread for spread in spreads if spread > 0), default=abs(scores[0]) or 1))


def _ranges(network: Graph, values: np.ndarray, inputs: InputFormat) -> GraphPrecision:
    typical = [[np.mean(each.var(axis=1)) for each in results] for results in network.batches(values[:4096], size=1024)]
    seen, anywhere = (
        np.max([[np.abs(each).max() for each in results] for results in network.batches(events)], axis=0)
        for events in (values, spanning_values(inputs, _SPANNING_EVENTS))
    )
    reaches = np.maximum(seen, anywhere)
    if not np.isfinite(reaches).all():
        raise InputError(f"layer {network.nodes[np.argmin(np.isfinite(reaches))].layer!r} overflows float32")
    spreads, reaches = np.sqrt(np.median(typical, axis=0)), np.where(reaches > 0, reaches, 1)
    least = np.where(seen > 0, np.minimum(reaches, HEADROOM**2 * seen), reaches)
    spreads = np.where(spreads > reaches * 2.0**-50, spreads, reaches)
    return GraphPrecision(LEAST_PLACE_BITS, spreads=spreads, reaches=reaches, least_reaches=least)


def fit_design(
    network: ImportedNetwork, values: np.ndarray | None, error: float | None = None, compared: int = 0
) -> tuple[NetworkDesign, Fidelity]:
    """`values` are typical events, as codes if the network has ports.

    One that quantises its inputs can do without, and takes synthetic ones. So can one with ports, if none of it
    has to be rounded.
    """
    own = network.ports.grid if network.ports else network.own_inputs
    given = 0 if values is None else len(values)
    synthetic = given < MIN_EVENTS
    if values is None or synthetic:
        if own is None:
            raise _needs_data(given, "it does not quantise its inputs")
        spanning = spanning_values(own, 2 * _SPANNING_EVENTS, seed=1)
        spanning = np.rint(spanning) if network.ports else spanning
        values = spanning if values is None else np.vstack([values, spanning])
    values = np.random.default_rng(0).permutation(values)
    seen, values = extents(values, network.source.shapes), values[:_MAX_EVENTS]
    input_rounded = own is None and not seen.grids.all()
    ranges = _ranges(network.graph, values, own or seen.format(LEAST_PLACE_BITS))

    def design(lengths: WordLengths) -> NetworkDesign:
        inputs = own or seen.format(lengths.at(_INPUT))
        draft, precision = Draft(inputs.low, inputs.high), replace(ranges, **vars(lengths))
        lowered = lower_graph(draft, draft.input, network.graph, precision, inputs.steps)
        rounded = lowered.rounded | ({_INPUT: _INPUT} if input_rounded else {})
        return NetworkDesign(inputs, precision, draft.finish(compared=compared), rounded, lowered.inexact)

    best = design(WordLengths(LEAST_PLACE_BITS))
    if network.ports and synthetic and best.rounded:
        raise _needs_data(given, f"layer {[*best.rounded.values()][-1]!r} is in floating point and has to be rounded")
    expected = network.reference(values)
    if not np.isfinite(expected).all():
        raise InputError(f"{network.source.framework} itself gives results that are not finite on these events")
    spread = _spread(expected[:, compared])
    allowed = error or spread * _DEFAULT_SHARE
    choosing, judging = slice(0, len(values) // 2), slice(len(values) // 2, None)
    leeway = np.maximum(np.abs(expected - np.median(expected, axis=0)) / (_BULK_SPREADS * spread), 1)

    def error_of(each: NetworkDesign, events: slice) -> float:
        """The largest, if an error was asked for. If not, the worst output's rms, with leeway in the tails."""
        differences = np.abs(each.results(values[events]) - expected[events])
        return float((differences if error else np.sqrt(np.mean((differences / leeway[events]) ** 2, axis=0))).max())

    if best.rounded:
        tries = min(max(1_000_000 // (network.graph.weight_count + 1), 4), 60)
        chosen, _ = shortest_words(
            lambda each: error_of(design(each), choosing),
            allowed * _MARGIN,
            _BITS,
            lambda each: design(each).rounded,
            tries,
        )
        # In a long tail, a few events set the error, and the other half may need more bits.
        least = error_of(best := design(chosen), judging)
        for extra in range(1, _MOST_EXTRA_BITS + 1):
            if least <= allowed:
                break
            longer = {place: bits + extra for place, bits in chosen.bits.items()}
            finer = design(WordLengths(chosen.default_bits + extra, longer))
            if (found := error_of(finer, judging)) < max(allowed, _MARGIN * least):
                best, least = finer, found
    rounded = list(dict.fromkeys(layer for place, layer in best.rounded.items() if place != _INPUT))
    inexact = [layer for layer in best.inexact if layer != SCORE_LAYER]
    counts = (0, 0) if rounded else _compare_bits(network, best, values, inexact)
    judged = values[judging], synthetic, expected[judging], best.results(values[judging])
    fidelity = Fidelity(*judged, error_of(best, judging), allowed, input_rounded, rounded, inexact, *counts)
    if fidelity.error > (error or spread * _WORST_SHARE):
        raise InputError(
            f"the least error that it reaches against {network.source.framework} is {fidelity.error:.3g}, "
            f"and {allowed:.3g} is allowed; ask for a larger --error"
        )
    return best, fidelity


def _needs_data(given: int, reason: str) -> InputError:
    if given:
        return InputError(f"{given} events are too few to set ranges by; give --data with {MIN_EVENTS} or more")
    return InputError(f"{reason}, so give --data with typical events to set the ranges")


def _compare_bits(
    network: ImportedNetwork, design: NetworkDesign, values: np.ndarray, inexact: list[str]
) -> tuple[int, int]:
    """How many events were compared, and how many of them differ."""
    inputs = design.inputs
    values = np.vstack([values, spanning_values(inputs, _SPANNING_EVENTS, seed=2)])
    if network.own_inputs is None:
        values = inputs.values(inputs.digitise(values)[0])
    # Only a sum of squares can be too long for float64.
    same = np.isclose(design.results(values), network.reference(values), rtol=2.0**-48, atol=0).all(axis=1)
    if not same.all() and not inexact:
        raise InternalError(
            f"the trigger differs from {network.source.framework} on {np.sum(~same):,} of {len(same):,} events, "
            "though the model is quantised and its sums are exact, so none is written."
        )
    return len(same), int(np.sum(~same))
