"""Named thresholds for a stream of scores, whichever model gave them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from qtrigger.calibration import tails
from qtrigger.calibration.efficiencies import Weighed
from qtrigger.calibration.histograms import floats_of, keys_of
from qtrigger.calibration.pileup import against_pileup
from qtrigger.calibration.rates import rate_hz
from qtrigger.calibration.search import Cut, Stream, Survey, by_pileup, find_cuts, survey
from qtrigger.calibration.thresholds import (
    LEAST_PASSING,
    allowed_events,
    events_needed,
    require_confidence,
    require_events,
    saturation,
)
from qtrigger.core.errors import InputError
from qtrigger.core.numerals import number

MAX_POINTS = 32


@dataclass(frozen=True)
class WorkingPoint:
    """An `extrapolated` one has its efficiency and interval from a fit, and the interval of its threshold too."""

    name: str
    target_efficiency: float
    threshold: int | float
    threshold_value: float
    events: int
    passed: int
    efficiency: float
    interval: tuple[float, float]
    rate_hz: float | None
    rate_interval_hz: tuple[float, float] | None
    extrapolated: bool
    threshold_interval: tuple[float, float] | None


@dataclass(frozen=True)
class CalibrationRequest:
    """`step` is the value of one count of an integer score; None stands for float scores."""

    targets: dict[str, float]
    confidence: float | None
    extrapolate: bool
    input_hz: float | None
    step: float | None
    origin: str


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


def require_reach(request: CalibrationRequest, events: int, weighted: bool) -> None:
    """Refuses before any event is read. How far weighted events reach is known only after."""
    require_confidence(request.confidence)
    for efficiency in () if weighted else request.targets.values():
        if not request.extrapolate or events >= events_needed(efficiency):
            require_events(efficiency, events, request.origin)
            allowed_events(efficiency, events, request.confidence)
        elif events < (least := max(events_needed(efficiency) // tails.MOST_REACH, tails.LEAST_EVENTS)):
            raise InputError(
                f"even a tail fit needs {least:,} events for a cut at {efficiency:g}; {request.origin} has {events:,}."
            )


def set_points(
    stream: Stream, request: CalibrationRequest, pileup: bool
) -> tuple[list[WorkingPoint], dict[str, Any], int]:
    """The working points, the curves against threshold and against pile-up, and how many inputs saturated."""
    found = survey(stream, request.origin)
    cuts = find_cuts(stream, found, list(request.targets.values()), request.confidence)
    points = [_point(request, found, name, cut) for name, cut in zip(request.targets, cuts, strict=True)]
    keys, passing = found.curve()
    values = _scores(request, keys) * (request.step or 1.0)
    curves: dict[str, Any] = {
        "curve": [
            {"threshold_value": value, **vars(each.passing())}
            for value, each in zip(values.tolist(), passing, strict=True)
        ],
        "pileup": None,
    }
    if pileup:
        whole, parts = by_pileup(stream, [_key(point.threshold) for point in points])
        curves["pileup"] = {point.name: against_pileup(whole, part) for point, part in zip(points, parts, strict=True)}
    return points, curves, found.saturated


def _point(request: CalibrationRequest, found: Survey, name: str, cut: Cut | None) -> WorkingPoint:
    target, events, origin = request.targets[name], int(found.whole.counts), request.origin
    if cut is None:
        raise InputError(f"{origin}: even with no cut, less than {target:g} of it passes; ask for less.")
    spread: tuple[float, float] | None = None
    if found.spectrum.coarse.moments.weighted:
        too_few = int(cut.passing.counts) + cut.tied <= LEAST_PASSING
    else:
        too_few = events < events_needed(target)
    if too_few and not request.extrapolate:
        raise InputError(
            f"a cut at {target:g} needs at least {LEAST_PASSING} events above it; with their weights, {origin} has "
            f"{int(cut.passing.counts)}. Add files, ask for a looser cut, or fit the tail with --extrapolate."
        )
    if too_few:
        threshold, efficiency, interval, spread = _extrapolated(request, found, target)
        top = found.spectrum.top()
        passed = int(top.from_top.counts[np.searchsorted(top.bins, _key(threshold))])
    else:
        if not cut.passing.counts:
            raise saturation(origin, cut.tied, events, target)
        # A float threshold is a score itself, so that it passes the same events in float32 and in float64.
        key = cut.failing + 1 if request.step or cut.lowest_passing is None else cut.lowest_passing
        threshold, passing = _scores(request, np.array(key)).item(), Weighed.of(cut.passing, found.whole).passing()
        passed, efficiency, interval = passing.passed, passing.efficiency, passing.interval
    hz, step = request.input_hz, request.step or 1.0
    rate, rates = (None, None) if hz is None else (efficiency * hz, (interval[0] * hz, interval[1] * hz))
    return WorkingPoint(
        name, target, threshold, threshold * step, events, passed, efficiency, interval, rate, rates, too_few, spread
    )


def _extrapolated(
    request: CalibrationRequest, found: Survey, target: float
) -> tuple[int | float, float, tuple[float, float], tuple[float, float]]:
    top = found.spectrum.top()[-2000:]
    sums = top.moments.counts, top.moments.weights.floats(), top.moments.squares.floats()
    whole = int(found.whole.counts), float(found.whole.weights.floats())
    tail = tails.fit_tail(_scores(request, top.bins).astype(np.float64), *sums, whole, request.origin)
    # An integer score stands for all within half a count of it.
    half = 0.5 if request.step else 0.0
    rounded: Callable[[float], float] = math.ceil if request.step else float
    low, threshold, high = np.quantile(tail.thresholds(target), [0.025, request.confidence or 0.5, 0.975]) + half
    least, efficiency, most = np.quantile(tail.efficiencies(rounded(threshold) - half), [0.025, 0.5, 0.975]).tolist()
    step = request.step or 1.0
    return rounded(threshold), efficiency, (least, most), (float(low * step), float(high * step))


def _scores(request: CalibrationRequest, keys: np.ndarray) -> np.ndarray:
    return keys if request.step else floats_of(keys)


def _key(threshold: int | float) -> int:
    return min(threshold, (1 << 63) - 1) if isinstance(threshold, int) else int(keys_of(np.array([threshold]))[0])
