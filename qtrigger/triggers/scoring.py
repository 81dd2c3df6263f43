"""Scores events with any of a trigger's engines."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qtrigger.core.cluster import cluster
from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_file
from qtrigger.events.extras import with_identifiers, with_places, with_roles
from qtrigger.events.samples import Chunk, Events, Sample
from qtrigger.toolchain.back_ends import BACK_ENDS
from qtrigger.triggers.score_files import TABLE_SUFFIXES, is_our_scores, write_array, write_table
from qtrigger.triggers.trigger import Trigger

ENGINES = ("emulator", "float", *BACK_ENDS)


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


def _chunks(trigger: Trigger, sample: Sample, engine: str, scheduler: str | None) -> Iterator[tuple[np.ndarray, Chunk]]:
    if scheduler and engine in BACK_ENDS:
        raise InputError(f"the {engine} engine runs on this machine only; leave out --scheduler.")
    with cluster(scheduler), engine_of(trigger, engine) as scores:
        # The codes stay behind, since they are most of what a worker would send back.
        yield from sample.map(
            trigger.inputs, lambda chunk: (scores(chunk.codes), replace(chunk, codes=np.empty(0))), "scoring"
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
    chunks = _chunks(trigger, trigger.sample(events, codes, trigger.reading(unit)), engine, scheduler)
    return np.concatenate([scores for scores, _ in chunks])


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
    """Like `score`, but streams into a .npy file, or a .parquet or .csv table with the fire bits and identifiers."""
    trigger, out = Trigger.open(trigger), Path(out)
    sample, is_table = trigger.sample(events, codes, trigger.reading(unit)), out.suffix.lower() in TABLE_SUFFIXES
    sample = with_roles(with_identifiers(with_places(sample)), trigger.reading()) if is_table else sample
    saturated = unsorted = 0

    def counted() -> Iterator[tuple[np.ndarray, Chunk]]:
        nonlocal saturated, unsorted
        for scores, chunk in _chunks(trigger, sample, engine, scheduler):
            saturated, unsorted = saturated + chunk.saturated, unsorted + chunk.unsorted
            yield scores, chunk

    with staged_file(out, is_our_scores) as staged:
        if is_table:
            columns = (chunk.extras | _score_columns(trigger, scores, sample.synthetic) for scores, chunk in counted())
            write_table(staged, [source.name for source in sample.sources], columns)
        else:
            outputs = trigger.program.outputs
            shape = (sample.count, outputs) if outputs > 1 else (sample.count,)
            write_array(staged, shape, (scores for scores, _ in counted()))
    return Scored(sample.count, saturated, unsorted, sample.offline)


def _score_columns(trigger: Trigger, scores: np.ndarray, synthetic: bool) -> dict[str, np.ndarray]:
    """The outputs, and a fire bit for each stored threshold."""
    program, outputs = trigger.program, scores.reshape(len(scores), -1).T
    columns = {f"score{at if len(outputs) > 1 else ''}": each for at, each in enumerate(outputs)}
    for cut in trigger.record.thresholds:
        columns[f"fire{cut.port}"] = (outputs[program.compared] >= cut.threshold * program.score_step).astype(np.uint8)
    return columns | ({"synthetic": np.ones(len(scores), np.uint8)} if synthetic else {})
