"""Changes to the objects of events: additions, smearing, a scale shift and a dead region.

Each takes and gives rows of a layout, and keeps objects that were in order of falling pT in that order.
"""

import math
from collections.abc import Sequence

import numba
import numpy as np

from qtrigger.events.checks import sort_objects, sort_slots
from qtrigger.events.codes import InputFormat
from qtrigger.events.hashing import GOLDEN_STEP, scramble
from qtrigger.events.layout import FIELDS, Layout

_ETA_LIMITS = {"muon": 2.1, "tau": 2.1, "jet": 4.0}
_USUAL_ETA_LIMIT = 2.5


def with_object(
    values: np.ndarray, inputs: InputFormat, kind: str, pt: np.ndarray | float, random: np.random.Generator
) -> np.ndarray:
    """Adds an object in a random direction to each event. A sum is replaced; if the slots are full, the last goes.

    Its other fields, such as a quality, are those of another object of its kind, or else their highest values.
    """
    events, slots, places = _copy(values), inputs.slots[kind], inputs.slots.places[kind]
    limit = 0.0 if slots.kind == "sum" else _ETA_LIMITS.get(kind, _USUAL_ETA_LIMIT)
    drawn = {"pt": pt, "eta": random.uniform(-limit, limit, len(events))}
    drawn["phi"] = random.uniform(-math.pi, math.pi, len(events))
    added, at_pt = np.tile(inputs.values(inputs.high)[places[0]], (len(events), 1)), slots.fields.index("pt")
    if set(slots.fields) - set(FIELDS) and len(others := events[events[:, places[0, at_pt]] > 0][:, places[0]]):
        added[:] = others[random.integers(len(others), size=len(events))]
    for field in drawn.keys() & slots.fields:
        added[:, slots.fields.index(field)] = drawn[field]
    enters = (added[:, at_pt] > events[:, places[-1, at_pt]]) | (slots.kind == "sum")
    events[np.ix_(enters, places[-1])] = added[enters]
    sort_slots(events, places, at_pt, enters)
    return events


