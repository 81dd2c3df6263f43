"""Named thresholds for a stream of scores, whichever model gave them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from qtrigger.calibration import tails
from qtrigger.calibration.efficiencies import Passing, Weighed, require_weight
from qtrigger.calibration.histograms import floats_of, keys_of
from qtrigger.calibration.rates import rate_hz
from qtrigger.calibration.sample_sizes import LEAST_PASSING, events_needed, require_confidence, require_events
from qtrigger.calibration.search import Cut, Stream, Survey, find_cuts
from qtrigger.core.errors import InputError
from qtrigger.core.numerals import number

MAX_POINTS = 32
DEFAULT_EFFICIENCY = 1e-5
DEFAULT_NAME = "nominal"


class CurvePoint(Passing):
    """What a cut passes of the background. `threshold_value` is in the score's own units."""

    threshold_value: float


class NamedCut(CurvePoint):
    """An `extrapolated` cut has its efficiency and interval from a fit to the tail."""

    name: str = DEFAULT_NAME
    target_efficiency: float
    extrapolated: bool = False


class WorkingPoint(NamedCut):
    threshold: int | float
    threshold_interval: tuple[float, float] | None
    rate_hz: float | None
    rate_interval_hz: tuple[float, float] | None

    @property
    def key(self) -> int:
        return _key(self.threshold)


class Threshold(NamedCut):
    """A working point as a trigger stores it for one port, with what is known of the events that it was set on."""

    threshold: int
    port: int
    program_hash: str
    confidence: float | None
    synthetic: bool
    offline_objects: bool = False
    pure: bool = False


@dataclass(frozen=True)
class CalibrationRequest:
    """`targets` are efficiencies by name. `step` is the value of one count of an integer score, or None for floats."""

    targets: dict[str, float]
    confidence: float | None
    step: float | None
    origin: str
    extrapolate: bool = False
    input_hz: float | None = None


def target_efficiencies(points: Mapping[str, str | float], input_hz: float | None) -> dict[str, float]:
    """A target with a unit is a rate, and a bare number an efficiency."""
    if len(points) > MAX_POINTS:
        raise InputError(f"one run sets at most {MAX_POINTS} working points, not {len(points)}.")
    targets = {}
    for name, target in points.items():
        if not str(target).lower().strip().endswith("hz"):
            try:
                targets[name] = float(number(str(target), "."))
            except ValueError:
                raise InputError(f"{name}: {target!r} is neither an efficiency (1e-5) nor a rate (300Hz).") from None
        elif input_hz is None:
            raise InputError(
                "--rate needs --input-rate, the rate at which events like these arrive, or for zero-bias events "
                "--bunches; it is never assumed."
            )
        elif rate_hz(target) >= input_hz:
            raise InputError(f"the rate, {target}, must be below the input rate, {input_hz:g} Hz.")
        else:
            targets[name] = rate_hz(target) / input_hz
        events_needed(targets[name])
    return targets


