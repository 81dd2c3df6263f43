"""The events that a menu runs on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qtrigger.calibration.rates import input_rate_hz
from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.layout import FEATURE_COUNT
from qtrigger.events.reading import Reading
from qtrigger.events.samples import Events, Sample, as_sample
from qtrigger.events.synthetic.source import synthetic_source
from qtrigger.events.weights import with_columns, with_signal_weights, with_weights
from qtrigger.menus.seeds import Menu

SYNTHETIC_EVENTS, SYNTHETIC_SIGNAL_EVENTS = 1_000_000, 20_000


@dataclass(frozen=True)
class MenuSamples:
    """A menu with its stored seeds, and its samples with the columns that it reads. `weights` names those."""

    menu: Menu
    background: Sample
    signals: dict[str, Sample]
    input_hz: float
    weights: str | None
    held_out: Sample | None = None


def open_run(
    menu: Menu,
    events: Events | None,
    *,
    signals: Mapping[str, Events] | None = None,
    check: Events | None = None,
    input_rate: str | float | None = None,
    bunches: int | None = None,
    weights: str | Path | np.ndarray | None = None,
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
    mappings = [settings.branches, *(trigger.reading().branches for trigger in menu.triggers.values())]
    how = Reading(menu.needs_objects, FEATURE_COUNT * menu.needs_objects, unit, next(filter(None, mappings), None))

    def opened(files: Events) -> Sample:
        sample = as_sample(files, how=how)
        if menu.needs_objects:
            sample.require_features(FEATURE_COUNT, objects=True)
        return sample

    named = {name: opened(files) for name, files in (signals or {}).items()}
    if events is not None and synthetic_events is not None:
        raise InputError("--events is the number of synthetic events; files are read whole.")
    if events is not None:
        background = opened(events)
    else:
        from qtrigger.events.synthetic import SIGNALS

        if (count := SYNTHETIC_EVENTS if synthetic_events is None else synthetic_events) < 2:
            raise InputError(f"a menu needs at least 2 events, not {count}.")
        # Far along the generator's stream from the events that any build takes.
        background = Sample((synthetic_source("background", count, 0, 9 << 40),))
        named = named or {
            name: Sample((synthetic_source(name, SYNTHETIC_SIGNAL_EVENTS, 0, 9 << 40),)) for name in SIGNALS
        }
    for trigger in menu.triggers.values():
        for file in trigger.trained_on(background):
            log.warning(f"warning: {trigger.name} was trained on part of {file}.")

    menu = menu.with_stored(stored_names(background), background.sources[0].name)
    background, origin = with_weights(with_columns(background, menu.columns), weights)
    # A column's name holds for other background too, but an array does not.
    by_name = weights if isinstance(weights, str) and not weights.lower().endswith(".npy") else None
    held_out = None if check is None else with_weights(with_columns(opened(check), menu.columns), by_name)[0]
    named = {name: with_signal_weights(with_columns(sample, menu.columns), weights) for name, sample in named.items()}
    return MenuSamples(menu, background, named, input_hz, origin, held_out)


def stored_names(sample: Sample) -> Sequence[str]:
    return sample.sources[0].columns.names if sample.sources[0].columns else ()
