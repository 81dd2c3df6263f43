"""The events that go to a device, with the firmware's verdict on each."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.samples import Sample
from qtrigger.toolchain.lowering.probe import Probe
from qtrigger.triggers.trigger import Trigger

MAX_EVENTS = 1_000_000


@dataclass(frozen=True)
class Selected:
    """For each event: the number of its `sample`, its number in that sample, its head's features and its outputs."""

    sample: np.ndarray
    event: np.ndarray
    features: np.ndarray
    firmware: np.ndarray

    @property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(array.tobytes() for array in vars(self).values())).hexdigest()


def select(
    trigger: Trigger, samples: Mapping[str, Sample], fired: bool, top: int | None, first: int | None, angle_unit: float
) -> Selected:
    """Of each sample: the `first` events, of those the ones that `fired`, and of those the `top` by score."""
    if fired and not trigger.record.thresholds:
        raise InputError(f"{trigger.folder}: has no threshold, so nothing fires. Set one with calibrate --save.")
    if not fired:
        _require_few(sum(min(each.count, first or each.count, top or each.count) for each in samples.values()))
    least = min(trigger.thresholds) if fired else -np.inf
    parts = [_of_sample(trigger, sample, least, top, first or sample.count) for sample in samples.values()]
    events, codes = map(np.concatenate, zip(*parts, strict=True))
    if not len(events):
        raise InputError(f"none of the events fires {trigger.name}. Give more events, or take the highest with --top.")
    numbers = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])
    firmware = trigger.program.score_values(trigger.emulator.run(codes))
    # A device gets what the firmware's own circuit gets, to the bit.
    (index,) = trigger.record.probes.get("angles") or trigger.record.probes["features"]
    probe = Probe(trigger.program, [index])
    return Selected(numbers, events, probe.values(probe.codes(codes), index) * angle_unit, firmware)


def _of_sample(trigger: Trigger, sample: Sample, least: float, top: int | None, first: int) -> list[np.ndarray]:
    """The numbers and the codes of the chosen events, in their order. Among equal scores the earlier event wins."""
    emulator, seen = trigger.emulator, 0
    kept: list[np.ndarray] = []
    for codes, scores in sample.map(
        trigger.inputs, lambda each: (each.codes, emulator.scores(each.codes, 1)), "reading"
    ):
        rows = np.flatnonzero(scores[: first - seen] >= least)
        new = [seen + rows, codes[rows], scores[rows]]
        kept = [np.concatenate(pair) for pair in zip(kept, new, strict=True)] if kept else new
        if top:
            highest = np.sort(np.argsort(-kept[2], kind="stable")[:top])
            kept = [each[highest] for each in kept]
        _require_few(len(kept[0]))
        if (seen := seen + len(codes)) >= first:
            break
    return kept[:2]


def _require_few(events: int) -> None:
    if events > MAX_EVENTS:
        raise InputError(f"a run takes at most {MAX_EVENTS:,} events, not {events:,}. Use --fired, --top or --first.")
