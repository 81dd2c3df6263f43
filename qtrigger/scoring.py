"""Scores events with any of a trigger's engines."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from qtrigger.events.errors import InputError
from qtrigger.events.samples import Sample
from qtrigger.outputs import staged_file
from qtrigger.toolchain.hls.simulation import CSimulator
from qtrigger.toolchain.rtl.simulation import RtlSimulator
from qtrigger.trigger import Events, Trigger, as_sample

Engine = Literal["emulator", "float", "csim", "rtl"]

# NumPy ignores what follows an array, so this marks a file as one that may be written again.
_SIGNATURE = b"\nscores written by qtrigger\n"


@dataclass(frozen=True)
class Scored:
    """How many events were scored, and how many of their values lay past their field's range."""

    events: int
    saturated_values: int


@contextmanager
def engine_of(trigger: Trigger, engine: Engine) -> Iterator[Callable[[np.ndarray], np.ndarray]]:
    """A function from codes to scores in the model's units, or rows of several outputs. It runs on one core."""
    program = trigger.program

    def shaped(rows: np.ndarray) -> np.ndarray:
        return rows[:, : program.outputs] if program.outputs > 1 else rows[:, 0]

    if engine not in get_args(Engine):
        raise InputError(f"there is no engine {engine}; the engines are {', '.join(get_args(Engine))}.")
    if engine == "float":
        yield lambda codes: shaped(trigger.detector.outputs(codes))
    elif engine == "emulator":
        emulator = trigger.emulator
        yield lambda codes: shaped(program.score_values(emulator.run(codes, threads=1)))
    else:
        kind, folder = (CSimulator, "hls") if engine == "csim" else (RtlSimulator, "rtl")
        with kind(trigger.folder / folder, trigger.firmware_name) as simulator:
            ports = program.threshold_ports
            yield lambda codes: shaped(
                program.score_values(simulator.run(codes, np.zeros((len(codes), ports), np.int64)))
            )


def _chunks(trigger: Trigger, sample: Sample, engine: Engine) -> Iterator[tuple[np.ndarray, int]]:
    sample.require_features(len(trigger.inputs.fields), trigger.inputs.objects)
    with engine_of(trigger, engine) as scores:
        yield from sample.map(trigger.inputs, lambda chunk: (scores(chunk.codes), chunk.saturated), "scoring")


def score(
    trigger: Trigger | str | Path, events: Events, *, engine: Engine = "emulator", codes: bool = False
) -> np.ndarray:
    """One float64 score for each event of an array or of some files. With `codes`, they hold input codes."""
    return np.concatenate([scores for scores, _ in _chunks(Trigger.open(trigger), as_sample(events, codes), engine)])


def score_to_file(
    trigger: Trigger | str | Path, events: Events, out: str | Path, *, engine: Engine = "emulator", codes: bool = False
) -> Scored:
    """Like `score`, but streams into a .npy file."""
    trigger, sample = Trigger.open(trigger), as_sample(events, codes)
    saturated = 0
    with staged_file(Path(out), _is_signed) as staged, staged.open("wb") as file:
        shape = (sample.count, *[trigger.program.outputs] * (trigger.program.outputs > 1))
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
        for scores, clipped in _chunks(trigger, sample, engine):
            file.write(np.ascontiguousarray(scores, "<f8").data)
            saturated += clipped
        file.write(_SIGNATURE)
    return Scored(sample.count, saturated)


def _is_signed(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(_SIGNATURE), 0))
        return file.read() == _SIGNATURE
