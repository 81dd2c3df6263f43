"""Chooses the fewest bits that keep a user's network within an error of its source, and measures what came of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.progress import progress
from qtrigger.events.codes import InputFormat
from qtrigger.models.importing.inputs import HEADROOM, extents, spanning_values
from qtrigger.models.importing.network import SCORE_LAYER, ImportedNetwork
from qtrigger.models.networks.graph import Graph
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.lowering.graph import FLOAT32_BITS, GraphPrecision, lower_graph
from qtrigger.toolchain.program import Draft, Program

MIN_EVENTS = 100
_MAX_EVENTS = 20_000
# The default error is this share of the score's spread. Where no width reaches it, the second share is still accepted.
_DEFAULT_SHARE, _WORST_SHARE = 1 / 256, 1 / 32
# Further than this many spreads from the median, the default error grows in step with the distance.
_BULK_SPREADS = 4
# The error on the events that choose the bits stays this far under the limit, so that other events keep to it too.
_MARGIN = 0.8
_LEAST_BITS, _MOST_EXTRA_BITS = 5, 6
_SPANNING_EVENTS = 4000
_INPUT = "input"


@dataclass(frozen=True)
class Fidelity:
    """How a Program compares with the framework that its network came from.

    `found` and `expected` are their results on `values`, the second half of the events. By default, `error` gives the
    tails some leeway. `rounded` layers were not quantised in the source. If there are none, `exact_events` were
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


@dataclass(frozen=True)
class NetworkDesign:
    inputs: InputFormat
    precision: GraphPrecision
    program: Program
    rounded: dict[str, str]
    inexact: list[str]

    def results(self, values: np.ndarray) -> np.ndarray:
        return self.program.score_values(Emulator(self.program).run(self.inputs.digitise(values)[0]))


def _rms(differences: np.ndarray) -> float:
    """Of the output where it is largest."""
    return float(np.sqrt(np.mean(differences**2, axis=0)).max())


def _spread(scores: np.ndarray) -> float:
    spreads = scores.std(), np.subtract(*np.percentile(scores, [75, 25]))
    return float(min((spread for spread in spreads if spread > 0), default=abs(scores[0]) or 1))


def _ranges(network: Graph, values: np.ndarray, inputs: InputFormat) -> GraphPrecision:
    typical = [[np.mean(each.var(axis=1)) for each in results] for results in network.batches(values[:4096])]
    seen, anywhere = (
        np.max([[np.abs(each).max() for each in results] for results in network.batches(events)], axis=0)
        for events in (values, spanning_values(inputs, _SPANNING_EVENTS))
    )
    reaches = np.maximum(seen, anywhere)
    if not np.isfinite(reaches).all():
        raise InputError(f"layer {network.nodes[np.argmin(np.isfinite(reaches))].layer!r} overflows float32")
    spreads, reaches = np.sqrt(np.median(typical, axis=0)), np.where(reaches > 0, reaches, 1)
    least = np.where(seen > 0, np.minimum(reaches, HEADROOM**2 * seen), reaches)
    return GraphPrecision(np.where(spreads > reaches * 2.0**-50, spreads, reaches), reaches, least, _LEAST_BITS)


def _fewest_bits(
    design: Callable[[int, dict[str, int]], NetworkDesign],
    error: Callable[[NetworkDesign], float],
    goal: float,
    tries: int,
) -> NetworkDesign:
    """The same bits everywhere, as few as meet the goal; then each place in turn gives up more while it can."""
    tried: list[tuple[float, int]] = []
    with progress("choosing widths", tries, " tries") as bar:
        for bits in range(_LEAST_BITS + 1, FLOAT32_BITS + 1, 2):
            best = design(bits, {})
            tried.append((error(best), bits))
            if tried[-1][0] <= goal:
                break
        else:
            goal = 1.1 * min(tried)[0]
            bits = next(bits for found, bits in tried if found <= goal)
            best = design(bits, {})
        places = [(place, 2) for place in best.rounded]
        for _ in range(tries):
            if not places:
                break
            place, drop = places.pop(0)
            fewer = best.precision.bits.get(place, bits) - drop
            if fewer >= _LEAST_BITS and error(leaner := design(bits, {**best.precision.bits, place: fewer})) <= goal:
                best = leaner
                places.append((place, drop))
            elif drop > 1:
                places.append((place, 1))
            bar.update()
    return best


