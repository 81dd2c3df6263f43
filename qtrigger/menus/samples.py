"""The events that a menu runs on."""

import fnmatch
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qtrigger.calibration.decisions import MAX_SEEDS
from qtrigger.calibration.rates import input_rate_hz
from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.columns import listed
from qtrigger.events.layout import ADC2021
from qtrigger.events.reading import Reading
from qtrigger.events.samples import Events, Sample, as_sample
from qtrigger.events.sources import Source
from qtrigger.events.synthetic.source import synthetic_source
from qtrigger.events.weights import is_array_file, with_signal_weights, with_weights
from qtrigger.menus.expressions import Vocabulary
from qtrigger.menus.results import SeedNotes
from qtrigger.menus.seeds import Menu, Seed
from qtrigger.menus.settings import SeedSettings
from qtrigger.menus.supplies import BIT_COLUMN, Supplier, without_rows
from qtrigger.menus.terms import needed_fields
from qtrigger.triggers.trigger import Trigger
from qtrigger.triggers.unseen import held_out_shares

SYNTHETIC_EVENTS, SYNTHETIC_SIGNAL_EVENTS = 1_000_000, 20_000
_USUAL_TURN_ONS = ("pt(lepton)", "pt(jet)", "met")


@dataclass(frozen=True)
class MenuSamples:
    """A menu with the seeds that its background supplies, and samples with all that it reads. `weights` names those.

    `trained_on` pairs each trigger with the files that it is known to have been built from.
    """

    menu: Menu
    background: Sample
    signals: dict[str, Sample]
    input_hz: float
    weights: str | None
    notes: SeedNotes
    held_out: Sample | None = None
    trained_on: frozenset[tuple[str, str]] = frozenset()


def open_run(
    menu: Menu,
    events: Events | None,
    *,
    tuning: bool = False,
    signals: Mapping[str, Events] | None = None,
    check: Events | None = None,
    input_rate: str | float | None = None,
    bunches: int | None = None,
    weights: str | Path | np.ndarray | None = None,
    label: str | None = None,
    unit: str | None = None,
    synthetic_events: int | None = None,
) -> MenuSamples:
    """Without `events`, the background is synthetic, and so are the signals unless some are given."""
    settings = menu.settings
    input_hz = input_rate_hz(input_rate, bunches) or input_rate_hz(settings.input_rate, settings.bunches)
    if input_hz is None:
        raise InputError(
            f"{menu.origin}: rates need input_rate, the rate at which events like these arrive, or for zero-bias "
            "events bunches, in the menu or as options; it is never assumed."
        )
    if events is not None and synthetic_events is not None:
        raise InputError("--events is the number of synthetic events; files are read whole.")
    named: dict[str, Sample] = {}
    if events is not None:
        menu, background = opened_for(menu, events, unit, lambda how: how.of_background(label))
    else:
        from qtrigger.events.synthetic import SIGNALS

        if (count := SYNTHETIC_EVENTS if synthetic_events is None else synthetic_events) < 2:
            raise InputError(f"a menu needs at least 2 events, not {count}.")
        # Far along the generator's stream from the events that any build takes.
        background = Sample((synthetic_source("background", count, 0, 9 << 40),))
        menu = bound_to(menu, background.sources[0])
        for name in () if signals else SIGNALS:
            named[name] = Sample((synthetic_source(name, SYNTHETIC_SIGNAL_EVENTS, 0, 9 << 40),))
    how = _reading(menu, menu.needs_objects, unit)
    named |= {name: as_sample(files, how=how.of_signal(label)) for name, files in (signals or {}).items()}
    backgrounds = [background, *([] if check is None else [as_sample(check, how=how.of_background(label))])]
    menu = _with_usual_turn_ons(menu, [source for each in (*backgrounds, *named.values()) for source in each.sources])
    menu, ready, notes = supplied(menu, backgrounds, named, tuning)
    for trigger in menu.triggers.values():
        weights = trigger.weights_for(background, weights) if events is not None else weights
    ready = [replace(sample, sources=tuple(map(without_rows, sample.sources))) for sample in ready]
    weighted, origin = with_weights(ready[0], weights)
    # A column's name holds for other background too, but an array does not.
    by_name = weights if isinstance(weights, str) and not is_array_file(weights) else None
    held_out = None if check is None else with_weights(ready[1], by_name)[0]
    named = {
        name: with_signal_weights(each, weights) for name, each in zip(named, ready[len(backgrounds) :], strict=True)
    }
    triggers = {key: each for key, each in menu.triggers.items() if all(_gives(each, one) for one in backgrounds)}
    if tuning:
        part, unseen_by = _tuning_part(triggers, background)
        weighted = replace(weighted.in_order_of(part), share=part.share)
        named = {name: each.in_content_order() for name, each in named.items()}
    else:
        unseen_by = set()
    trained_on = frozenset(
        (key, file)
        for key, trigger in triggers.items()
        for sample in (backgrounds[1:] if key in unseen_by else backgrounds)
        for file in trigger.built_from(sample)
    )
    return MenuSamples(menu, weighted, named, input_hz, origin, notes, held_out, trained_on)


