"""The column of a file that tells background (0) from signal (1), and the rows that it gives to each."""

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import simplified
from qtrigger.events.columns import LABEL_NAMES, Columns, is_none, listed, side_by_side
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
    usual = set(map(simplified, LABEL_NAMES)) - set(map(simplified, (*how.columns, how.weights or "")))
    found = [name for name in table.names if simplified(name) in usual and not table.holds_lists(name)]
    # y is a coordinate, unless it holds only 0 and 1 and no other column could be the label.
    found = [name for name in found if simplified(name) != "y"] or [
        name for name in found if np.isin(np.asarray(table.head(name, _PROBED_EVENTS)), (0, 1)).all()
    ]
    if len(found) > 1:
        raise InputError(
            f"{table.origin}: the label could be any of {listed(found)}; name it in --label or data.label."
        )
    for name in table.text if how.rows != "all" and not found else ():
        if simplified(name) in usual:
            raise InputError(
                f"{table.origin}: {name} holds text; a label is 0 for background or 1 for signal. {_WAY_OUT}"
            )
    return found[0] if found else None


def labelled_rows(table: Columns | None, how: Reading, events: int | None = None) -> LabelledRows | None:
    """The rows that `how` asks for, or None if that is all of them. A signal's file may have any label but 0.

    `events` is the length of the array that the columns lie beside.
    """
    if not table or how.rows == "all" or not (label := label_column(table, how)):
        return None
    reader, wanted = table.select([label]), int(how.rows == "signal")
    if events is not None and reader.count != events:
        raise InputError(f"{table.origin}: {label} has {reader.count:,} values for {events:,} events. {_WAY_OUT}")
    chunks = (reader.read(start, start + reader.chunk_events) for start in range(0, reader.count, reader.chunk_events))
    labels = np.concatenate(
        [np.zeros(0, np.float32), *(side_by_side(table, [label], each)[:, 0].astype(np.float32) for each in chunks)]
    )
    if wanted and not how.requires_label and (labels > 0).all():
        return None
    if len(others := np.flatnonzero((labels != 0) & (labels != 1))):
        raise InputError(
            f"{table.origin}: {label} of event {others[0]:,} is {labels[others[0]]:g}; "
            f"a label is 0 for background or 1 for signal. {_WAY_OUT}"
        )
    rows = np.flatnonzero(labels == wanted)
    return LabelledRows(rows, reader.count, wanted) if len(rows) < reader.count else None