def fit_design(
    network: ImportedNetwork, values: np.ndarray | None, error: float | None = None, compared: int = 0
) -> tuple[NetworkDesign, Fidelity]:
    """`values` are typical events. A network that quantises its inputs can do without, and takes synthetic ones."""
    own, synthetic = network.own_inputs, values is None
    if values is None:
        if own is None:
            raise InputError("it does not quantise its inputs, so give --data with typical events to set their ranges")
        values = spanning_values(own, 2 * _SPANNING_EVENTS, seed=1)
    if len(values) < MIN_EVENTS and own is None:
        raise InputError(f"{len(values)} events are too few to set ranges by; give --data with {MIN_EVENTS} or more")
    if len(values) < MIN_EVENTS and own:
        values, synthetic = np.vstack([values, spanning_values(own, 2 * _SPANNING_EVENTS, seed=1)]), True
    values = np.random.default_rng(0).permutation(values)
    seen, values = extents(values, network.source.shapes), values[:_MAX_EVENTS]
    input_rounded = own is None and not seen.grids.all()
    ranges = _ranges(network.graph, values, own or seen.format(_LEAST_BITS))

    def design(default_bits: int, bits: dict[str, int]) -> NetworkDesign:
        inputs = own or seen.format(bits.get(_INPUT, default_bits))
        draft, precision = Draft(inputs.low, inputs.high), replace(ranges, default_bits=default_bits, bits=bits)
        lowered = lower_graph(draft, draft.input, inputs.steps, network.graph, precision)
        rounded = lowered.rounded | ({_INPUT: _INPUT} if input_rounded else {})
        return NetworkDesign(inputs, precision, draft.finish(compared=compared), rounded, lowered.inexact)

    best = design(_LEAST_BITS, {})
    expected = network.reference(values)
    if not np.isfinite(expected).all():
        raise InputError(f"{network.source.framework} itself gives results that are not finite on these events")
    spread = _spread(expected[:, compared])
    allowed = spread * _DEFAULT_SHARE if error is None else error
    choosing, judging = slice(0, len(values) // 2), slice(len(values) // 2, None)
    distances = np.abs(expected - np.median(expected, axis=0)) / (_BULK_SPREADS * spread)
    leeway = np.maximum(distances, 1) if error is None else np.ones_like(expected)

    def error_of(each: NetworkDesign, events: slice) -> float:
        return _rms((each.results(values[events]) - expected[events]) / leeway[events])

    if best.rounded:
        tries = min(max(1_000_000 // (network.graph.weight_count + 1), 4), 60)
        best = _fewest_bits(design, lambda each: error_of(each, choosing), allowed * _MARGIN, tries)
        # In a long tail, a few events set the error, and the other half may need more bits.
        chosen, least = best.precision, error_of(best, judging)
        for extra in range(1, _MOST_EXTRA_BITS + 1):
            if least <= allowed:
                break
            finer = design(chosen.default_bits + extra, {place: bits + extra for place, bits in chosen.bits.items()})
            if (found := error_of(finer, judging)) < max(allowed, _MARGIN * least):
                best, least = finer, found
    rounded = list(dict.fromkeys(layer for place, layer in best.rounded.items() if place != _INPUT))
    inexact = [layer for layer in best.inexact if layer != SCORE_LAYER]
    counts = (0, 0) if rounded else _compare_bits(network, best, values, inexact)
    judged = values[judging], synthetic, expected[judging], best.results(values[judging])
    fidelity = Fidelity(*judged, error_of(best, judging), allowed, input_rounded, rounded, inexact, *counts)
    if fidelity.error > (spread * _WORST_SHARE if error is None else error):
        raise InputError(
            f"the least rms error that it reaches against {network.source.framework} is {fidelity.error:.3g}, "
            f"and {allowed:.3g} is allowed; ask for a larger --error"
        )
    return best, fidelity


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
        raise InputError(
            f"the trigger differs from {network.source.framework} on {np.sum(~same):,} of {len(same):,} events, "
            "though the model is quantised and its sums are exact, so none is written"
        )
    return len(same), int(np.sum(~same))