def with_random_objects(values: np.ndarray, inputs: InputFormat, random: np.random.Generator) -> np.ndarray:
    """Adds random objects, to make anomalies that favour no signal. Each added pT is uniform in its logarithm.

    Half gain one object of any kind, from 4 GeV to 8 TeV. The others gain softer ones, up to 200 GeV: a few of any
    kinds, or up to a full set of one kind. A few start from an empty event.
    """
    altered, layout = _copy(values), inputs.slots
    altered[random.random(len(altered)) < 0.05] = 0
    names = [slots.name for slots in layout.with_pt]

    def add(rows: np.ndarray, kinds: np.ndarray, lowest_pt: float, highest_pt: float) -> None:
        for index, kind in enumerate(names):
            chosen = rows[kinds == index]
            pt = np.exp(random.uniform(math.log(lowest_pt), math.log(highest_pt), len(chosen)))
            altered[chosen] = with_object(altered[chosen], inputs, kind, pt, random)

    # In sixteenths: 8 are hard, 3 are mixed, and 5 are shared among the kinds by their numbers of slots.
    shares = np.cumsum([0, *(max(slots.count // 3, 1) for slots in layout.objects)])
    total = max(shares[-1], 1)
    edges = np.array([8 * total, *(11 * total + 5 * shares[:-1])]) * len(altered) // (16 * total)
    hard, mixed, *alike = np.split(random.permutation(len(altered)), edges)
    add(hard, random.integers(len(names), size=len(hard)), 4.0, 8000.0)
    for rank in range(4):
        rows = mixed[: len(mixed) >> rank]
        add(rows, random.integers(len(names), size=len(rows)), 4.0, 200.0)
    for slots, chosen in zip(layout.objects, alike, strict=True):
        for rank in range(slots.count):
            rows = chosen[rank * len(chosen) // slots.count :]
            add(rows, np.full(len(rows), names.index(slots.name)), 15.0 if slots.name == "jet" else 4.0, 200.0)
    return altered


def smeared(
    values: np.ndarray, inputs: InputFormat, numbers: np.ndarray, strength: float, relative: bool, key: np.uint64
) -> np.ndarray:
    """Each present pT becomes max(0, pT + strength N(0, 1)), or if `relative` max(0, pT (1 + strength N(0, 1))).

    The random numbers depend only on the key and each event's number, not on the chunking.
    """
    events = _copy(values) if inputs.layout else np.array(values, np.float64, order="C")
    _smear(events, numbers, inputs.pt_columns, strength, relative, key)
    return _tidied(events, values, inputs.layout) if inputs.layout else events


def scaled(values: np.ndarray, inputs: InputFormat, factor: float) -> np.ndarray:
    """Every pT multiplied by `factor`, as by a wrong calibration."""
    events = _copy(values) if inputs.layout else np.array(values, np.float64)
    events[:, inputs.pt_columns] *= factor
    return events


def with_dead_region(values: np.ndarray, layout: Layout, eta: Sequence[float], phi: Sequence[float]) -> np.ndarray:
    """Objects in the region are lost, and their momentum joins the MET. Phi runs upwards from `phi[0]` to `phi[1]`.

    At Level 1 a tau is also a jet, so it adds nothing further to the MET.
    """
    events, missing = _copy(values), np.zeros(len(values), np.complex64)
    for slots in (slots for slots in layout.objects if set(FIELDS) <= set(slots.fields)):
        pt, etas, phis = (events[:, layout.columns(field, slots.name)] for field in FIELDS)
        lost = (pt > 0) & (etas >= eta[0]) & (etas < eta[1]) & ((phis - phi[0]) % math.tau < phi[1] - phi[0])
        events[:, layout.columns("pt", slots.name)] = np.where(lost, 0, pt)
        if slots.name != "tau" or "jet" not in layout:
            hit = lost.any(axis=1)
            missing[hit] += (lost[hit] * pt[hit] * np.exp(1j * phis[hit])).sum(axis=1)
    events = _tidied(events, values, layout)
    if len(met_phi := layout.columns("phi", "met")):
        hit, met = missing != 0, layout.columns("pt", "met")[0]
        total = missing[hit] + events[hit, met] * np.exp(1j * events[hit, met_phi[0]])
        events[hit, met], events[hit, met_phi[0]] = np.abs(total), np.angle(total)
    return events


def _copy(values: np.ndarray) -> np.ndarray:
    return np.array(values, np.float32, order="C").reshape(len(values), math.prod(values.shape[1:]))


def _tidied(events: np.ndarray, before: np.ndarray, layout: Layout) -> np.ndarray:
    """Clears the slots whose pT has fallen to 0, and sorts again. A hardware order that was not by pT stays."""
    collections = [
        (layout.columns("pt", each.name)[0], each.fields.index("pt"), each.count, len(each.fields), each.hardware_order)
        for each in layout.with_pt
    ]
    _tidy(events, before.reshape(events.shape), np.array(collections, np.int64).reshape(-1, 5))
    return events


@numba.njit(cache=True, nogil=True)
def _tidy(events: np.ndarray, before: np.ndarray, collections: np.ndarray) -> None:
    for event in range(len(events)):
        for number in range(len(collections)):
            leading, pt, count = collections[number, 0], collections[number, 1], collections[number, 2]
            width, hardware_order, by_pt = collections[number, 3], collections[number, 4], True
            for slot in range(count):
                at = leading + slot * width
                was = before[event, np.uint64(at)]
                if was > 0 and events[event, np.uint64(at)] == 0:
                    events[event, at - pt : at - pt + width] = 0
                if hardware_order and slot and was > before[event, at - width]:
                    by_pt = False
            sort_objects(events, event, leading, pt, count, width, by_pt)


@numba.njit(cache=True, nogil=True)
def _smear(
    values: np.ndarray, numbers: np.ndarray, momenta: np.ndarray, strength: float, relative: bool, key: np.uint64
) -> None:
    for event in range(len(values)):
        word, spare = scramble(key + np.uint64(numbers[event]) * GOLDEN_STEP), np.nan
        for column in momenta:
            pt = values[event, column]
            if pt > 0:
                normal, spare = spare, np.nan
                # Marsaglia's polar method, which makes two normal numbers from the two halves of a word.
                while np.isnan(normal):
                    word += GOLDEN_STEP
                    drawn = np.int64(scramble(word))
                    x, y = ((drawn >> 32) + 0.5) * 2.0**-31, (np.int32(drawn) + 0.5) * 2.0**-31
                    square = x * x + y * y
                    if square < 1:
                        scale = math.sqrt(-2 * math.log(square) / square)
                        normal, spare = x * scale, y * scale
                values[event, column] = max(pt + strength * normal * (pt if relative else 1.0), 0.0)
