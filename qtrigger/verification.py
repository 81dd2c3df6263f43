"""Proof that the firmware, QKeras and the emulator agree on every bit, and the surrogate's error against PennyLane."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.detector import NetworkHead, QuantumHead
from qtrigger.events.errors import InputError
from qtrigger.events.samples import Chunk, Sample
from qtrigger.events.sources import array_source
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.hls.library import LibraryHost
from qtrigger.toolchain.hls.simulation import CSimulator
from qtrigger.toolchain.operations import Quantise
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.rtl.simulation import RtlSimulator, has_verilator
from qtrigger.toolchain.vectors import Vectors, make_vectors
from qtrigger.trigger import Events, Trigger, as_sample

LISTED_EVENTS = 20
_SURROGATE_EVENTS = 4096


@dataclass
class Check:
    """One engine against the emulator. `first` numbers the first events that differ."""

    events: int = 0
    differing: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, differs: np.ndarray) -> None:
        self.first += (self.events + np.flatnonzero(differs))[: LISTED_EVENTS - len(self.first)].tolist()
        self.events += len(differs)
        self.differing += int(differs.sum())


@dataclass(frozen=True)
class SurrogateError:
    """The fixed-point score less the exact circuit's at the same angles, and that over score plus median score."""

    reference: str
    events: int
    rms: float
    largest: float
    relative_rms: float


@dataclass
class Verification:
    checks: dict[str, Check]
    unverified: dict[str, str]
    rtl_latency_cycles: int | None = None
    rounding_tie_events: int = 0
    surrogate: SurrogateError | None = None

    @property
    def passed(self) -> bool:
        return not any(check.differing for check in self.checks.values())

    def as_json(self) -> dict[str, Any]:
        checks = {name: vars(check) for name, check in self.checks.items()}
        return {
            "passed": self.passed,
            **vars(self),
            "checks": checks,
            "surrogate": self.surrogate and vars(self.surrogate),
        }


def verify(trigger: Trigger | str | Path, events: Events | None = None, *, codes: bool = False) -> Verification:
    """Runs every engine on the events; without any, on the test vectors that the build stored."""
    trigger = Trigger.open(trigger)
    if events is None:
        stored = stored_vectors(trigger)
        sample = Sample((array_source(stored.codes, "the test vectors", holds_codes=True),))
    else:
        sample = as_sample(events, codes)
    sample.require_features(len(trigger.inputs.fields), trigger.inputs.objects)
    verification = verify_firmware(trigger, sample)
    verify_models(trigger, sample, verification)
    if events is None:
        scores = trigger.emulator.scores(stored.codes)
        answers = np.column_stack([scores, scores[:, None] >= stored.thresholds])
        verification.checks.setdefault("stored vectors", Check()).add((answers != stored.expected).any(axis=1))
    return verification


def stored_vectors(trigger: Trigger) -> Vectors:
    folder, inputs = trigger.folder / "hls" / "tb_data", len(trigger.inputs.fields)
    try:
        given, expected = (np.loadtxt(folder / name, np.int64, ndmin=2) for name in ("inputs.dat", "expected.dat"))
    except (OSError, ValueError) as error:
        raise InputError(f"{folder}: the test vectors cannot be read ({error}).") from None
    ports = trigger.program.threshold_ports
    if given.shape[1] != inputs + ports or expected.shape != (len(given), 1 + ports):
        raise InputError(f"{folder}: the test vectors are truncated, or belong to another trigger.")
    return Vectors(given[:, :inputs], given[:, inputs:], expected)


