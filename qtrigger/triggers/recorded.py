"""Compares what the hardware recorded with what the emulator gives for the same events."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.results import Result
from qtrigger.events.formats import file_numbers
from qtrigger.events.samples import Events
from qtrigger.report.parts import Table
from qtrigger.triggers.trigger import Trigger

_LISTED_EVENTS = 50


@dataclass(frozen=True)
class Difference:
    """One event, numbered from 0: the emulator's integer score, and each side's score or fire bits."""

    event: int
    score: int
    emulated: int | float | list[int]
    recorded: int | float | list[int]


class Comparison(Result):
    passed: bool
    events: int
    differing: int
    differences: list[Difference]

    def tables(self) -> list[Table]:
        rows = [list(map(str, astuple(each))) for each in self.differences[:_LISTED_EVENTS]]
        note = "--json lists them all." if self.differing > _LISTED_EVENTS else ""
        return [Table("Events that differ", ["Event", "Score", "Emulated", "Recorded"], rows, note)] if rows else []


def compare_recorded(
    trigger: Trigger | str | Path,
    events: Events,
    *,
    scores: np.ndarray | str | Path | None = None,
    bits: np.ndarray | str | Path | None = None,
    thresholds: Sequence[int] = (),
    codes: bool = False,
    unit: str | None = None,
) -> Comparison:
    """Give `scores` or `bits`, with a row for each event, as an array, a .npy file or a text table.

    Scores are the integers of the score port or, if they are not whole, in the model's units. Bits have a column for
    each port from 0, and are judged at `thresholds`, or without those at the stored ones.
    """
    trigger = Trigger.open(trigger)
    sample = trigger.sample(events, codes, trigger.reading(unit))
    given = bits if scores is None else scores
    if given is None or (scores is not None and bits is not None):
        raise InputError("give the recorded scores or the recorded bits, one of the two.")
    origin = "the recording" if isinstance(given, np.ndarray) else str(given)
    recorded = given if isinstance(given, np.ndarray) else file_numbers(Path(given))
    if recorded.ndim not in (1, 2) or recorded.dtype.kind not in "biuf" or len(recorded) != sample.count:
        raise InputError(
            f"{origin}: needs a row of numbers for each of the {sample.count:,} events of {sample.name}; "
            f"it has shape {recorded.shape}."
        )
    recorded, cuts = recorded.reshape(len(recorded), -1), list(thresholds) or trigger.thresholds
    if not np.isfinite(recorded).all():
        raise InputError(f"{origin}: event {np.argwhere(~np.isfinite(recorded))[0, 0]:,} is not a finite number.")
    if recorded.shape[1] > (1 if bits is None else len(cuts)):
        most = "one column of scores" if bits is None else f"a column for each of at most {len(cuts)} thresholds"
        raise InputError(f"{origin}: has {recorded.shape[1]} columns; it takes {most}.")
    if bits is not None and not np.isin(recorded, (0, 1)).all():
        raise InputError(f"{origin}: fire bits are 0 or 1, in a column for each port.")

    emulator = trigger.emulator
    found = np.concatenate(
        list(sample.map(trigger.inputs, lambda chunk: emulator.scores(chunk.codes, threads=1), "scoring"))
    )
    if bits is not None:
        emulated, recorded = (found[:, None] >= cuts[: recorded.shape[1]]).astype(np.int64), recorded.astype(np.int64)
        differing = np.flatnonzero((emulated != recorded).any(axis=1))
    else:
        recorded = recorded[:, 0]
        emulated = found if (recorded % 1 == 0).all() else trigger.program.score_values(found)
        differing = np.flatnonzero(emulated != recorded)
    columns = (column.tolist() for column in (differing, found[differing], emulated[differing], recorded[differing]))
    differences = [Difference(*row) for row in zip(*columns, strict=True)]
    return Comparison(passed=not differences, events=sample.count, differing=len(differences), differences=differences)
