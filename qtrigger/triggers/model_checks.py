"""A trigger's Program against its model.json: to the bit where that fixes the bits, and elsewhere within its error."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from qtrigger.core.errors import InputError, InternalError
from qtrigger.core.progress import log
from qtrigger.kinds.base import Probed, Probes
from qtrigger.report.firmware import Check, ErrorCheck
from qtrigger.toolchain.lowering.probe import Probe
from qtrigger.toolchain.lowering.whole_range import InputRange, event_errors
from qtrigger.toolchain.lowering.word_lengths import MeasuredError, StatedError
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.program.operations import Quantise
from qtrigger.triggers.trigger import Trigger

_SURROGATE_EVENTS, _PEAK_EVENTS = 4096, 2048
_PROBED_EVENTS = 10_000


class ModelChecks:
    """Is given events chunk by chunk. `checks` are of bits, and `tie_events` met a tie in some rounding."""

    def __init__(self, trigger: Trigger) -> None:
        self.checks: dict[str, Check] = {}
        self.tie_events = 0
        self._trigger, self._head, program = trigger, trigger.detector.head, trigger.program
        self._probes = trigger.record.probes | {"outputs": [-1]}
        self._roundings = [op for op in program.operations if isinstance(op, Quantise) and op.rounding != "down"]
        self._reader = _reader(program, self._probes, (step.sources[0] for step in self._roundings))
        self._first: np.ndarray | None = None
        self._largest = self._largest_share = 0.0

    def add(self, chunk: np.ndarray) -> None:
        program = self._trigger.program
        self._first = chunk if self._first is None else self._first
        for codes in np.split(chunk, range(_PROBED_EVENTS, len(chunk), _PROBED_EVENTS)):
            found = self._reader.codes(codes)
            halves = [(found[step.sources[0]], 1 << step.shift(*program.sources(step))) for step in self._roundings]
            ties = [(2 * (each % unit) == unit).any(axis=1) for each, unit in halves]
            self.tie_events += int(np.sum(np.any(ties, axis=0)))
            probed = _probed(self._reader, found, self._probes)
            differences = self._trigger.detector.differences(probed) | {"model.json": self._differs(codes, probed)}
            for name, differs in differences.items():
                self.checks[name] = self.checks.get(name, Check()).extended(differs)
            if self._head.approximates:
                self._errors(probed)

    @cached_property
    def _lowered_again(self) -> tuple[Probe, Probes] | None:
        """None if the model has no Program at all."""
        detector, program = self._trigger.detector, self._trigger.program
        try:
            again, probes = detector.lower_fixed_part(self._trigger.inputs, self._trigger.record.target)
        except (InputError, InternalError, ValueError) as error:
            log.warning("%s has no Program: %s", self._trigger.folder / "model.json", error)
            return None
        return (_reader(again, probes), probes) if detector.compared == program.compared else None

    def _differs(self, codes: np.ndarray, probed: Probed) -> np.ndarray:
        if not self._lowered_again:
            return np.ones(len(codes), bool)
        reader, probes = self._lowered_again
        pairs = [(each, probed[part][0]) for part, (each,) in _probed(reader, reader.codes(codes), probes).items()]
        return np.any([(a != b).any(axis=1) if a.shape == b.shape else np.ones(len(a)) for a, b in pairs], axis=0)

    def _read(self, codes: np.ndarray) -> Probed:
        return _probed(self._reader, self._reader.codes(codes), self._probes)

    def _exact(self, codes: np.ndarray) -> np.ndarray:
        return self._head.exact(self._read(codes))

    def _errors(self, probed: Probed) -> np.ndarray:
        """Each event's, as a share of any stated error. The largest are remembered."""
        exact, found, stated = self._head.exact(probed), probed["outputs"][0], self._stated
        errors = event_errors(exact, found)
        shares = errors / stated.allowed(exact) if stated else errors
        self._largest, self._largest_share = max(self._largest, errors.max()), max(self._largest_share, shares.max())
        return shares

    def surrogate(self, typical: np.ndarray | None = None) -> tuple[MeasuredError | None, ErrorCheck | None]:
        """The error on the `typical` events, or else on those given, and over the whole range of the inputs."""
        if not self._head.approximates or self._first is None:
            return None, None
        inputs, given = self._trigger.inputs, self._first if typical is None else typical
        codes = given[np.random.default_rng(0).permutation(len(given))[:_SURROGATE_EVENTS]]
        everywhere = InputRange(inputs.low, inputs.high, codes, self._exact if self._head.squashes else None)
        near, far = (
            MeasuredError.of(*self._head.reference(probed), probed["outputs"][0])
            for probed in map(self._read, (codes, everywhere.events(_SURROGATE_EVENTS // 4, seed=1)))
        )
        near = replace(near, largest=max(near.largest, float(self._largest))) if typical is None else near
        everywhere = everywhere.with_peaks(self._exact, _PEAK_EVENTS, seed=1)
        everywhere.largest(lambda events: self._errors(self._read(events)), _SURROGATE_EVENTS, seed=1)
        measured = replace(near, range_rms=far.rms, range_largest=max(far.largest, float(self._largest)))
        if not (stated := self._stated):
            return measured, None
        if self._only_on_data:
            return measured, ErrorCheck(stated=stated, of="rms", passed=far.rms <= stated.absolute)
        # The reference is another simulator than the one that the search ran, and its word counts too.
        agrees = bool(stated.relative) or max(near.largest, far.largest) <= stated.absolute
        return measured, ErrorCheck(stated=stated, of="largest", passed=bool(self._largest_share <= 1) and agrees)

    @cached_property
    def _stated(self) -> StatedError | None:
        """Format 1 stored none for an autoencoder, so it is held to what its model would state if built today."""
        trigger, stated = self._trigger, self._head.stated_error()
        if stated or trigger.record.format_version > 1 or not self._lowered_again:
            return stated
        inputs = trigger.inputs
        anywhere = InputRange(inputs.low, inputs.high, np.zeros((1, len(inputs.low)), np.int64)).events(
            _SURROGATE_EVENTS
        )
        return trigger.detector.lower(inputs, trigger.record.target, [anywhere]).detector.head.stated_error()

    @property
    def _only_on_data(self) -> bool:
        return self._trigger.record.format_version == 1 and bool(self._head.stated_error())

    def not_checked(self) -> list[str]:
        head, whole = self._head, self._lowered_again and "outputs" in self._lowered_again[1]
        gaps = {
            "the model that it was compiled from, which only `compile` compares with model.json": (
                self._trigger.record.recipe is None
            ),
            "its head against model.json": self._lowered_again and not (whole or head.approximates),
            "its error against a limit, since it states none": self._largest and not self._stated,
            "its largest error against a limit, since a folder of format 1 stated one only for its training events": (
                self._only_on_data
            ),
            "the error on every input (it is searched for, and leaves out digitising the inputs)": self._largest,
        }
        return [gap for gap, holds in gaps.items() if holds]


def _reader(program: Program, probes: Probes, others: Iterable[int] = ()) -> Probe:
    return Probe(program, [*(index for indices in probes.values() for index in indices), *others])


def _probed(reader: Probe, found: dict[int, np.ndarray], probes: Probes) -> Probed:
    return {part: [reader.values(found, index) for index in indices] for part, indices in probes.items()}
