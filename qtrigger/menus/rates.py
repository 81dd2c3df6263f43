"""The rates of a menu, what each seed gains in signal, and turn-on curves."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.calibration.decisions import MenuSums, count_decisions, packed
from qtrigger.calibration.efficiencies import Weighed, require_weight
from qtrigger.calibration.sums import Moments
from qtrigger.core.cluster import cluster
from qtrigger.core.progress import log
from qtrigger.events.codes import InputFormat
from qtrigger.events.layout import ADC2021
from qtrigger.events.samples import WEIGHT, Chunk, Events, Measured, Sample
from qtrigger.events.sources import Source
from qtrigger.menus.audit import Audit, auditor
from qtrigger.menus.report import CSV_FILES, MenuReport, write_menu_report
from qtrigger.menus.results import Efficiency, MeasuredRate, SeedOnSignal, SeedRates, TurnOn, TurnOns
from qtrigger.menus.samples import MenuSamples, bound_to, open_run, refuse_soft, supplied
from qtrigger.menus.seeds import Menu, open_menu
from qtrigger.menus.supplies import MenuChunk
from qtrigger.report.writer import report_folder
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

    The other settings are `signals`, `input_rate` or `bunches`, `weights`, `label`, `unit` and `synthetic_events`.
    """
    run = open_run(open_menu(menu, triggers, prescales, prescale_column), events, **samples)
    run.menu.require_thresholds(run.menu.seeds)
    with cluster(scheduler), report_folder(out, MenuReport, *CSV_FILES) as folder:
        return write_menu_report(folder, measure(run))


def measure(run: MenuSamples) -> MenuReport:
    menu, hz, samples = run.menu, run.input_hz, [run.background, *run.signals.values()]
    sums, curves, audit = _count(menu, run.background)
    audit.require_distinct_files()
    counted = {name: _count(menu, sample) for name, sample in run.signals.items()}
    signals = {name: each for name, (each, _, _) in counted.items()}
    for _, _, each in counted.values():
        each.require_distinct_files()
    trained_on = run.trained_on.union(*(each.trained for _, _, each in counted.values()))
    notes = run.notes.model_copy(update=_findings(menu, audit, trained_on))
    probabilities = np.array([seed.probability for seed in menu.seeds])
    kept = np.outer(probabilities, probabilities)
    np.fill_diagonal(kept, probabilities)

    def rate(part: Moments, scale: float = 1.0) -> MeasuredRate:
        found = _efficiency(part, sums, scale)
        interval = hz * found.interval[0], hz * found.interval[1]
        return MeasuredRate(
            **vars(found), rate_hz=hz * found.efficiency, error_hz=hz * found.error, interval_hz=interval
        )

    def on_signal(at: int, of: MenuSums) -> SeedOnSignal:
        return SeedOnSignal(total=_efficiency(of.fired[at], of, probabilities[at]), gain=_efficiency(of.pure[at], of))

    seeds = {
        seed.name: SeedRates(
            threshold=seed.threshold,
            prescale=seed.prescale,
            unprescaled=rate(sums.fired[at]),
            total=rate(sums.fired[at], seed.probability),
            pure=rate(sums.pure[at]),
            proportional=rate(sums.proportional[at]),
            signals={name: on_signal(at, of) for name, of in signals.items()},
        )
        for at, seed in enumerate(menu.seeds)
    }
    return MenuReport(
        input_rate_hz=hz,
        weights=run.weights,
        synthetic=any(sample.synthetic for sample in samples),
        offline_objects=any(sample.offline for sample in samples),
        events=run.background.count,
        notes=notes,
        total=rate(sums.total),
        signals={name: _efficiency(of.total, of, events=int(of.whole.counts)) for name, of in signals.items()},
        seeds=seeds,
        overlaps_hz=(hz * (kept * (sums.overlaps() / sums.whole.weights.floats()))).tolist(),
        turn_on=TurnOns(background=curves, signals={name: each for name, (_, each, _) in counted.items()}),
    )


def _findings(menu: Menu, audit: Audit, known: frozenset[tuple[str, str]]) -> dict[str, Any]:
    trained_on: dict[str, list[str]] = {}
    for key, file in sorted(known | audit.trained):
        trained_on.setdefault(menu.triggers[key].name, []).append(file)
        log.warning(f"warning: {menu.triggers[key].name} was trained on part of {file}.")
    saturated = {menu.triggers[key].name: values for key, values in audit.saturated.items()}
    return {"saturated_values": saturated, "training_files": trained_on}


