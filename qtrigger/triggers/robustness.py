"""Scores changed events at frozen thresholds, chunk by chunk, and merges exact sums."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

import numba
import numpy as np

from qtrigger.calibration.counts import auc
from qtrigger.calibration.efficiencies import Weighed, require_weight
from qtrigger.calibration.histograms import Histogram, keys_of
from qtrigger.calibration.sums import Moments, Sums
from qtrigger.core.errors import InputError
from qtrigger.events.alterations import scaled, smeared, with_dead_region
from qtrigger.events.codes import InputFormat
from qtrigger.events.samples import WEIGHT, Measured, Sample
from qtrigger.report.drawing import Band
from qtrigger.report.robustness import (
    EfficiencyBand,
    Engine,
    Robustness,
    RobustnessScan,
    SampleResponse,
    TriggerResponse,
)
from qtrigger.triggers.trigger import Trigger

STRENGTHS = tuple(np.logspace(-4, 1, 11).tolist())
SCALES = (0.8, 0.9, 0.95, 0.98, 1.0, 1.02, 1.05, 1.1, 1.2)
DEAD_PHI_WIDTHS = (0.0, 0.2, 0.4, 0.8, 1.6, math.pi)
REALISATIONS, DEAD_ETA, DEAD_PHI = 10, (-3.0, -1.3), -1.2
ENGINES: tuple[Engine, ...] = ("fixed", "float")
MAX_SMEARINGS = 1000
AUC_BINS = 1 << 12

_CHUNK_EVENTS, _MOST_READ = 1 << 14, 1 << 18
# Gives a chunk's changed values, from its values and the numbers of its events.
Change = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class _Response:
    """Sums over events, for one trigger and engine under one change. `deviation` sums the squared score changes."""

    deviation: Sums
    passing: Moments
    scores: Histogram

    def __add__(self, other: "_Response") -> "_Response":
        scores = self.scores.plus(other.scores, AUC_BINS)
        return _Response(self.deviation + other.deviation, self.passing + other.passing, scores)


# A scan's name, and the numbers of a point in it and of a realisation.
_Case = tuple[str, int, int]
# The sums over all of a sample's events, and its responses by trigger, engine and case.
_Responses = tuple[Moments, dict[tuple[str, Engine, _Case], _Response]]
# The responses of one scan, indexed (point, realisation).
_Grid = list[list[_Response]]


def scan_robustness(
    triggers: Mapping[str, Trigger],
    background: Sample,
    signals: Mapping[str, Sample],
    *,
    strengths: Sequence[float] = STRENGTHS,
    realisations: int = REALISATIONS,
    relative: bool = False,
    dead_eta: tuple[float, float] = DEAD_ETA,
    dead_phi: float = DEAD_PHI,
    seed: int = 0,
    scans: Sequence[str] = ("smearing", "scale", "dead_region"),
) -> Robustness:
    """The study's figures. Of plain features only the momenta change, and there is no dead region."""
    inputs, strengths = _shared_inputs(triggers), sorted(strengths)
    if not 1 <= len(strengths) * realisations <= MAX_SMEARINGS or not all(0 < each < math.inf for each in strengths):
        raise InputError(f"the study needs positive strengths, and 1 to {MAX_SMEARINGS:,} realisations of them in all.")
    if not np.isfinite([*dead_eta, dead_phi]).all():
        raise InputError(f"--dead-eta and --dead-phi are finite numbers, not {dead_eta} and {dead_phi}.")

    def change(scan: str, point: float, keys: list[int]) -> Change:
        if scan == "smearing":
            key = np.random.SeedSequence([seed, *keys]).generate_state(1, np.uint64)[0]
            return lambda values, numbers: smeared(values, inputs, numbers, point, relative, key)
        if scan == "scale":
            return lambda values, numbers: scaled(values, inputs, point)
        phi = dead_phi - point / 2, dead_phi + point / 2
        return lambda values, numbers: with_dead_region(values, inputs.slots, dead_eta, phi)

    grids = {"smearing": (strengths, realisations), "scale": (SCALES, 1), "dead_region": (DEAD_PHI_WIDTHS, 1)}
    grids = {scan: grid for scan, grid in grids.items() if scan in scans and (inputs.layout or scan != "dead_region")}
    samples, found = [background, *signals.values()], []
    for number, sample in enumerate(samples):
        changes = {
            (scan, at, draw): change(scan, point, [number, at, draw])
            for scan, (points, draws) in grids.items()
            for (at, point), draw in product(enumerate(points), range(draws))
        }
        found.append(_respond(triggers, sample, change("scale", 1.0, []), changes, bool(signals)))

    def summary(name: str, engine: Engine, scan: str) -> TriggerResponse:
        points, draws = grids[scan]
        keys = [[(name, engine, (scan, at, draw)) for draw in range(draws)] for at in range(len(points))]
        first, *others = [(whole, [[responses[key] for key in row] for row in keys]) for whole, responses in found]
        by_name = {signal: _summary(*each, first[1]) for signal, each in zip(signals, others, strict=True)}
        return TriggerResponse(background=_summary(*first), signals=by_name)

    def scanned(scan: str) -> RobustnessScan:
        by_trigger = {name: {engine: summary(name, engine, scan) for engine in ENGINES} for name in triggers}
        return RobustnessScan(points=list(grids[scan][0]), triggers=by_trigger)

    return Robustness(
        synthetic=any(sample.synthetic for sample in samples),
        offline_objects=any(sample.offline for sample in samples),
        objects=bool(inputs.layout),
        events=background.count,
        realisations=realisations,
        relative=relative,
        dead_eta=dead_eta,
        dead_phi=dead_phi,
        signals=list(signals),
        **{scan: scanned(scan) for scan in grids},
    )


