"""Writes events as Global Trigger test vectors, with a trigger's fire bits among the seeds, for a test on a board."""

import gzip
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_file
from qtrigger.core.progress import log
from qtrigger.core.results import Result
from qtrigger.events.columns import listed
from qtrigger.events.formats import vectors
from qtrigger.events.hardware import global_trigger
from qtrigger.events.reading import Reading
from qtrigger.events.samples import Events, Sample, as_sample
from qtrigger.events.sources import Source
from qtrigger.events.weights import warn_of_unused_weights
from qtrigger.triggers.trigger import Trigger


class WrittenVectors(Result):
    """`fired` counts the rows that have each of the trigger's bits set."""

    events: int
    fired: dict[int, int]
    synthetic: bool


def write_vectors(
    events: Events,
    out: str | Path,
    *,
    trigger: Trigger | str | Path | None = None,
    first_bit: int | None = None,
    unit: str | None = None,
) -> WrittenVectors:
    """Run 3's form, gzipped if `out` ends in .gz. The trigger's stored thresholds fill the bits from `first_bit`."""
    if (trigger is None) != (first_bit is None):
        raise InputError("give a trigger together with --first-bit, the seed bit of its first threshold.")
    if trigger is None or first_bit is None:
        return save_vectors(as_sample(events, how=Reading(unit=unit)), Path(out))
    trigger = Trigger.open(trigger)
    if not trigger.record.thresholds or not trigger.inputs.layout:
        raise InputError(f"{trigger.folder}: needs a layout, and a stored threshold from `calibrate --save`.")
    if not 0 <= first_bit <= vectors.SEED_BITS - 1 - trigger.record.thresholds[-1].port:
        raise InputError(f"from bit {first_bit}, its ports would not lie within bits 0 to {vectors.SEED_BITS - 1}.")
    return save_vectors(trigger.sample(events, how=trigger.reading(unit)), Path(out), trigger, first_bit)


def save_vectors(sample: Sample, out: Path, trigger: Trigger | None = None, first_bit: int = 0) -> WrittenVectors:
    if sample.count > vectors.MAX_ROWS:
        raise InputError(f"{sample.name}: has {sample.count:,} events; test vectors hold {vectors.MAX_ROWS:,} at most.")
    warn_of_unused_weights([sample])
    fired = {first_bit + cut.port: 0 for cut in trigger.record.thresholds} if trigger else {}
    titles = "".join(title for mark, title in vectors.TITLES.items() if sample.marks[mark])
    with staged_file(out, lambda path: any(vectors.marks_of(path).values())) as staged:
        parts = (rows for pair in zip(sample.sources, sample.firsts, strict=True) for rows in _rows_of(*pair))
        _write(staged, parts, titles)
        if trigger:
            # The trigger scores what the board will get, which is rounded to the hardware's scales.
            rows, written = vectors.stored_rows(staged), as_sample(staged).for_inputs(trigger.inputs)
            scores = np.hstack(list(written.map(trigger.inputs, lambda chunk: trigger.emulator.scores(chunk.codes, 1))))
            seeds = np.unpackbits(rows.seeds, axis=1, bitorder="little")
            for bit in fired:
                seeds[:, bit] = scores >= trigger.thresholds[bit - first_bit]
                fired[bit] = int(seeds[:, bit].sum())
            _write(staged, [replace(rows, seeds=np.packbits(seeds, axis=1, bitorder="little"))], titles)
    return WrittenVectors(events=sample.count, fired=fired, synthetic=sample.synthetic)


def _rows_of(source: Source, first: int) -> Iterator[vectors.Rows]:
    """Run 3 test vectors stay as they are, with their seeds and all that qtrigger does not read."""
    is_vectors = source.columns and source.columns.kind == vectors.KIND
    if is_vectors and (rows := vectors.stored_rows(Path(source.name))).is_run3:
        yield rows
        return
    if not source.contents:
        raise InputError(f"{source.name}: holds no objects.")
    lacking = source.contents.lacking(global_trigger().slots)
    inputs = global_trigger().without({(name, field) for name, fields in lacking.items() for field in fields})
    if lacking:
        names = (f"{name} ({', '.join(lacking[name])})" if name in inputs.slots else name for name in lacking)
        log.warning(f"{source.name}: has no {listed(names)}, which are written as 0.")
    # A file with fewer slots than the hardware leaves the others empty.
    padded = tuple(replace(slots, spare=slots.count - 1) for slots in inputs.slots.collections)
    inputs = replace(inputs, layout=replace(inputs.slots, collections=padded))
    for chunk in Sample((source,)).map(inputs, lambda chunk: chunk, "writing"):
        codes = {
            (slots.name, field): chunk.codes[:, inputs.slots.columns(field, slots.name)]
            for slots in padded
            for field in slots.fields
        }
        yield vectors.packed_rows(codes, first)
        first += len(chunk.codes)


def _write(path: Path, parts: Iterable[vectors.Rows], titles: str) -> None:
    with gzip.open(path, "wt", compresslevel=4) if path.suffix.lower() == ".gz" else path.open("w") as file:
        file.write(titles)
        for rows in parts:
            file.writelines(vectors.row_lines(rows))