def _efficiency(part: Moments, of: MenuSums, scale: float = 1.0, events: int | None = None) -> Efficiency:
    """`scale` is the share of the firing events that a prescale keeps."""
    found = Weighed.of(part, of.whole)
    share, error, low, high = (scale * each for each in (found.efficiency, found.error, *found.passing().interval))
    return Efficiency(passed=found.passed, efficiency=share, error=error, interval=(low, high), events=events)


def _count(menu: Menu, sample: Sample) -> tuple[MenuSums, dict[str, TurnOn], Audit]:
    probabilities, edges = (
        np.array([seed.probability for seed in menu.seeds]),
        menu.settings.turn_on_edges or TURN_ON_EDGES,
    )

    audit = auditor(menu, sample)

    def work(measured: Measured) -> list[Any]:
        chunk, weights = MenuChunk(menu, measured.extras), measured.extras.get(WEIGHT)
        fired = [*map(chunk.fires, menu.seeds)]
        parts: list[Any] = [count_decisions(np.array([*map(packed, fired)]), chunk.count, probabilities, weights)]
        parts.append(audit(chunk, measured))
        chosen: list[slice | np.ndarray] = [slice(None), *map(np.flatnonzero, fired[:TURN_ON_SEEDS])]
        for quantity in menu.turn_ons.values():
            # The first and the last bin hold what lies outside the edges, or is missing.
            bins = np.searchsorted(edges, chunk.values(quantity), "right")
            parts += [
                Moments.of(None if weights is None else weights[rows], bins[rows], len(edges) + 1) for rows in chosen
            ]
        return parts

    chunks = sample.map_measured(None, work, "running the menu")
    sums, audited, *binned = reduce(lambda first, second: list(map(operator.add, first, second)), chunks)
    require_weight(sums.whole, sample.name)
    curves, remaining = {}, iter(binned)
    for text in menu.turn_ons:
        whole = next(remaining)
        used = [at for at in range(1, len(edges)) if whole[at].weights.fraction() > 0]
        seeds = {
            seed.name: [Weighed.of(part[at], whole[at]).passing() for at in used]
            for seed, part in zip(menu.seeds[:TURN_ON_SEEDS], remaining, strict=False)
        }
        curves[text] = TurnOn(bins=[list(edges[at - 1 : at + 1]) for at in used], seeds=seeds)
    return sums, curves, audited


def beside_menu(
    path: str | Path, sample: Sample, trigger: Trigger, stored: bool
) -> tuple[Sample, Callable[[Chunk], np.ndarray]]:
    """The sample with what the menu reads, and the probability that it misses each event, the trigger's seeds aside.

    If the result is to be `stored`, every seed must fire on these events as it does in hardware.
    """
    menu, inputs = open_menu(path), trigger.inputs
    sample = replace(sample, sources=tuple(_with_contents(source, inputs) for source in sample.sources))
    menu = bound_to(menu, sample.sources[0])
    same = {key for key, other in menu.triggers.items() if other.program.hash == trigger.program.hash}
    menu = replace(menu, seeds=tuple(seed for seed in menu.seeds if same.isdisjoint(seed.triggers)), turn_ons={})
    menu.require_thresholds(menu.seeds)
    menu, (sample,), notes = supplied(menu, [sample], {})
    refuse_soft(menu, [seed for seed in menu.seeds if stored and seed.prescale], notes.soft)
    return sample, lambda chunk: MenuChunk(menu, chunk.extras).missed(menu.seeds)


def _with_contents(source: Source, inputs: InputFormat) -> Source:
    """A menu finds objects also in a trigger's input codes, and in plain features that are ADC2021's slots."""
    layout = inputs.layout or ADC2021
    if source.contents or source.features != layout.size or (source.holds_codes and not inputs.layout):
        return source

    def read(start: int, stop: int) -> np.ndarray:
        rows = source.read(start, stop)
        return inputs.measured(inputs.accept(rows, source.name, start)) if source.holds_codes else rows

    slotted = replace(source, read=read, holds_codes=False).with_slots(layout)
    return replace(source, layout=layout, contents=slotted.contents)
