"""The column of a file that tells background (0) from signal (1), and the rows that it gives to each."""

from dataclasses import replace

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import simplified
from qtrigger.events.columns import LABEL_NAMES, OTHER_MEANINGS, Columns, Lists, is_none, listed
from qtrigger.events.reading import Reading
from qtrigger.events.selections import LabelledRows

_WAY_OUT = "If it is no such label, give --label another column, or none."
_PROBED_EVENTS = 10_000


def label_column(table: Columns, how: Reading) -> str | None:
    """The one that `how` names, or else the one with a usual name that is not among its features."""
    if is_none(how.label):
        return None
    if how.label and (how.requires_label or table.find(how.label)):
        return table.require(how.label)
    taken = set(map(simplified, (*how.columns, how.weights or "")))
    usual = [name for name in LABEL_NAMES if simplified(name) not in taken]
    # Only where it would choose the rows does a label have to be readable.
    looked_in = replace(table, unreadable=()) if how.rows == "all" else table
    found = [name for name in looked_in.of_role(set(usual) - {"y"}, _WAY_OUT) if _may_be_label(table, name)]
    if not found and "y" in usual and (name := table.find("y")) and _may_be_label(table, name):
        found = [name]
    if len(found) > 1:
        raise InputError(f"{table.origin}: the label could be any of {listed(sorted(found))}; name one with --label.")
    return found[0] if found else None


def _may_be_label(table: Columns, name: str) -> bool:
    """Under a name with other meanings, only whole numbers are; and y is a coordinate unless it is all 0 and 1."""
    if not table.has_one_an_event(name) or simplified(name) not in OTHER_MEANINGS:
        return table.has_one_an_event(name)
    values = head.values if isinstance(head := table.head(name, _PROBED_EVENTS), Lists) else head
    return bool(np.isin(values, (0, 1)).all() if simplified(name) == "y" else not (values * 1.0 % 1 > 0).any())


def labelled_rows(table: Columns | None, how: Reading, events: int | None = None) -> LabelledRows | None:
    """The rows that `how` asks for, or None if that is all of them. A signal's file may have any label but 0.

    `events` is how many there are, where the columns may differ in length.
    """
    if not table or how.rows == "all" or not (label := label_column(table, how)):
        return None
    reader, wanted = table.select([label]), int(how.rows == "signal")
    if events is not None and reader.count != events:
        raise InputError(f"{table.origin}: {label} has {reader.count:,} values for {events:,} events. {_WAY_OUT}")

    def of_chunk(start: int) -> np.ndarray:
        (column,) = reader.read(start, start + reader.chunk_events)
        if isinstance(column, Lists) and (column.counts != 1).any():
            raise InputError(f"{table.origin}: {label} holds a list in each event, not one number. {_WAY_OUT}")
        return (column.values if isinstance(column, Lists) else column).astype(np.float32)

    labels = np.concatenate([np.zeros(0, np.float32), *map(of_chunk, range(0, reader.count, reader.chunk_events))])
    if wanted and not how.requires_label and (labels > 0).all():
        return None
    if len(others := np.flatnonzero((labels != 0) & (labels != 1))):
        raise InputError(
            f"{table.origin}: {label} of event {others[0]:,} is {labels[others[0]]:g}; "
            f"a label is 0 for background or 1 for signal. {_WAY_OUT}"
        )
    rows = np.flatnonzero(labels == wanted)
    return LabelledRows(rows, reader.count, wanted) if len(rows) < reader.count else None
