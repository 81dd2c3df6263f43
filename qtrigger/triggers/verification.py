"""Proof that the firmware, QKeras and the emulator agree on every bit, and a surrogate's error against PennyLane."""

from functools import reduce
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.parallel import ordered_map
from qtrigger.events.samples import Chunk, Events, Sample
from qtrigger.events.sources import array_source
from qtrigger.report.firmware import Check, Verification
from qtrigger.toolchain.back_ends import BACK_ENDS
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.lowering.word_lengths import MeasuredError
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.program.operations import Quantise
from qtrigger.toolchain.vectors import Vectors, make_vectors
from qtrigger.triggers.trigger import Trigger

_SURROGATE_EVENTS = 4096
_PROBED_EVENTS = 10_000


def verify(
    trigger: Trigger | str | Path, events: Events | None = None, *, codes: bool = False, unit: str | None = None
) -> Verification:
    """Runs every engine on the events; without any, on the test vectors that the build stored."""
    trigger = Trigger.open(trigger)
    if events is not None:
        return verify_sample(trigger, trigger.sample(events, codes, unit))
    stored = stored_vectors(trigger)
    verification = verify_sample(trigger, Sample((array_source(stored.codes, "the test vectors", holds_codes=True),)))
    outputs = trigger.emulator.run(stored.codes)
    answers = np.column_stack([outputs, outputs[:, [trigger.program.compared]] >= stored.thresholds])
    verification.checks["stored vectors"] = Check().extended((answers != stored.expected).any(axis=1))
    return verification


def stored_vectors(trigger: Trigger) -> Vectors:
    folder, inputs = trigger.folder / "hls" / "tb_data", len(trigger.inputs.fields)
    try:
        given, expected = (np.loadtxt(folder / name, np.int64, ndmin=2) for name in ("inputs.dat", "expected.dat"))
    except (OSError, ValueError) as error:
        raise InputError(f"{folder}: the test vectors cannot be read ({error}).") from None
    ports = trigger.program.threshold_ports
    if given.shape[1] != inputs + ports or expected.shape != (len(given), trigger.program.outputs + ports):
        raise InputError(f"{folder}: the test vectors are truncated, or belong to another trigger.")
    return Vectors(given[:, :inputs], given[:, inputs:], expected)


def verify_sample(trigger: Trigger, sample: Sample, new: bool = False) -> Verification:
    """Runs the firmware as it is on disk, in every back end that this machine can. `new` firmware is compiled first."""
    program, emulator, cut = trigger.program, trigger.emulator, trigger.thresholds[0]

    def check(engine: str) -> tuple[Check, int | None]:
        def differs(chunk: Chunk) -> np.ndarray:
            return bench.differs(make_vectors(program, chunk.codes, np.random.default_rng(0), cut, emulator))

        if new:
            BACK_ENDS[engine].compile(trigger.firmware)
        with BACK_ENDS[engine](trigger.firmware) as bench:
            chunks = sample.map(trigger.inputs, differs, f"{trigger.name}: {engine}")
            return reduce(Check.extended, chunks, Check()), bench.latency_cycles

    unverified = {engine: why for engine, back_end in BACK_ENDS.items() if (why := back_end.unavailable())}
    engines = [engine for engine in BACK_ENDS if engine not in unverified]
    checks, latencies = zip(*ordered_map(check, engines), strict=True)
    layer_checks, ties, surrogate = _compare_with_model(trigger, sample)
    return Verification(
        checks=dict(zip(engines, checks, strict=True)) | layer_checks,
        unverified=unverified,
        rtl_latency_cycles=next(filter(None, latencies), None),
        rounding_tie_events=ties,
        surrogate=surrogate,
    )


def _compare_with_model(trigger: Trigger, sample: Sample) -> tuple[dict[str, Check], int, MeasuredError | None]:
    """The layers that QKeras computes to the bit, the events with a rounding tie, and the surrogate's error."""
    checks: dict[str, Check] = {}
    tie_events, surrogate = 0, None
    program, detector, probes = trigger.program, trigger.detector, trigger.record.probes
    roundings = [step for step in program.operations if isinstance(step, Quantise) and step.rounding != "down"]
    wanted = [*(index for indices in probes.values() for index in indices), *(step.sources[0] for step in roundings)]
    reader = Probe(program, [*wanted, len(program.operations) - 1])
    for chunk in sample.map(trigger.inputs, lambda chunk: chunk.codes):
        for codes in np.split(chunk, range(_PROBED_EVENTS, len(chunk), _PROBED_EVENTS)):
            found = reader.codes(codes)
            halves = [(found[step.sources[0]], 1 << step.shift(*program.sources(step))) for step in roundings]
            ties = [(2 * (each % unit) == unit).any(axis=1) for each, unit in halves]
            tie_events += int(np.sum(np.any(ties, axis=0)))
            probed = {part: [reader.values(found, index) for index in indices] for part, indices in probes.items()}
            for name, differs in detector.differences(probed).items():
                checks[name] = checks.get(name, Check()).extended(differs)
            if surrogate is None:
                rows = np.random.default_rng(0).permutation(len(codes))[:_SURROGATE_EVENTS]
                some = {part: [values[rows] for values in each] for part, each in probed.items()}
                if reference := detector.head.reference(some):
                    outputs = reader.values(found, len(program.operations) - 1)[rows]
                    surrogate = MeasuredError.of(*reference, outputs)
    return checks, tie_events, surrogate


class Probe:
    """The emulator's results of several operations, by their numbers."""

    def __init__(self, program: Program, operations: list[int]) -> None:
        self._bounds = {index: program.bounds[index] for index in operations}
        self._emulator = Emulator(program, list(self._bounds))

    def codes(self, codes: np.ndarray) -> dict[int, np.ndarray]:
        ends = np.cumsum([bounds.size for bounds in self._bounds.values()])[:-1]
        return dict(zip(self._bounds, np.hsplit(self._emulator.run(codes), ends), strict=True))

    def values(self, found: dict[int, np.ndarray], index: int) -> np.ndarray:
        """One of those results as exact floats."""
        return np.ldexp(found[index], -self._bounds[index].fraction)
