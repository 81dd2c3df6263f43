"""What is checked of every user's objects before they are scored: the unit of pT, and the order of the slots."""

import math
from itertools import pairwise

import numba
import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.codes import Field, InputFormat, as_floats, mev_scales
from qtrigger.events.layout import Layout

BEAM_ENERGY_GEV = 7000
EVENTS_FOR_UNIT = 1000
_LEAST_USUAL_MEV = 150


def require_possible(values: np.ndarray, layout: Layout | None, origin: str, first: int) -> None:
    """Refuses what digitising would refuse, in any format."""
    InputFormat((Field(1, 1.0),) * values.shape[1], layout).digitise(values, origin, first)


def cleaned(values: np.ndarray, layout: Layout, unit: str | None, origin: str, first: int) -> tuple[np.ndarray, int]:
    """Measured objects in GeV and in the layout's order, and how many events were out of it."""
    values = as_floats(values)
    unsorted, momenta = count_unsorted(values, layout), layout.columns("pt")
    if not first:
        _require_measured(origin, values[:EVENTS_FOR_UNIT], layout)
    if tells_unit(first, len(values)):
        require_unit(origin, values[:EVENTS_FOR_UNIT, momenta], unit)
    if unsorted or unit == "MeV":
        require_possible(values, layout, origin, first)
        values = values / mev_scales(layout.size, momenta) if unit == "MeV" else values.copy()
        for slots in (slots for slots in layout.objects if not slots.hardware_order):
            sort_slots(values, layout.places[slots.name], slots.fields.index("pt"), np.ones(len(values), bool))
    return values, unsorted


def tells_unit(first: int, events: int) -> bool:
    """Whether a chunk's unit is checked. Any long one is, since a file may be merged from others."""
    return not first or events >= EVENTS_FOR_UNIT


def looks_like_mev(momenta: np.ndarray) -> bool:
    """In GeV, most objects would carry more than a beam does; or some would, and hardly any would be soft."""
    present = np.sort(momenta[(momenta > 0) & (momenta < np.inf)])
    if not len(present):
        return False
    quartile, median = present[(len(present) - 1) // 4], present[(len(present) - 1) // 2]
    return bool(median > BEAM_ENERGY_GEV or (present[-1] > BEAM_ENERGY_GEV and quartile > _LEAST_USUAL_MEV))


def require_unit(origin: str, momenta: np.ndarray, unit: str | None) -> None:
    """Without a unit, the pT must be possible in GeV. In MeV, most objects must be hard enough to be measured."""
    present = momenta[momenta > 0]
    if unit is None and looks_like_mev(present):
        raise InputError(
            f"{origin}: its median pT is {np.median(present):,.0f} and its highest {present.max():,.0f}, more than a "
            "beam carries in GeV, so it looks like MeV. Say which it is with --unit MeV or --unit GeV (in a recipe, "
            "data.unit)."
        )
    if unit == "MeV" and len(present) and present.max() < BEAM_ENERGY_GEV and np.median(present) < 2 * _LEAST_USUAL_MEV:
        raise InputError(
            f"{origin}: its median pT is {np.median(present):.3g}, so it looks like GeV, where MeV is expected. To mix "
            "units, first write the files that are in MeV anew with `qtrigger data convert --unit MeV`."
        )


def _require_measured(origin: str, values: np.ndarray, layout: Layout) -> None:
    phi = values[:, layout.columns("phi")]
    if np.any(np.abs(phi) > 2 * math.tau) and np.all(values == np.round(values)):
        raise InputError(
            f"{origin}: holds only whole numbers, and a phi of {np.abs(phi).max():g}, so it looks like input codes. "
            "If it is, pass --codes."
        )


def count_unsorted(values: np.ndarray, layout: Layout) -> int:
    """The events in which a collection that goes by pT does not."""
    columns = [layout.columns("pt", slots.name) for slots in layout.objects if not slots.hardware_order]
    pairs = np.array([pair for each in columns for pair in pairwise(each)], np.int64).reshape(-1, 2)
    return _count_rises(values, pairs)


@numba.njit(cache=True, nogil=True)
def _count_rises(values: np.ndarray, pairs: np.ndarray) -> int:
    count = 0
    for event in range(len(values)):
        rises = False
        for pair in range(len(pairs)):
            rises |= values[event, np.uint64(pairs[pair, 1])] > values[event, np.uint64(pairs[pair, 0])]
        count += rises
    return count


@numba.njit(cache=True, nogil=True)
def sort_slots(events: np.ndarray, places: np.ndarray, pt: int, by_pt: np.ndarray) -> None:
    """Sorts one collection in place. Events that are not `by_pt` keep their order, and only close their gaps."""
    for event in range(len(events)):
        sort_objects(events, event, places[0, pt], pt, places.shape[0], places.shape[1], by_pt[event])


@numba.njit(cache=True, nogil=True, inline="always")
def sort_objects(events: np.ndarray, event: int, leading: int, pt: int, count: int, width: int, by_pt: bool) -> None:
    """The same for one event. The first object's pT is in column `leading`, and is field `pt` of its `width`."""
    for slot in range(1, count):
        at = leading + slot * width
        while at > leading:
            before = events[event, np.uint64(at - width)]
            if events[event, np.uint64(at)] <= before or (before > 0 and not by_pt):
                break
            for later in range(at - pt, at - pt + width):
                events[event, later - width], events[event, later] = events[event, later], events[event, later - width]
            at -= width
