"""Drops the objects that are below their floors, and moves the later ones up."""

import numpy as np

from qtrigger.core.fixed_point import FixedFormat
from qtrigger.events.layout import Slots
from qtrigger.models.floors import FloorCut
from qtrigger.toolchain.lowering.linear import affine, gather, multiply, narrow, selection, tabulate
from qtrigger.toolchain.program import Draft, Tensor

_LAYER = "floors"
_FLAG = FixedFormat(1, 0, signed=False)


def lower_floors(draft: Draft, cut: FloorCut) -> Tensor:
    """The codes that the model reads."""
    parts, columns = [], []
    for slots in cut.ports.slots.collections:
        places, own = cut.kept_places(slots), cut.model_inputs.slots.places[slots.name]
        if not slots.floors:
            parts.append(gather(draft, _LAYER, [draft.input], places.T.ravel()))
        elif cut.closes_gaps(slots):
            parts += _moved_up(draft, _passing(draft, cut, slots), places, len(own))
        else:
            slot_of = np.tile(np.arange(slots.count), places.shape[1])
            parts.append(multiply(draft, _LAYER, _passing(draft, cut, slots), draft.input, slot_of, places.T.ravel()))
        columns.append(own.T.ravel())
    return gather(draft, _LAYER, parts, np.argsort(np.concatenate(columns)))


def _passing(draft: Draft, cut: FloorCut, slots: Slots) -> Tensor:
    """1 for each slot that meets all its floors. Saturating `code - least + 1` to one bit is the comparison."""
    flags = [
        narrow(draft, _LAYER, affine(draft, _LAYER, [draft.input], selection(draft.input.size, at), 1 - least), _FLAG)
        for at, least in cut.least_codes(slots)
    ]
    together = affine(draft, _LAYER, flags, np.tile(np.eye(slots.count), (len(flags), 1)), 1 - len(flags))
    return narrow(draft, _LAYER, together, _FLAG)


def _moved_up(draft: Draft, passing: Tensor, places: np.ndarray, kept: int) -> list[Tensor]:
    """For each field, its values in the first `kept` objects that pass."""
    count = passing.size
    # A slot's key is the number of passing objects before it, plus `count` if it passes too.
    keys = affine(draft, _LAYER, [passing], np.triu(np.ones((count, count)), 1) + count * np.eye(count))
    source, target = np.nonzero(np.tril(np.ones((count, kept))))
    moves = tabulate(
        draft, _LAYER, keys, source, lambda key: 1.0 * (key == count + np.arange(kept)[:, None]), 0, target
    )
    fields = []
    for columns in places.T:
        moved = multiply(draft, _LAYER, moves, draft.input, np.arange(len(source)), columns[source])
        port = FixedFormat.holding(draft.input.bounds.low[columns[0]], draft.input.bounds.high[columns[0]])
        # At most one term of each sum is not 0, so this narrowing only tells the later steps the range.
        fields.append(narrow(draft, _LAYER, affine(draft, _LAYER, [moved], np.eye(kept)[target]), port))
    return fields
