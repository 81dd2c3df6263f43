"""Proof that the firmware, QKeras and the emulator agree on every bit, and a surrogate's error against PennyLane."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.parallel import ordered_map
from qtrigger.events.samples import Chunk, Events, Sample
from qtrigger.events.sources import array_source
from qtrigger.report.firmware import Verification
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.hls.library import LibraryHost
from qtrigger.toolchain.hls.simulation import CSimulator
from qtrigger.toolchain.lowering.word_lengths import MeasuredError
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.program.operations import Quantise
from qtrigger.toolchain.rtl.simulation import RtlSimulator, has_verilator
from qtrigger.toolchain.tools import Simulator
from qtrigger.toolchain.vectors import Vectors, make_vectors
from qtrigger.triggers.trigger import Trigger

LISTED_EVENTS = 20
_SURROGATE_EVENTS = 4096
_PROBED_EVENTS = 10_000


@dataclass
class _Differences:
    """One engine against the emulator. `first` numbers the first events that differ."""

    events: int = 0
    differing: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, differs: np.ndarray) -> None:
        self.first += (self.events + np.flatnonzero(differs))[: LISTED_EVENTS - len(self.first)].tolist()
        self.events += len(differs)
        self.differing += int(differs.sum())


@dataclass
class _Findings:
    checks: dict[str, _Differences]
    unverified: dict[str, str]
    rtl_latency_cycles: int | None = None
    rounding_tie_events: int = 0
    surrogate: MeasuredError | None = None

    def result(self) -> Verification:
        return Verification.model_validate(
            vars(self) | {"checks": {name: vars(each) for name, each in self.checks.items()}}
        )


def verify(
    trigger: Trigger | str | Path, events: Events | None = None, *, codes: bool = False, unit: str | None = None
) -> Verification:
    """Runs every engine on the events; without any, on the test vectors that the build stored."""
    trigger = Trigger.open(trigger)
    if events is None:
        stored = stored_vectors(trigger)
        sample = Sample((array_source(stored.codes, "the test vectors", holds_codes=True),))
    else:
        sample = trigger.sample(events, codes, unit)
    sample.require_features(len(trigger.inputs.fields), trigger.inputs.objects)
    verification = verify_firmware(trigger, sample)
    verify_models(trigger, sample, verification)
    if events is None:
        outputs = trigger.emulator.run(stored.codes)
        answers = np.column_stack([outputs, outputs[:, [trigger.program.compared]] >= stored.thresholds])
        verification.checks.setdefault("stored vectors", _Differences()).add((answers != stored.expected).any(axis=1))
    return verification.result()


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


def verify_firmware(trigger: Trigger, sample: Sample, make_library: Callable[[], None] = lambda: None) -> _Findings:
    """The C simulation, the emulator library and, where Verilator is present, the Verilog: all as they are on disk."""
    program, top, emulator = trigger.program, trigger.firmware_name, trigger.emulator
    verification = _Findings({}, {} if has_verilator() else {"rtl": "Verilator is not on PATH"})

    def library() -> Simulator:
        make_library()
        return LibraryHost(
            [trigger.folder / "emulator" / f"{trigger.name}.so"], program.bounds[0].size, program.outputs
        )

    def compare(engine: str, simulator: Simulator, chunk: Chunk) -> np.ndarray:
        vectors = make_vectors(program, chunk.codes, np.random.default_rng(0), trigger.thresholds[0], emulator)
        rows = simulator.run(vectors.codes, vectors.thresholds[:, : 0 if engine == "library" else None])
        if engine == "library":
            return (rows != vectors.expected[:, : program.outputs]).any(axis=1)
        if engine == "csim":
            return (rows != vectors.expected).any(axis=1)
        verification.rtl_latency_cycles = int(rows[0, -1])
        return (rows[:, :-1] != vectors.expected).any(axis=1) | (rows[:, -1] != rows[0, -1])

    def check(engine: str) -> _Differences:
        found = _Differences()
        with simulators[engine]() as simulator:
            for differs in sample.map(trigger.inputs, partial(compare, engine, simulator), f"{trigger.name}: {engine}"):
                found.add(differs)
        return found

    simulators: dict[str, Callable[[], Simulator]] = {
        "rtl": partial(RtlSimulator, trigger.folder / "rtl", top),
        "csim": partial(CSimulator, trigger.folder / "hls", top),
        "library": library,
    }
    engines = [engine for engine in simulators if engine not in verification.unverified]
    verification.checks |= zip(engines, ordered_map(check, engines), strict=True)
    return verification


def verify_models(trigger: Trigger, sample: Sample, verification: _Findings) -> None:
    """Adds the layers that a library computes to the bit, the count of rounding ties and the surrogate's error."""
    program, detector, probes = trigger.program, trigger.detector, trigger.record.probes
    roundings = [step for step in program.operations if isinstance(step, Quantise) and step.rounding != "down"]
    wanted = [*(index for indices in probes.values() for index in indices), *(step.sources[0] for step in roundings)]
    reader = Probe(program, [*wanted, len(program.operations) - 1])
    for chunk in sample.map(trigger.inputs, lambda chunk: chunk.codes):
        for codes in np.split(chunk, range(_PROBED_EVENTS, len(chunk), _PROBED_EVENTS)):
            found = reader.codes(codes)
            halves = [(found[step.sources[0]], 1 << step.shift(*program.sources(step))) for step in roundings]
            ties = [(2 * (each % unit) == unit).any(axis=1) for each, unit in halves]
            verification.rounding_tie_events += int(np.sum(np.any(ties, axis=0)))
            probed = {part: [reader.values(found, index) for index in indices] for part, indices in probes.items()}
            for name, differs in detector.differences(probed).items():
                verification.checks.setdefault(name, _Differences()).add(differs)
            if verification.surrogate is None:
                rows = np.random.default_rng(0).permutation(len(codes))[:_SURROGATE_EVENTS]
                some = {part: [values[rows] for values in each] for part, each in probed.items()}
                if reference := detector.head.reference(some):
                    outputs = reader.values(found, len(program.operations) - 1)[rows]
                    verification.surrogate = MeasuredError.of(*reference, outputs)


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
