"""What is checked of every user's objects before they are scored: the unit of pT, and the order of the slots."""

import numba
import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.alterations import FIRST_SLOTS, sort_slots
from qtrigger.events.codes import Field, InputFormat
from qtrigger.events.layout import SLOT_COUNT
from qtrigger.events.sources import Source

BEAM_ENERGY_GEV = 7000
_EVENTS_FOR_UNIT = 1000


def require_possible(values: np.ndarray, objects: bool, origin: str, first: int) -> None:
    """Refuses what digitising would refuse, in any format."""
    InputFormat((Field(1, 1.0),) * values.shape[1], objects).digitise(values, origin, first)


def cleaned(source: Source, first: int, values: np.ndarray) -> tuple[np.ndarray, int]:
    """Measured objects in GeV and in order, and how many events were out of order. Codes stay as they are."""
    if not source.external:
        return values, 0
    kept = np.int64 if source.holds_codes else np.float32 if values.dtype == np.float32 else np.float64
    values = np.ascontiguousarray(values, kept)
    unsorted = _count_unsorted(values, FIRST_SLOTS)
    if source.holds_codes:
        return values, unsorted
    if source.unit is None and not first:
        _require_gev(source.name, values[:_EVENTS_FOR_UNIT, 0::3])
    if unsorted or source.unit == "MeV":
        require_possible(values, True, source.name, first)
        values = values / np.tile([1000.0, 1.0, 1.0], SLOT_COUNT) if source.unit == "MeV" else values.copy()
        sort_slots(values.reshape(len(values), SLOT_COUNT, 3), FIRST_SLOTS)
    return values, unsorted


def _require_gev(origin: str, momenta: np.ndarray) -> None:
    present = np.sort(momenta[(momenta > 0) & (momenta < np.inf)])
    if len(present) and (median := present[(len(present) - 1) // 2]) > BEAM_ENERGY_GEV:
        raise InputError(
            f"{origin}: its median pT is {median:,.0f}, more than a beam carries in GeV, so it looks like MeV. "
            "Say which it is with --unit MeV or --unit GeV (in a recipe, data.unit)."
        )


@numba.njit(cache=True, nogil=True)
def _count_unsorted(values: np.ndarray, first_slots: np.ndarray) -> int:
    count = 0
    for event in range(len(values)):
        rises = False
        for slot in range(1, SLOT_COUNT):
            rises |= (slot > first_slots[slot]) & (values[event, 3 * slot] > values[event, 3 * slot - 3])
        count += rises
    return count
