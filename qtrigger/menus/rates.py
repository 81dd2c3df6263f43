"""The rates of a menu, what each seed gains in signal, and turn-on curves."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.calibration.decisions import MenuSums, count_decisions, packed
from qtrigger.calibration.efficiencies import Weighed, require_weight
from qtrigger.calibration.search import ScoredChunk, Stream
from qtrigger.calibration.sums import Moments
from qtrigger.core.cluster import cluster
from qtrigger.core.outputs import staged_folder
from qtrigger.events.layout import FEATURE_COUNT
from qtrigger.events.samples import Chunk, Events, Measured, Sample
from qtrigger.events.weights import WEIGHT, with_columns
from qtrigger.menus.report import RATE_FILES, write_rates
from qtrigger.menus.samples import MenuSamples, open_run, stored_names
from qtrigger.menus.seeds import Menu, open_menu
from qtrigger.triggers.trigger import Trigger

TURN_ON_SEEDS = 32
TURN_ON_EDGES = (0, 5, 10, 15, 20, 25, 30, 35, 40, 50, 60, 70, 85, 100, 120, 150, 200, 250, 300, 400, 500, 700, 1000)


def menu_rates(
    menu: str | Path,
    events: Events | None = None,
    out: str | Path | None = None,
    *,
    triggers: Mapping[str, str | Path] | None = None,
    prescales: str | Path | None = None,
    prescale_column: str | None = None,
    scheduler: str | None = None,
    **samples: Any,
) -> dict[str, Any]:
    """Total, pure and proportional rates, overlaps, signal gains and turn-on curves. `out` gets them as files.

    The other settings are `signals`, `input_rate` or `bunches`, `weights`, `unit` and `synthetic_events`.
    """
    run = open_run(open_menu(menu, triggers, prescales, prescale_column), events, **samples)
    run.menu.require_thresholds(run.menu.seeds)
    with cluster(scheduler):
        if out is None:
            return measure(run)
        with staged_folder(Path(out), RATE_FILES) as folder:
            write_rates(folder, results := measure(run))
    return results


def measure(run: MenuSamples) -> dict[str, Any]:
    menu, hz = run.menu, run.input_hz
    sums, curves = _count(menu, run.background)
    signals = {name: _count(menu, sample) for name, sample in run.signals.items()}
    chances = np.array([seed.chance for seed in menu.seeds])
    kept = np.outer(chances, chances)
    np.fill_diagonal(kept, chances)

    def figure(part: Moments, of: MenuSums, scale: float = 1.0, rated: bool = True) -> dict[str, Any]:
        weighed = Weighed.of(part, of.whole)
        interval = [scale * end for end in weighed.passing().interval]
        found = {"efficiency": scale * weighed.efficiency, "error": scale * weighed.error, "interval": interval}
        rates = {
            "rate_hz": hz * (scale * weighed.efficiency),
            "error_hz": hz * (scale * weighed.error),
            "interval_hz": [hz * end for end in interval],
        }
        return {"passed": weighed.passed} | found | (rates if rated else {})

    seeds = {
        seed.name: {
            "threshold": seed.threshold,
            "prescale": seed.prescale,
            "unprescaled": figure(sums.fired[at], sums),
            "total": figure(sums.fired[at], sums, seed.chance),
            "pure": figure(sums.pure[at], sums),
            "proportional": figure(sums.proportional[at], sums),
            "signals": {
                name: {
                    "total": figure(of.fired[at], of, seed.chance, False),
                    "gain": figure(of.pure[at], of, rated=False),
                }
                for name, (of, _) in signals.items()
            },
        }
        for at, seed in enumerate(menu.seeds)
    }
    return run.marks() | {
        "events": run.background.count,
        "total": figure(sums.total, sums),
        "signals": {
            name: figure(of.total, of, rated=False) | {"events": int(of.whole.counts)}
            for name, (of, _) in signals.items()
        },
        "seeds": seeds,
        "overlaps_hz": (hz * (kept * (sums.overlaps() / sums.whole.weights.floats()))).tolist(),
        "turn_on": {"background": curves, "signals": {name: each for name, (_, each) in signals.items()}},
    }


def _count(menu: Menu, sample: Sample) -> tuple[MenuSums, dict[str, Any]]:
    chances, edges = np.array([seed.chance for seed in menu.seeds]), menu.settings.turn_on_edges or TURN_ON_EDGES

    def work(chunk: Measured) -> list[Any]:
        (scope, levels), weights = menu.evaluate(chunk), chunk.extras.get(WEIGHT)
        fired = [seed.fires(each) for seed, each in zip(menu.seeds, levels, strict=True)]
        parts: list[Any] = [count_decisions(np.array([*map(packed, fired)]), len(chunk.values), chances, weights)]
        chosen: list[slice | np.ndarray] = [slice(None), *map(np.flatnonzero, fired[:TURN_ON_SEEDS])]
        for quantity in menu.turn_ons.values():
            # The first and the last bin hold what lies outside the edges, or is missing.
            bins = np.searchsorted(edges, quantity.number(scope), "right")
            parts += [
                Moments.of(None if weights is None else weights[rows], bins[rows], len(edges) + 1) for rows in chosen
            ]
        return parts

    chunks = sample.map_measured(menu.needs_objects, work, "running the menu")
    sums, *binned = reduce(lambda first, second: list(map(operator.add, first, second)), chunks)
    require_weight(sums.whole, sample.name)
    curves, remaining = {}, iter(binned)
    for text in menu.turn_ons:
        whole = next(remaining)
        used = [at for at in range(1, len(edges)) if whole[at].weights.fraction() > 0]
        curves[text] = {
            "bins": [list(edges[at - 1 : at + 1]) for at in used],
            "seeds": {
                seed.name: [vars(Weighed.of(part[at], whole[at]).passing()) for at in used]
                for seed, part in zip(menu.seeds[:TURN_ON_SEEDS], remaining, strict=False)
            },
        }
    return sums, curves


def beside_menu(
    path: str | Path, sample: Sample, trigger: Trigger, batch: Callable[[Chunk, np.ndarray], ScoredChunk]
) -> Stream:
    """The trigger's scores, with the chance that the menu leaves each event. The menu's seeds on it do not count."""
    menu = open_menu(path).with_stored(stored_names(sample), sample.sources[0].name)
    same = {key for key, other in menu.triggers.items() if other.program.hash == trigger.program.hash}
    menu = replace(menu, seeds=tuple(seed for seed in menu.seeds if seed.trigger not in same), turn_ons={})
    menu.require_thresholds(menu.seeds)
    sample, inputs = with_columns(sample, menu.columns), trigger.inputs
    if menu.needs_objects:
        sample.require_features(FEATURE_COUNT, objects=True)

    def scored(chunk: Measured) -> ScoredChunk:
        left = np.ones(len(chunk.values))
        for seed, levels in zip(menu.seeds, menu.evaluate(chunk)[1], strict=True):
            left[seed.fires(levels)] *= 1 - seed.chance
        codes, saturated = inputs.digitise(chunk.values)
        return batch(Chunk(codes, int(saturated.sum()), extras=chunk.extras), left)

    def one_pass(work: Callable[[ScoredChunk], Any]) -> Iterator[Any]:
        return sample.map_measured(inputs.objects, lambda chunk: work(scored(chunk)), "calibrating", inputs)

    return one_pass
