"""Keeps the events that a trigger was trained on out of what judges it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.samples import Sample, fingerprint
from qtrigger.triggers.trigger import Trigger

if TYPE_CHECKING:
    from qtrigger.recipes.recipe import Recipe


def recipe_of(trigger: Trigger) -> "Recipe":
    from qtrigger.recipes.files import validated

    assert trigger.record.recipe
    return validated(trigger.record.recipe, str(trigger.folder / "trigger.json"))


def held_out_shares(trigger: Trigger, sample: Sample) -> list[Sample] | None:
    """If these are the files that it was built from, under any names and in any order: its calibration and test."""
    built_from = trigger.record.training_files
    if len(built_from) != len(sample.sources):
        return None
    sources = dict(zip(map(fingerprint, sample.for_inputs(trigger.inputs).sources), sample.sources, strict=True))
    if sorted(sources) != sorted(built_from):
        return None
    log.info(f"These are the files that {trigger.name} was built from, so its training events are left out.")
    return recipe_of(trigger).split(replace(sample, sources=tuple(sources[each] for each in built_from)))[1:]


def files_trained_on(trigger: Trigger, sample: Sample) -> list[str]:
    """Those whose events in the sample include some of the trigger's training events. This takes a pass."""
    if not (witnesses := trigger.witnesses):
        own = held_out_shares(trigger, replace(sample, share=None)) if sample.share else None
        return [] if own and any(sample.lies_within(each) for each in own) else trigger.built_from(sample)
    found = sample.map(
        trigger.inputs, lambda chunk: chunk.origin if witnesses.appear_in(chunk.codes) else "", "checking"
    )
    return list(dict.fromkeys([*([] if sample.share else trigger.built_from(sample)), *filter(None, found)]))


def require_unseen(triggers: Iterable[Trigger], sample: Sample) -> None:
    for trigger in triggers:
        for file in files_trained_on(trigger, sample):
            raise trained_on_error(trigger.name, file)


def trained_on_error(trigger: str, file: str) -> InputError:
    return InputError(
        f"{file}: {trigger} was trained on some of its events, so they cannot judge it. Give other events, or all the "
        "files that it was built from, as they were: its training events are then left out."
    )