def _gives(trigger: Trigger, sample: Sample) -> bool:
    """Whether the files have all that the trigger reads. If not, its seeds use their stored bits."""
    layout = trigger.inputs.layout
    return all(each.contents and not (layout and each.contents.lacking(layout)) for each in sample.sources)


def _tuning_part(triggers: Mapping[str, Trigger], background: Sample) -> tuple[Sample, set[str]]:
    """The background without the training share of any trigger that was built from it, and the triggers it suits."""
    parts = {}
    for key, trigger in triggers.items():
        if shares := held_out_shares(trigger, background):
            assert shares[0].share and shares[1].share
            parts[key] = replace(shares[0], share=replace(shares[0].share, stop=shares[1].share.stop))
    part = min(parts.values(), key=lambda each: each.count, default=None) or background.in_content_order()
    return part, {key for key, own in parts.items() if part.lies_within(own)}


def _reading(menu: Menu, objects: bool, unit: str | None) -> Reading:
    readings = [trigger.reading() for trigger in menu.triggers.values()]
    mappings = [menu.settings.branches, *(each.branches for each in readings)]
    layout = next(filter(None, (trigger.inputs.layout for trigger in menu.triggers.values())), ADC2021)
    branches, strict = next(filter(None, mappings), None), bool(menu.settings.branches)
    named = tuple({name: None for each in menu.expressions for name, _ in sorted(needed_fields(each.term))})
    features = layout.size if objects else 0
    return Reading(
        objects,
        features,
        unit,
        branches,
        label=next(filter(None, (each.label for each in readings)), None),
        layout=layout,
        strict=strict,
        collections=named,
        mev_expected=any(each.mev_expected for each in readings),
    )


def opened_for(
    menu: Menu, events: Events, unit: str | None, of_rows: Callable[[Reading], Reading] = lambda how: how
) -> tuple[Menu, Sample]:
    """A name such as ht may be a column of a file that has no objects at all, so the columns are looked at first."""
    if not menu.needs_objects:
        sample = as_sample(events, how=of_rows(_reading(menu, False, unit)))
        if not (bound := bound_to(menu, sample.sources[0])).needs_objects:
            return bound, sample
    sample = as_sample(events, how=of_rows(_reading(menu, True, unit)))
    return bound_to(menu, sample.sources[0]), sample


def bound_to(menu: Menu, source: Source) -> Menu:
    """With its names read as that file has them, and a seed for each of its stored bits that matches `stored`."""
    menu = menu.parsed(Supplier(menu, source).vocabulary)
    columns, table = list(source.columns.names) if source.columns else [], menu.table
    # Test vectors know their bits only by number, and a prescale table gives those their names.
    columns += [row.name for row in table.seeds.values() if BIT_COLUMN.format(row.bit) in columns] if table else []
    found: dict[str, None] = {}
    for pattern in menu.settings.stored:
        if not (matches := fnmatch.filter(columns, pattern)):
            raise InputError(f"{source.name}: none of its columns matches {pattern}, which {menu.origin} asks for.")
        found |= {name: None for name in matches if name not in menu.settings.seeds}
    rows = {name: table and table.seeds.get(name.casefold()) for name in found}
    if absent := [name for name, row in rows.items() if table and not row]:
        log.warning(f"Left out, as not in the prescale table: {listed(absent, 5)}.")
    added = [
        Seed(name, SeedSettings(), None, None, None, row.prescale if row else 1.0, row.bit if row else None)
        for name, row in rows.items()
        if row or not table
    ]
    if not 1 <= (count := len(menu.seeds) + len(added)) <= MAX_SEEDS:
        raise InputError(f"{menu.origin}: gives {count:,} seeds; a menu has 1 to {MAX_SEEDS:,}.")
    return replace(menu, seeds=(*menu.seeds, *added))