def _shared_inputs(triggers: Mapping[str, Trigger]) -> InputFormat:
    formats = [trigger.inputs for trigger in triggers.values()]
    if len({(each.names, each.columns, each.momenta, _orders(each)) for each in formats}) != 1:
        raise InputError("the study needs one or more triggers, which all take the same objects or features.")
    if not len(formats[0].pt_columns):
        raise InputError(
            f"{next(iter(triggers))}: takes plain features, which have no pT to smear. "
            "Name those that are one in its recipe's data.momenta."
        )
    return formats[0]


def _orders(inputs: InputFormat) -> tuple[tuple[bool, bool], ...]:
    return tuple((each.hardware_order, each.raw_angles) for each in inputs.layout.objects) if inputs.layout else ()


def _respond(
    triggers: Mapping[str, Trigger], sample: Sample, unchanged: Change, changes: dict[_Case, Change], with_auc: bool
) -> _Responses:
    inputs = next(iter(triggers.values())).inputs
    formats = {repr(trigger.inputs): trigger.inputs for trigger in triggers.values()}
    keys = {name: repr(trigger.inputs) for name, trigger in triggers.items()}
    cuts = {name: each.program.score_values(np.array(each.thresholds[0])) for name, each in triggers.items()}

    def scores(values: np.ndarray) -> Iterator[tuple[str, Engine, np.ndarray]]:
        digitised = {key: each.digitise(each.from_gev(values))[0] for key, each in formats.items()}
        for name, trigger in triggers.items():
            own, codes = trigger.inputs, digitised[keys[name]]
            yield name, "fixed", trigger.program.score_values(trigger.emulator.scores(codes, threads=1))
            # The float model sees each pT unrounded, or no smearing below half a step would show.
            limits = own.offsets, own.steps, own.low, own.high
            yield (
                name,
                "float",
                trigger.detector.scores(_unrounded(codes, own.from_gev(values), own.pt_columns, *limits)),
            )

    def work(chunk: Measured) -> _Responses:
        values, weights, responses = np.clip(chunk.values, -1e30, 1e30), chunk.extras.get(WEIGHT), {}
        reference = [before for _, _, before in scores(unchanged(values, chunk.numbers))]
        for case, change in changes.items():
            for (name, engine, now), before in zip(scores(change(values, chunk.numbers)), reference, strict=True):
                moved, fired, rows = now != before, now >= cuts[name], slice(None if with_auc else 0)
                deviation = np.square(now[moved] - before[moved]) * (1.0 if weights is None else weights[moved])
                passing = Moments.of_all(None if weights is None else weights[fired], int(fired.sum()))
                counts = Histogram.of(keys_of(now[rows]), None if weights is None else weights[rows]).bounded(AUC_BINS)
                responses[name, engine, case] = _Response(Sums.of(deviation).total(), passing, counts)
        return Moments.of_all(weights, len(values)), responses

    def merged(first: _Responses, second: _Responses) -> _Responses:
        return first[0] + second[0], {key: response + second[1][key] for key, response in first[1].items()}

    sample = sample.for_inputs(inputs).rechunked(min(_CHUNK_EVENTS * sample.total // sample.count, _MOST_READ))
    found = reduce(merged, sample.map_measured(inputs.layout, work, "scanning", inputs))
    require_weight(found[0], sample.name)
    return found


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _unrounded(
    codes: np.ndarray,
    values: np.ndarray,
    momenta: np.ndarray,
    offsets: np.ndarray,
    steps: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> np.ndarray:
    result = codes.astype(np.float64)
    for event in range(len(codes)):
        for pt in momenta:
            if values[event, pt]:
                result[event, pt] = min(max((values[event, pt] - offsets[pt]) / steps[pt], low[pt]), high[pt])
    return result


def _summary(whole: Moments, responses: _Grid, background: _Grid | None = None) -> SampleResponse:
    """A signal's responses are ranked against those of the `background`, for the AUC."""
    passing = [[Weighed.of(each.passing, whole) for each in row] for row in responses]
    means = (replace(row[0], part=tuple(np.mean([each.part for each in row], axis=0))) for row in passing)
    efficiency = Band.of([[each.efficiency for each in row] for row in passing])
    areas = [list(map(_auc, *rows)) for rows in zip(background, responses, strict=True)] if background else None
    return SampleResponse(
        delta_squared=Band.of(
            [[each.deviation.floats() / whole.weights.floats() for each in row] for row in responses]
        ),
        efficiency=EfficiencyBand(**vars(efficiency), interval=[each.passing().interval for each in means]),
        auc=Band.of(areas) if areas else None,
    )


def _auc(background: _Response, signal: _Response) -> float:
    shift = max(background.scores.shift, signal.scores.shift)
    return auc(background.scores.counts(shift), signal.scores.counts(shift))
