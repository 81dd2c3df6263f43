"""Fits a menu's thresholds and prescales to a rate budget on half of the events, and checks them on the other half."""

import operator
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

from qtrigger.calibration.rates import rate_hz
from qtrigger.calibration.sample_sizes import require_confidence
from qtrigger.core.cluster import cluster
from qtrigger.core.errors import InputError
from qtrigger.events.columns import listed
from qtrigger.events.samples import Events, Measured, Sample
from qtrigger.menus.audit import Audit, auditor
from qtrigger.menus.candidates import is_free
from qtrigger.menus.fitting import fit
from qtrigger.menus.rates import measure
from qtrigger.menus.report import CSV_FILES, MenuReport, TunedMenuReport, write_menu_report
from qtrigger.menus.results import CheckedLimit
from qtrigger.menus.samples import MenuSamples, open_run, refuse_soft, soft_seeds
from qtrigger.menus.seeds import open_menu
from qtrigger.menus.supplies import MenuChunk
from qtrigger.menus.tuned import TUNED_FILES, firmware_thresholds, write_tuned
from qtrigger.report.writer import report_folder
from qtrigger.triggers.unseen import trained_on_error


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
    run = open_run(open_menu(menu, triggers, prescales, prescale_column), events, tuning=True, **samples)
    budget_hz = run.menu.settings.budget if budget is None else rate_hz(budget)
    shares = _signal_shares(run, budget_hz)
    run.menu.require_thresholds([seed for seed in run.menu.seeds if not seed.is_tuned])
    # A budget or a pure rate depends on every seed that is on.
    shared = bool(budget_hz) or any(seed.settings.pure_rate for seed in run.menu.seeds)
    counted = [seed for seed in run.menu.seeds if is_free(seed) or (shared and seed.prescale)]
    refuse_soft(run.menu, counted, run.notes.soft)
    # Too many seeds for a trigger's ports are refused before any work.
    firmware_thresholds(run.menu)
    halves = {name: _halves(sample) for name, sample in run.signals.items()}
    fitted, checked = (run.background, run.held_out) if run.held_out else _halves(run.background)
    with report_folder(out, MenuReport, *CSV_FILES, *TUNED_FILES) as folder, cluster(scheduler):
        _require_untrained(run, run.trained_on)
        if run.held_out:
            _require_independent(run, fitted, checked)
        signals = [(halves[name][0], share) for name, share in shares.items() if share]
        found = fit(replace(run, background=fitted), signals, budget_hz, confidence)
        tuned = replace(found.menu, seeds=tuple(seed for seed in found.menu.seeds if seed.is_tuned))
        refuse_soft(tuned, tuned.seeds, soft_seeds(tuned, [fitted, checked]))
        held_out = {name: each[1] for name, each in halves.items()}
        rates = measure(replace(run, menu=found.menu, background=checked, signals=held_out))
        for name, files in rates.notes.training_files.items():
            for source in (source for source in checked.sources if source.name in files):
                raise trained_on_error(name, source.name)
        report = TunedMenuReport(
            **vars(rates),
            tuning_events=fitted.count,
            signal_efficiency=sum(share * rates.signals[name].efficiency for name, share in shares.items()),
            tuning_signal_efficiency=found.signal_efficiency,
            limits=[CheckedLimit.of(limit, rates) for limit in found.limits],
            firmware=firmware_thresholds(found.menu),
        )
        if folder and out:
            write_tuned(folder, Path(out), found.menu, run.input_hz, budget_hz)
        return write_menu_report(folder, report)


def _require_untrained(run: MenuSamples, trained_on: Collection[tuple[str, str]]) -> None:
    for key, file in sorted(trained_on):
        raise trained_on_error(run.menu.triggers[key].name, file)


def _require_independent(run: MenuSamples, fitted: Sample, checked: Sample) -> None:
    """Events that check the thresholds did not set them, and those that set them did not train a trigger."""
    for source in checked.sources:
        if source.identity and source.identity in {each.identity for each in fitted.sources}:
            raise InputError(
                f"{source.name}: has the events that the menu is tuned on, so it cannot check them. "
                "Leave out --check, and half of the events are held out."
            )
    both = Sample((*fitted.sources, *checked.sources), counted_once=True)
    # Both are known by the same events' digests, so they share one auditor.
    audit = auditor(run.menu, both)

    def work(measured: Measured) -> Audit:
        return audit(MenuChunk(run.menu, measured.extras), measured)

    found = reduce(
        operator.add, chain(*(each.map_measured(None, work, "comparing files") for each in (fitted, checked)))
    )
    found.require_distinct_files()
    _require_untrained(run, found.trained)


def _halves(sample: Sample) -> list[Sample]:
    if sample.count < 2:
        raise InputError(f"{sample.name}: tuning needs events both to tune on and to check on.")
    if not any(source.external for source in sample.sources) and sample.synthetic:
        # Two stretches of the generator's stream are independent, and neither has to make the other's events.
        source, half = sample.sources[0], sample.count // 2
        second = replace(
            source, count=sample.count - half, extras=lambda start, stop: source.extras(half + start, half + stop)
        )
        return [Sample((replace(source, count=half),)), Sample((second,))]
    return sample.split([sample.count // 2, sample.count - sample.count // 2], seed=0)


def _signal_shares(run: MenuSamples, budget_hz: float | None) -> dict[str, float]:
    menu, given = run.menu, run.menu.settings.signal_weights
    if not any(map(is_free, menu.seeds)):
        raise InputError(f"{menu.origin}: has nothing to tune: no trigger, no cut with a threshold, no tune.prescales.")
    unlimited = listed(
        seed.name for seed in menu.seeds if is_free(seed) and not (seed.settings.rate or seed.settings.pure_rate)
    )
    if unlimited and not (budget_hz and run.signals):
        lacking = "signals to tune for (--signal NAME=FILE)" if budget_hz else "a budget"
        raise InputError(f"{menu.origin}: needs {lacking}, or else a rate or pure_rate for each of {unlimited}.")
    if run.signals and (unknown := set(given) - set(run.signals)):
        raise InputError(
            f"{menu.origin}: signal_weights names {listed(sorted(unknown))}, which is not among the signals given: "
            f"{listed(run.signals)}."
        )
    weights = {name: given.get(name, 1.0) for name in run.signals}
    if weights and not any(weights.values()):
        raise InputError(f"{menu.origin}: signal_weights gives no signal any weight.")
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}