def _with_usual_turn_ons(menu: Menu, sources: Sequence[Source]) -> Menu:
    """Those that every file can give, if the menu names none."""
    if menu.turn_ons or not menu.needs_objects:
        return menu
    usual = menu.with_turn_ons(_USUAL_TURN_ONS, Vocabulary())
    suppliers = [Supplier(replace(usual, seeds=()), source) for source in sources]
    possible = {text: each for text, each in usual.turn_ons.items() if not any(one.lacking(each) for one in suppliers)}
    return replace(menu, turn_ons=possible)


def supplied(
    menu: Menu, backgrounds: Sequence[Sample], signals: Mapping[str, Sample], tuning: bool = False
) -> tuple[Menu, list[Sample], SeedNotes]:
    """The menu without the seeds that some background cannot give, and all the samples with what it reads."""
    samples = [*backgrounds, *signals.values()]
    plans = [[Supplier(menu, source).plan(tuning) for source in sample.sources] for sample in samples]
    stored: dict[str, str] = {}
    left_out: dict[str, str] = {}
    for reasons, columns in (plan for each in plans[: len(backgrounds)] for plan in each):
        for name, reason in reasons.items():
            (stored if name in columns else left_out).setdefault(name, reason)
    whole, menu = menu, menu.without(left_out)
    if not menu.seeds and left_out:
        name, reason = next(iter(left_out.items()))
        raise InputError(f"{backgrounds[0].name}: gives none of the seeds of {menu.origin}. For {name}, {reason}.")

    def attached(source: Source, reasons: dict[str, str], columns: dict[str, str]) -> Source:
        return Supplier(menu, source).attached(reasons, {name: columns[name] for name in columns.keys() - left_out})

    ready = [
        replace(
            sample, sources=tuple(attached(source, *plan) for source, plan in zip(sample.sources, each, strict=True))
        )
        for sample, each in zip(samples, plans, strict=True)
    ]
    unfired = {
        signal: sorted({name for reasons, columns in each for name in reasons.keys() - columns - left_out.keys()})
        for signal, each in zip(signals, plans[len(backgrounds) :], strict=True)
    }
    notes = SeedNotes(
        stored={seed.name: stored[seed.name] for seed in menu.seeds if seed.is_imported and seed.name in stored},
        left_out=left_out,
        left_out_of_signals={signal: names for signal, names in unfired.items() if names},
        soft=soft_seeds(menu.without(stored), backgrounds, tuning),
    )
    _warn_of_slots(menu, backgrounds[0].sources[0])
    for line in notes.warnings({seed.name for seed in whole.seeds if seed.prescale}):
        log.warning(line)
    return menu, ready, notes


def _warn_of_slots(menu: Menu, source: Source) -> None:
    """An array has lost the objects past its slots, which counts and sums may need."""
    used = sorted({name for each in menu.expressions for name, _ in needed_fields(each.term)})
    if source.identity and not source.synthetic and (contents := source.contents):
        slots = {name: contents.most_objects(name) for name in used if not contents.is_sum(name)}
        if kept := [f"{count} of {name}" for name, count in slots.items() if count]:
            log.warning(f"{source.name}: keeps only the first {listed(kept)}, so cuts see no others.")


def soft_seeds(menu: Menu, backgrounds: Sequence[Sample], tuning: bool = False) -> dict[str, str]:
    """The seeds whose rates the files' missing objects may change, and how. In `tuning`, whatever their thresholds."""
    suppliers = (Supplier(menu, source) for sample in backgrounds for source in sample.sources)
    reduced = next((each for each in suppliers if each.floors), None)
    found = {
        seed.name: reduced.soft(
            seed, math.inf if seed.threshold is None or (tuning and seed.is_tuned) else seed.threshold
        )
        for seed in menu.seeds
        if reduced
    }
    return {name: reason for name, reason in found.items() if reason}


def refuse_soft(menu: Menu, counted: Sequence[Seed], soft: dict[str, str]) -> None:
    """`counted` are the seeds on whose rates a new setting depends."""
    if names := [seed.name for seed in counted if seed.name in soft]:
        raise InputError(
            f"{menu.origin}: central NanoAOD lacks the softer Level-1 objects, so a setting that is chosen on it would "
            "not hold in hardware.\n"
            + "".join(f"For {name}, {soft[name]}.\n" for name in names[:10])
            + "In a cut, ask for those floors in the brackets, and keep a pT threshold above them with tune.min. Build "
            "a trigger from such files, so that it applies them too. Or use the seed's stored bit, or give files "
            "with all objects."
        )
