"""Fits a menu's thresholds and prescales to a rate budget on half of the events, and checks them on the other half."""

import operator
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.calibration import tuning
from qtrigger.calibration.efficiencies import require_weight
from qtrigger.calibration.rates import rate_hz, rate_text
from qtrigger.calibration.sums import Moments
from qtrigger.calibration.thresholds import allowed_events, events_needed, require_confidence
from qtrigger.events.cluster import cluster
from qtrigger.events.columns import listed
from qtrigger.events.errors import InputError
from qtrigger.events.samples import Measured, Sample
from qtrigger.events.weights import WEIGHT
from qtrigger.menus.candidates import HISTOGRAM_BINS, candidates, histogram_of, is_tuned
from qtrigger.menus.rates import measure
from qtrigger.menus.report import RATE_FILES, write_rates
from qtrigger.menus.samples import Run, open_run
from qtrigger.menus.seeds import Menu, Seed, chance_of, open_menu
from qtrigger.menus.tuned import TUNED_FILES, firmware_thresholds, write_tuned
from qtrigger.outputs import staged_folder
from qtrigger.trigger import Events

MAX_TUNED_SEEDS = 128
MAX_HELD_BYTES = 600_000_000


@dataclass(frozen=True)
class _Held:
    """The events that can fire a seed of the search, with weights as shares of their sample.

    `left` is the chance that the other seeds leave each, and `taken` the share of the sample that those keep.
    """

    levels: np.ndarray
    weights: np.ndarray
    left: np.ndarray
    taken: float


def tune_menu(
    menu: str | Path,
    events: Events | None = None,
    out: str | Path | None = None,
    *,
    budget: str | float | None = None,
    confidence: float | None = None,
    triggers: Mapping[str, str | Path] | None = None,
    prescales: str | Path | None = None,
    prescale_column: str | None = None,
    scheduler: str | None = None,
    **samples: Any,
) -> dict[str, Any]:
    """What `menu_rates` gives for the tuned menu on the held-out events, with its `limits` and its `firmware`.

    The other settings are `menu_rates`'s, and `check`: background to check on, so that all of `events` can tune.
    """
    require_confidence(confidence)
    run = open_run(open_menu(menu, triggers, prescales, prescale_column), events, **samples)
    budget_hz = run.menu.settings.budget if budget is None else rate_hz(budget)
    shares = _signal_shares(run, budget_hz)
    run.menu.require_thresholds([seed for seed in run.menu.seeds if not is_tuned(seed)])
    firmware_thresholds(run.menu)
    halves = {name: _halves(sample) for name, sample in run.signals.items()}
    fitted, checked = (run.background, run.held_out) if run.held_out else _halves(run.background)
    with staged_folder(Path(out), (*RATE_FILES, *TUNED_FILES)) if out else nullcontext() as folder, cluster(scheduler):
        signals = [(halves[name][0], share) for name, share in shares.items() if share]
        tuned, reached = _tuned(replace(run, background=fitted), signals, budget_hz, confidence)
        results = measure(
            replace(run, menu=tuned, background=checked, signals={name: each[1] for name, each in halves.items()})
        )
        results |= {
            "tuning_events": fitted.count,
            "signal_efficiency": sum(share * results["signals"][name]["efficiency"] for name, share in shares.items()),
            "tuning_signal_efficiency": reached.pop(None),
            "limits": [_verdict(results, *limit, found) for limit, found in reached.items()],
            "firmware": firmware_thresholds(tuned),
        }
        if folder and out:
            write_rates(folder, results)
            write_tuned(folder, Path(out), tuned, run.input_hz, budget_hz)
    return results