def verify_firmware(trigger: Trigger, sample: Sample) -> Verification:
    """The C simulation, the emulator library and, where Verilator is present, the Verilog: all as they are on disk."""
    program, top = trigger.program, trigger.firmware_name
    verification = Verification({}, {})
    with ExitStack() as stack:
        csim = stack.enter_context(CSimulator(trigger.folder / "hls", top))
        library = stack.enter_context(
            LibraryHost([trigger.folder / "emulator" / f"{trigger.name}.so"], program.bounds[0].size)
        )
        rtl = stack.enter_context(RtlSimulator(trigger.folder / "rtl", top)) if has_verilator() else None
        if not rtl:
            verification.unverified["rtl"] = "Verilator is not on PATH"

        def run(chunk: Chunk) -> tuple[dict[str, np.ndarray], set[int]]:
            vectors = make_vectors(program, chunk.codes, np.random.default_rng(0), trigger.thresholds[0])
            differs = {
                "csim": (csim.run(vectors.codes, vectors.thresholds) != vectors.expected).any(axis=1),
                "library": library.run(vectors.codes, vectors.thresholds[:, :0])[:, 0] != vectors.expected[:, 0],
            }
            if not rtl:
                return differs, set()
            rows = rtl.run(vectors.codes, vectors.thresholds)
            late = rows[:, -1] != rows[0, -1]
            return differs | {"rtl": (rows[:, :-1] != vectors.expected).any(axis=1) | late}, {int(rows[0, -1])}

        for differs, latencies in sample.map(trigger.inputs, run, f"verifying {trigger.name}"):
            for engine, flags in differs.items():
                verification.checks.setdefault(engine, Check()).add(flags)
            verification.rtl_latency_cycles = max(latencies, default=None)
    return verification


def verify_models(trigger: Trigger, sample: Sample, verification: Verification) -> None:
    """Adds QKeras's layers, the count of rounding ties and the surrogate's error."""
    program, detector, taps = trigger.program, trigger.detector, trigger.record.taps
    networks = {
        "embedding": detector.front.embedding,
        "head": detector.head.network if isinstance(detector.head, NetworkHead) else None,
    }
    models = {}
    for part, network in networks.items():
        if network:
            from qtrigger.models.quantised import to_qkeras

            models[part] = to_qkeras(network)
    for number, codes in enumerate(sample.map(trigger.inputs, lambda chunk: chunk.codes)):
        verification.rounding_tie_events += int(_meets_tie(program, codes).sum())
        for part, model in models.items():
            given, *expected = tensor_values(program, taps[part], codes)
            outputs = model(given.astype(np.float32))
            for layer, (found, wanted) in enumerate(
                zip(outputs if isinstance(outputs, list) else [outputs], expected, strict=True), 1
            ):
                verification.checks.setdefault(f"qkeras {part}{layer}", Check()).add(
                    (np.asarray(found) != wanted).any(axis=1)
                )
        if number == 0 and isinstance(detector.head, QuantumHead):
            verification.surrogate = surrogate_error(program, taps["angles"][0], detector.head, codes)


def tensor_values(program: Program, operations: list[int], codes: np.ndarray) -> Iterator[np.ndarray]:
    """The emulator's result of each of the operations, as exact floats."""
    bounds = [program.bounds[index] for index in operations]
    parts = np.hsplit(Emulator(program, operations).run(codes), np.cumsum([each.size for each in bounds])[:-1])
    return (np.ldexp(part, -each.fraction) for part, each in zip(parts, bounds, strict=True))


def _meets_tie(program: Program, codes: np.ndarray) -> np.ndarray:
    """Which events have a value that lies exactly between two that a rounding can give."""
    ties = np.zeros(len(codes), bool)
    for operation in program.operations:
        if isinstance(operation, Quantise) and operation.rounding != "down":
            half = max((1 << operation.shift(*program.sources(operation))) >> 1, 0.5)
            ties |= (Emulator(program, operation.sources).run(codes) % (2 * half) == half).any(axis=1)
    return ties


def surrogate_error(
    program: Program, angles: int, head: QuantumHead, codes: np.ndarray, pennylane: bool = True
) -> SurrogateError:
    """Against PennyLane if it can hold the circuit, and otherwise against the exact tensor train."""
    circuit = head.train.circuit
    pennylane = pennylane and circuit.qubits <= 16
    most = min(_SURROGATE_EVENTS, (1 << 22) >> circuit.qubits) if pennylane else len(codes)
    turns, found = tensor_values(program, [angles, len(program.operations) - 1], codes[:: math.ceil(len(codes) / most)])
    if pennylane:
        from qtrigger.quantum.reference import reference_scores

        exact = reference_scores(circuit, head.parameters, np.pi * turns)
    else:
        exact = head.train.scores(head.parameters, np.pi * turns)
    errors = found[:, 0] - exact
    relative = errors / np.maximum(exact + np.median(exact), 1e-12)
    rms, relative_rms = (float(np.sqrt(np.mean(np.square(each)))) for each in (errors, relative))
    return SurrogateError(
        "PennyLane" if pennylane else "exact tensor train", len(exact), rms, float(np.abs(errors).max()), relative_rms
    )