def require_enough_events(request: CalibrationRequest, events: int, weighted: bool) -> None:
    """Refuses before any event is read. Whether weighted events suffice is known only afterwards."""
    require_confidence(request.confidence)
    for efficiency in () if weighted else request.targets.values():
        if not request.extrapolate or events >= events_needed(efficiency):
            require_events(efficiency, events, request.confidence, request.origin)
        elif events < (least := max(events_needed(efficiency) // tails.MOST_EXTRAPOLATION, tails.LEAST_EVENTS)):
            raise InputError(
                f"even a tail fit needs {least:,} events for a cut at {efficiency:g}; {request.origin} has {events:,}."
            )


def working_points(found: Survey, request: CalibrationRequest, stream: Stream | None = None) -> list[WorkingPoint]:
    """The lowest threshold that meets each target. `stream` is as for `find_cuts`."""
    require_weight(found.whole, request.origin)
    cuts = find_cuts(found, list(request.targets.values()), request.confidence, stream)
    return [_point(request, found, name, cut) for name, cut in zip(request.targets, cuts, strict=True)]


def threshold_curve(found: Survey, request: CalibrationRequest) -> list[CurvePoint]:
    keys, passing = found.curve()
    values = _scores(request, keys) * (request.step or 1.0)
    return [
        CurvePoint(threshold_value=value, **vars(each.passing())) for value, each in zip(values, passing, strict=True)
    ]


def _point(request: CalibrationRequest, found: Survey, name: str, cut: Cut | None) -> WorkingPoint:
    target, events, origin = request.targets[name], int(found.whole.counts), request.origin
    if cut is None:
        raise InputError(f"{origin}: even with no cut, less than {target:g} of it passes; ask for less.")
    if found.spectrum.top().moments.weighted:
        too_few = int(cut.passing.counts) + cut.tied <= LEAST_PASSING
    else:
        too_few = events < events_needed(target)
    if too_few and not request.extrapolate:
        raise InputError(
            f"a cut at {target:g} needs at least {LEAST_PASSING} events above it; with their weights, {origin} has "
            f"{int(cut.passing.counts)}. Add files, ask for a looser cut, or fit the tail with --extrapolate."
        )
    if too_few:
        threshold, passing, threshold_interval = _extrapolated(request, found, target)
    elif not cut.passing.counts:
        raise InputError(
            f"the score of {origin} saturates: {cut.tied:,} of {events:,} background events share its highest "
            f"value, so no cut reaches {target:g}.\n"
            f"Widen its ranges, or ask for an efficiency above {cut.tied / events:.2g}."
        )
    else:
        # Ties go below the cut, so the measured rate never exceeds the target. A float threshold is a score itself,
        # so that it passes the same events in float32 and in float64.
        key = cut.failing + 1 if request.step or cut.lowest_passing is None else cut.lowest_passing
        threshold, threshold_interval = _scores(request, np.array(key)).item(), None
        passing = Weighed.of(cut.passing, found.whole).passing()
    hz = request.input_hz
    return WorkingPoint(
        **vars(passing),
        name=name,
        target_efficiency=target,
        extrapolated=too_few,
        threshold=threshold,
        threshold_value=threshold * (request.step or 1.0),
        threshold_interval=threshold_interval,
        rate_hz=hz and hz * passing.efficiency,
        rate_interval_hz=(hz * passing.interval[0], hz * passing.interval[1]) if hz else None,
    )


def _extrapolated(
    request: CalibrationRequest, found: Survey, target: float
) -> tuple[int | float, Passing, tuple[float, float]]:
    """The threshold, what it is expected to pass, and its own interval."""
    top = found.spectrum.top()[-2000:]
    sums = top.moments.counts, top.moments.weights.floats(), top.moments.squares.floats()
    whole = int(found.whole.counts), float(found.whole.weights.floats())
    tail = tails.fit_tail(_scores(request, top.bins).astype(np.float64), *sums, whole, request.origin)
    # An integer score stands for all within half a count of it.
    half = 0.5 if request.step else 0.0
    rounded: Callable[[float], float] = math.ceil if request.step else float
    low, threshold, high = np.quantile(tail.thresholds(target), [0.025, request.confidence or 0.5, 0.975]) + half
    least, efficiency, most = np.quantile(tail.efficiencies(rounded(threshold) - half), [0.025, 0.5, 0.975]).tolist()
    step, passed = request.step or 1.0, found.passing(_key(rounded(threshold))).passed
    passing = Passing(events=whole[0], passed=passed, efficiency=efficiency, interval=(least, most))
    return rounded(threshold), passing, (low * step, high * step)


def _scores(request: CalibrationRequest, keys: np.ndarray) -> np.ndarray:
    return keys if request.step else floats_of(keys)


def _key(threshold: int | float) -> int:
    return min(threshold, (1 << 63) - 1) if isinstance(threshold, int) else int(keys_of(np.array([threshold]))[0])
