"""Scores events with any of a trigger's engines."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qtrigger.core.cluster import cluster
from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_file
from qtrigger.events.samples import Events, Sample
from qtrigger.toolchain.back_ends import BACK_ENDS
from qtrigger.triggers.trigger import Trigger

ENGINES = ("emulator", "float", *BACK_ENDS)

# NumPy ignores what follows an array, so this marks a file as one that may be written again.
_SIGNATURE = b"\nscores written by qtrigger\n"


@dataclass(frozen=True)
class Scored:
    """How many events were scored, how many values lay past their field's range, and how many events came unsorted."""

    events: int
    saturated_values: int
    unsorted_events: int
    offline_objects: bool


@contextmanager
def engine_of(trigger: Trigger, engine: str) -> Iterator[Callable[[np.ndarray], np.ndarray]]:
    """A function from codes to scores in the model's units, or rows of several outputs. It runs on one core."""
    outputs = trigger.program.outputs

    def shaped(rows: np.ndarray) -> np.ndarray:
        return rows[:, :outputs] if outputs > 1 else rows[:, 0]

    def in_units(rows: np.ndarray) -> np.ndarray:
        return shaped(trigger.program.score_values(rows))

    if engine not in ENGINES:
        raise InputError(f"there is no engine {engine}; the engines are {', '.join(ENGINES)}.")
    if engine == "float":
        yield lambda codes: shaped(trigger.detector.outputs(codes))
    elif engine == "emulator":
        # It holds the trigger and not its compiled emulator, so it can be sent to a worker.
        yield lambda codes: in_units(trigger.emulator.run(codes, threads=1))
    else:
        with BACK_ENDS[engine](trigger.firmware) as bench:
            yield lambda codes: in_units(bench.run(codes, np.tile(trigger.thresholds, (len(codes), 1))))


def _chunks(
    trigger: Trigger, sample: Sample, engine: str, scheduler: str | None
) -> Iterator[tuple[np.ndarray, int, int]]:
    if scheduler and engine in BACK_ENDS:
        raise InputError(f"the {engine} engine runs on this machine only; leave out --scheduler.")
    with cluster(scheduler), engine_of(trigger, engine) as scores:
        yield from sample.map(
            trigger.inputs, lambda chunk: (scores(chunk.codes), chunk.saturated, chunk.unsorted), "scoring"
        )


def score(
    trigger: Trigger | str | Path,
    events: Events,
    *,
    engine: str = "emulator",
    codes: bool = False,
    unit: str | None = None,
    scheduler: str | None = None,
) -> np.ndarray:
    """One float64 score for each event of an array or of some files. With `codes`, they hold input codes."""
    trigger = Trigger.open(trigger)
    chunks = _chunks(trigger, trigger.sample(events, codes, unit), engine, scheduler)
    return np.concatenate([scores for scores, *_ in chunks])


def score_to_file(
    trigger: Trigger | str | Path,
    events: Events,
    out: str | Path,
    *,
    engine: str = "emulator",
    codes: bool = False,
    unit: str | None = None,
    scheduler: str | None = None,
) -> Scored:
    """Like `score`, but streams into a .npy file."""
    trigger = Trigger.open(trigger)
    sample = trigger.sample(events, codes, unit)
    saturated = unsorted = 0
    with staged_file(Path(out), _is_signed) as staged, staged.open("wb") as file:
        shape = (sample.count, *[trigger.program.outputs] * (trigger.program.outputs > 1))
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
        for scores, clipped, disordered in _chunks(trigger, sample, engine, scheduler):
            file.write(np.ascontiguousarray(scores, "<f8").data)
            saturated, unsorted = saturated + clipped, unsorted + disordered
        file.write(_SIGNATURE)
    return Scored(sample.count, saturated, unsorted, sample.offline)


def _is_signed(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(_SIGNATURE), 0))
        return file.read() == _SIGNATURE