def _halves(sample: Sample) -> list[Sample]:
    if sample.count < 2:
        raise InputError(f"{sample.name}: tuning needs events both to tune on and to check on.")
    if not any(source.external for source in sample.sources) and sample.synthetic:
        source, half = sample.sources[0], sample.count // 2
        second = replace(
            source, count=sample.count - half, read=lambda start, stop: source.read(half + start, half + stop)
        )
        return [Sample((replace(source, count=half),)), Sample((second,))]
    return sample.split([sample.count // 2, sample.count - sample.count // 2], seed=0)


def _prescales(seed: Seed) -> list[float]:
    """From the loosest."""
    return sorted(
        {*((seed.settings.tune and seed.settings.tune.prescales) or [seed.prescale])}, key=chance_of, reverse=True
    )


def _is_free(seed: Seed) -> bool:
    return is_tuned(seed) or len(_prescales(seed)) > 1


def _signal_shares(run: Run, budget_hz: float | None) -> dict[str, float]:
    menu, given = run.menu, run.menu.settings.signal_weights
    if not any(map(_is_free, menu.seeds)):
        raise InputError(f"{menu.origin}: has nothing to tune: no trigger, no cut with a threshold, no tune.prescales.")
    unlimited = listed(
        seed.name for seed in menu.seeds if _is_free(seed) and not (seed.settings.rate or seed.settings.pure_rate)
    )
    if unlimited and not (budget_hz and run.signals):
        lacking = "signals to tune for (--signal NAME=FILE)" if budget_hz else "a budget"
        raise InputError(f"{menu.origin}: needs {lacking}, or else a rate or pure_rate for each of {unlimited}.")
    if run.signals and (unknown := set(given) - set(run.signals)):
        raise InputError(
            f"{menu.origin}: signal_weights has {listed(sorted(unknown))}; the signals are {listed(run.signals)}."
        )
    weights = {name: given.get(name, 1.0) for name in run.signals}
    if weights and not any(weights.values()):
        raise InputError(f"{menu.origin}: signal_weights gives no signal any weight.")
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


def _tuned(
    run: Run, signals: list[tuple[Sample, float]], budget_hz: float | None, confidence: float | None
) -> tuple[Menu, dict[Any, float]]:
    """The menu, and the rate that it reaches for each limit. Under None is its signal efficiency."""
    menu, sample, hz = replace(run.menu, turn_ons={}), run.background, run.input_hz
    places = [
        at
        for at, seed in enumerate(menu.seeds)
        if _is_free(seed) or seed.settings.rate or seed.settings.pure_rate or _prescales(seed) != [seed.prescale]
    ]
    seeds = [menu.seeds[at] for at in places]
    if len(seeds) > MAX_TUNED_SEEDS:
        raise InputError(
            f"{menu.origin}: at most {MAX_TUNED_SEEDS} seeds can be tuned or limited; it has {len(seeds)}."
        )
    limits = [each for seed in seeds for each in (seed.settings.rate, seed.settings.pure_rate)]
    least = min(filter(None, [budget_hz, *limits]), default=hz)
    if least < hz and WEIGHT not in sample.sources[0].extras(0, 1) and sample.count < events_needed(least / hz):
        raise InputError(
            f"a limit of {rate_text(least)} in {rate_text(hz)} needs at least {events_needed(least / hz):,} events to "
            f"tune on; {sample.name} gives {sample.count:,}. Add files, or raise the limit."
        )
    whole, histograms = _survey(replace(menu, seeds=tuple(filter(is_tuned, seeds))), sample)
    weight = float(whole.weights.floats())

    def efficiency(limit_hz: float | None) -> float:
        if limit_hz is None or confidence is None or limit_hz >= hz:
            return np.inf if limit_hz is None else limit_hz / hz
        effective = round(weight**2 / float(whole.squares.floats()))
        return allowed_events(limit_hz / hz, effective, confidence) / effective

    def thresholds(seed: Seed) -> np.ndarray:
        least_chance = min(filter(None, map(chance_of, _prescales(seed))), default=1.0)
        ceiling = min(efficiency(budget_hz), efficiency(seed.settings.rate)) / least_chance
        return candidates(seed, histograms[seed.name], ceiling * weight)

    cuts = {at: thresholds(seed) if is_tuned(seed) else None for at, seed in zip(places, seeds, strict=True)}
    background, *held = (_hold(menu, cuts, each) for each in (sample, *(each for each, _ in signals)))
    choices = [
        tuning.Choices(
            np.bincount(levels, background.weights, 2 if found is None else len(found) + 1)[:0:-1].cumsum()[::-1],
            np.array([*map(chance_of, _prescales(seed))]),
            efficiency(seed.settings.rate),
            efficiency(seed.settings.pure_rate),
        )
        for seed, found, levels in zip(seeds, cuts.values(), background.levels.T, strict=True)
    ]
    parts = [(each.levels, share * each.weights * each.left) for each, (_, share) in zip(held, signals, strict=True)]
    signal = tuning.Events(*map(np.concatenate, zip((background.levels[:0], np.empty(0)), *parts, strict=True)))
    events = tuning.Events(background.levels, background.weights * background.left)
    best = tuning.tune(choices, events, signal, efficiency(budget_hz), background.taken)

    own = [
        hz * chance * each.efficiencies[cut] for each, cut, chance in zip(choices, best.cuts, best.chances, strict=True)
    ]
    reached: dict[Any, float] = {(None, "total", budget_hz): hz * best.total} if budget_hz else {}
    tuned = list(menu.seeds)
    for number, (at, found) in enumerate(cuts.items()):
        seed = tuned[at]
        for kind, limit, value in (
            ("total", seed.settings.rate, own[number]),
            ("pure", seed.settings.pure_rate, hz * best.pure[number]),
        ):
            reached |= {(seed.name, kind, limit): float(value)} if limit else {}
        prescale = next(each for each in _prescales(seed) if chance_of(each) == best.chances[number])
        tuned[at] = replace(
            seed, threshold=seed.threshold if found is None else found[best.cuts[number]].item(), prescale=prescale
        )
    if best.excess:
        over = {limit: value for limit, value in reached.items() if value > hz * efficiency(limit[2])}
        raise _infeasible(
            menu.origin, over, [(tuned[at], rate) for at, rate in zip(places, own, strict=True)], hz * background.taken
        )
    taken = sum(share * each.taken for each, (_, share) in zip(held, signals, strict=True))
    return replace(run.menu, seeds=tuple(tuned)), reached | {None: best.gain + taken}


def _survey(menu: Menu, sample: Sample) -> tuple[Moments, dict[str, Any]]:
    def work(chunk: Measured) -> tuple[Moments, list[Any]]:
        weights, levels = chunk.extras.get(WEIGHT), menu.evaluate(chunk)[1]
        parts = [histogram_of(seed, each, weights) for seed, each in zip(menu.seeds, levels, strict=True)]
        return Moments.of_all(weights, len(chunk.values)), parts

    def merged(first: tuple[Moments, list[Any]], second: tuple[Moments, list[Any]]) -> tuple[Moments, list[Any]]:
        return first[0] + second[0], [a.plus(b, HISTOGRAM_BINS) for a, b in zip(first[1], second[1], strict=True)]

    whole, histograms = reduce(merged, sample.map_measured(menu.needs_objects, work, "finding thresholds"))
    require_weight(whole, sample.name)
    return whole, {seed.name: each for seed, each in zip(menu.seeds, histograms, strict=True)}


def _hold(menu: Menu, cuts: dict[int, np.ndarray | None], sample: Sample) -> _Held:
    """`cuts` has the candidates for each seed of the search, by its place; None for a seed that keeps its decisions."""

    def work(chunk: Measured) -> tuple[Moments, Moments, tuple[np.ndarray, ...]]:
        count = len(chunk.values)
        weights, left, passed = chunk.extras.get(WEIGHT, np.ones(count)), np.ones(count), []
        for at, (seed, levels) in enumerate(zip(menu.seeds, menu.evaluate(chunk)[1], strict=True)):
            if at not in cuts:
                left[seed.fires(levels)] *= 1 - seed.chance
            elif (found := cuts[at]) is None:
                passed.append(seed.fires(levels).astype(np.uint16))
            else:
                passed.append(np.zeros(count, np.uint16))
                rows = np.flatnonzero(levels >= found[0])
                passed[-1][rows] = np.searchsorted(found, levels[rows], "right")
        rows = np.flatnonzero(np.any(passed, axis=0))
        sums = Moments.of_all(weights, count), Moments.of_all((weights * (1 - left))[left < 1], count)
        return *sums, (np.array(passed).T[rows], weights[rows], left[rows])

    parts, size = [], 0
    for part in sample.map_measured(menu.needs_objects, work, "collecting events"):
        parts.append(part)
        size += 3 * sum(array.nbytes for array in part[2])
        if size > MAX_HELD_BYTES:
            raise InputError(
                f"{sample.name}: the events that can fire a tuned seed take over {MAX_HELD_BYTES / 1e6:.0f} MB. "
                "Narrow the choice with tune.min, rate or smaller tune.prescales, or give fewer events."
            )
    whole, taken = (reduce(operator.add, (part[at] for part in parts)) for at in (0, 1))
    require_weight(whole, sample.name)
    levels, weights, left = map(np.concatenate, zip(*(part[2] for part in parts), strict=True))
    total = float(whole.weights.floats())
    return _Held(levels, weights / total, left, float(taken.weights.floats()) / total)


def _infeasible(origin: Path, over: dict[Any, float], own: Sequence[tuple[Seed, float]], fixed_hz: float) -> InputError:
    lines = [f"{origin}: no setting meets every limit. At the nearest one:"]
    for (name, kind, limit), value in over.items():
        lines.append(
            f"the {kind} rate of {name or 'the menu'} is {rate_text(value)}, against a limit of {rate_text(limit)}."
        )
        if name is None and fixed_hz:
            lines.append(f"  The seeds that are not tuned take {rate_text(fixed_hz)} by themselves.")
        for seed, rate in sorted((each for each in own if name in (None, each[0].name)), key=lambda each: -each[1])[:5]:
            threshold = f"threshold {seed.threshold:g} and " if seed.threshold is not None else ""
            lines += [f"  {seed.name} has {rate_text(rate)} at {threshold}prescale {seed.prescale:g}."] * bool(rate)
    return InputError(
        "\n".join([*lines, "Raise the limit, or allow higher thresholds (tune.max) or prescales (tune.prescales)."])
    )


def _verdict(results: dict[str, Any], name: str | None, kind: str, limit_hz: float, tuned_hz: float) -> dict[str, Any]:
    found = results["total"] if name is None else results["seeds"][name][kind]
    within = "within its interval" if found["interval_hz"][0] <= limit_hz else "EXCEEDED"
    verdict = "met" if found["rate_hz"] <= limit_hz else within
    return {
        "seed": name,
        "kind": kind,
        "limit_hz": limit_hz,
        "tuning_hz": tuned_hz,
        "held_out": found,
        "verdict": verdict,
    }
