"""Turns a menu and its limits into a search, and the best setting back into a menu."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qtrigger.calibration import tuning
from qtrigger.calibration.rates import rate_text
from qtrigger.calibration.sample_sizes import allowed_events, events_needed
from qtrigger.core.errors import InputError
from qtrigger.events.samples import Sample
from qtrigger.menus.candidates import candidates, prescale_choices
from qtrigger.menus.passes import collect, survey
from qtrigger.menus.results import Limit
from qtrigger.menus.samples import MenuSamples
from qtrigger.menus.seeds import Menu, Seed, keep_probability

MAX_TUNED_SEEDS = 128


@dataclass(frozen=True)
class Fitted:
    menu: Menu
    limits: list[Limit]
    signal_efficiency: float


def fit(
    run: MenuSamples, signals: list[tuple[Sample, float]], budget_hz: float | None, confidence: float | None
) -> Fitted:
    """Each signal comes with its share of the efficiency that is maximised."""
    menu, sample, hz = replace(run.menu, turn_ons={}), run.background, run.input_hz
    searched = {at: seed for at, seed in enumerate(menu.seeds) if _is_searched(seed)}
    seeds = list(searched.values())
    _require_size(run, seeds, budget_hz)
    whole, histograms = survey(replace(menu, seeds=tuple(seed for seed in seeds if seed.is_tuned)), sample)
    weight = float(whole.weights.floats())

    def efficiency(limit_hz: float | None) -> float:
        if limit_hz is None or confidence is None or limit_hz >= hz:
            return np.inf if limit_hz is None else limit_hz / hz
        effective = round(weight**2 / float(whole.squares.floats()))
        return allowed_events(limit_hz / hz, effective, confidence) / effective

    def thresholds(seed: Seed) -> np.ndarray:
        least_share = min(filter(None, map(keep_probability, prescale_choices(seed))), default=1.0)
        ceiling = min(efficiency(budget_hz), efficiency(seed.settings.rate)) / least_share
        return candidates(seed, histograms[seed.name], ceiling * weight)

    cuts = {at: thresholds(seed) if seed.is_tuned else None for at, seed in searched.items()}
    background = collect(menu, cuts, sample)
    collected = [(collect(menu, cuts, each), share) for each, share in signals]
    choices = [
        tuning.Choices(
            np.bincount(levels, background.weights, 2 if found is None else len(found) + 1)[:0:-1].cumsum()[::-1],
            np.array([*map(keep_probability, prescale_choices(seed))]),
            efficiency(seed.settings.rate),
            efficiency(seed.settings.pure_rate),
        )
        for seed, found, levels in zip(seeds, cuts.values(), background.levels.T, strict=True)
    ]
    signal = tuning.TuningEvents(
        np.concatenate([background.levels[:0], *(each.levels for each, _ in collected)]),
        np.concatenate([np.empty(0), *(share * each.weights * each.left for each, share in collected)]),
    )
    events = tuning.TuningEvents(background.levels, background.weights * background.left)
    best = tuning.tune(choices, events, signal, efficiency(budget_hz), background.taken)

    figures: list[tuple[str | None, str, float | None, float]] = [(None, "total", budget_hz, hz * best.total)]
    tuned, rates = list(menu.seeds), []
    for number, (at, found) in enumerate(cuts.items()):
        seed, cut, probability = tuned[at], best.cuts[number], best.probabilities[number]
        prescale = next(each for each in prescale_choices(seed) if keep_probability(each) == probability)
        tuned[at] = replace(seed, threshold=seed.threshold if found is None else found[cut].item(), prescale=prescale)
        rates.append((tuned[at], own_hz := float(hz * probability * choices[number].efficiencies[cut])))
        figures.append((seed.name, "total", seed.settings.rate, own_hz))
        figures.append((seed.name, "pure", seed.settings.pure_rate, hz * best.pure[number]))
    limits = [Limit(seed=name, kind=kind, limit_hz=most, tuning_hz=rate) for name, kind, most, rate in figures if most]
    if best.excess:
        broken = [limit for limit in limits if limit.tuning_hz > hz * efficiency(limit.limit_hz) * (1 + 1e-12)]
        raise _infeasible(menu.origin, broken, rates, hz * background.taken)
    untuned = sum(share * each.taken for each, share in collected)
    return Fitted(replace(run.menu, seeds=tuple(tuned)), limits, best.gain + untuned)


def _is_searched(seed: Seed) -> bool:
    limited = seed.settings.rate or seed.settings.pure_rate
    return bool(limited) or seed.is_tuned or prescale_choices(seed) != [seed.prescale]


def _require_size(run: MenuSamples, seeds: list[Seed], budget_hz: float | None) -> None:
    if len(seeds) > MAX_TUNED_SEEDS:
        raise InputError(f"{run.menu.origin}: {len(seeds)} seeds are tuned or limited; the most is {MAX_TUNED_SEEDS}.")
    limits = [each for seed in seeds for each in (seed.settings.rate, seed.settings.pure_rate)]
    sample, hz = run.background, run.input_hz
    least = min(filter(None, [budget_hz, *limits]), default=hz)
    if least < hz and not run.weights and sample.count < events_needed(least / hz):
        raise InputError(
            f"a limit of {rate_text(least)} in {rate_text(hz)} needs at least {events_needed(least / hz):,} events to "
            f"tune on; {sample.name} gives {sample.count:,}. Add files, or raise the limit."
        )


def _infeasible(origin: Path, broken: list[Limit], rates: list[tuple[Seed, float]], fixed_hz: float) -> InputError:
    lines = [f"{origin}: no setting was found that meets every limit. At the nearest one:"]
    for limit in broken:
        lines.append(
            f"The {limit.kind} rate of {limit.seed or 'the menu'} is {rate_text(limit.tuning_hz)}, "
            f"against a limit of {rate_text(limit.limit_hz)}."
        )
        if limit.seed is None and fixed_hz:
            lines.append(f"  The seeds that are not tuned take {rate_text(fixed_hz)} by themselves.")
        concerned = [(seed, rate) for seed, rate in rates if rate and limit.seed in (None, seed.name)]
        for seed, rate in sorted(concerned, key=lambda each: -each[1])[:5]:
            threshold = f"threshold {seed.threshold:g} and " if seed.threshold is not None else ""
            lines.append(f"  {seed.name} has {rate_text(rate)} at {threshold}prescale {seed.prescale:g}.")
    lines.append("Raise the limit, or allow higher thresholds (tune.max) or prescales (tune.prescales).")
    return InputError("\n".join(lines))
