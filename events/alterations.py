"""Changes to the objects of events: additions, smearing, a scale shift and a dead region.

Each takes and gives (events, 57) values, and keeps the objects of a kind in order of falling pT.
"""

import math
from collections.abc import Sequence

import numba
import numpy as np

from qtrigger.events.hashing import GOLDEN_STEP, scramble
from qtrigger.events.layout import FEATURE_COUNT, KINDS, SLOT_COUNT

ETA_LIMITS = {"met": 0.0, "electron": 2.5, "muon": 2.1, "jet": 4.0}
# For each slot, the first slot of its kind.
FIRST_SLOTS = np.array([slots.start for slots in KINDS.values() for _ in slots])
_PT_COLUMNS = np.arange(0, FEATURE_COUNT, 3)


def with_object(values: np.ndarray, kind: str, pt: np.ndarray | float, random: np.random.Generator) -> np.ndarray:
    """Adds an object in a random direction to each event. MET is replaced; if the slots are full, the softest goes."""
    events = _copy(values)
    added = np.empty((len(events), 3))
    added[:, 0] = pt
    added[:, 1] = random.uniform(-ETA_LIMITS[kind], ETA_LIMITS[kind], len(events))
    added[:, 2] = random.uniform(-math.pi, math.pi, len(events))
    last = KINDS[kind][-1]
    enters = (added[:, 0] > events[:, last, 0]) | (kind == "met")
    events[enters, last] = added[enters]
    return _ordered(events)


def with_random_objects(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Adds random objects, to make anomalies that favour no signal. Each added pT is uniform in its logarithm.

    Half gain one object of any kind, from 4 GeV to 8 TeV. The others gain softer ones, up to 200 GeV: a few of any
    kinds, or up to a full set of one kind. A few start from an empty event.
    """
    altered = np.array(values, np.float32)
    altered[random.random(len(altered)) < 0.05] = 0

    def add(rows: np.ndarray, kinds: np.ndarray, lowest_pt: float, highest_pt: float) -> None:
        for index, kind in enumerate(KINDS):
            chosen = rows[kinds == index]
            pt = np.exp(random.uniform(math.log(lowest_pt), math.log(highest_pt), len(chosen)))
            altered[chosen] = with_object(altered[chosen], kind, pt, random)

    hard, mixed, *alike = np.split(random.permutation(len(altered)), (np.array([8, 11, 12, 13]) * len(altered)) // 16)
    add(hard, random.integers(len(KINDS), size=len(hard)), 4.0, 8000.0)
    for rank in range(4):
        rows = mixed[: len(mixed) >> rank]
        add(rows, random.integers(len(KINDS), size=len(rows)), 4.0, 200.0)
    for index, (kind, chosen) in enumerate(zip(("electron", "muon", "jet"), alike, strict=True), 1):
        for rank in range(len(KINDS[kind])):
            rows = chosen[rank * len(chosen) // len(KINDS[kind]) :]
            add(rows, np.full(len(rows), index), 15.0 if kind == "jet" else 4.0, 200.0)
    return altered


def smeared(values: np.ndarray, strength: float, relative: bool, random: np.random.Generator) -> np.ndarray:
    """Each present pT becomes max(0, pT + strength N(0, 1)), or if `relative` max(0, pT (1 + strength N(0, 1)))."""
    return smeared_by_event(
        values, np.arange(len(values)), strength, relative, random.integers(1 << 64, dtype=np.uint64)
    )


def smeared_by_event(
    values: np.ndarray, numbers: np.ndarray, strength: float, relative: bool, key: np.uint64
) -> np.ndarray:
    """Like `smeared`, with random numbers that depend only on the key and each event's number, not on the chunking."""
    events = _copy(values)
    _smear(events.reshape(len(events), FEATURE_COUNT), numbers, _PT_COLUMNS, 3, strength, relative, key)
    return _ordered(events)


def features_smeared(
    values: np.ndarray, numbers: np.ndarray, strength: float, relative: bool, key: np.uint64, momenta: Sequence[int]
) -> np.ndarray:
    """Like `smeared_by_event`, for plain features. `momenta` are the places of those that are a pT."""
    features = np.array(values, np.float64, order="C")
    _smear(features, numbers, np.array(momenta), 1, strength, relative, key)
    return features


def features_scaled(values: np.ndarray, factor: float, momenta: Sequence[int]) -> np.ndarray:
    return values * np.where(np.isin(np.arange(values.shape[1]), momenta), factor, 1.0)


def scaled(values: np.ndarray, factor: float) -> np.ndarray:
    """Every pT multiplied by `factor`, as by a wrong calibration."""
    events = _copy(values)
    events[:, :, 0] *= factor
    return _ordered(events)


def with_dead_region(values: np.ndarray, eta: tuple[float, float], phi: tuple[float, float]) -> np.ndarray:
    """Objects in the region are lost, and their momentum goes missing. Phi runs upwards from `phi[0]` to `phi[1]`."""
    events = _copy(values)
    pt, etas, phis = np.moveaxis(events, 2, 0)
    lost = (pt > 0) & (etas >= eta[0]) & (etas < eta[1]) & ((phis - phi[0]) % math.tau < phi[1] - phi[0])
    lost[:, 0] = False
    hit = lost.any(axis=1)
    counted = lost[hit]
    counted[:, 0] = True
    missing = (counted * pt[hit] * np.exp(1j * phis[hit])).sum(axis=1)
    events[hit, 0, 0], events[hit, 0, 2] = np.abs(missing), np.angle(missing)
    events[lost] = 0
    return _ordered(events)


def _copy(values: np.ndarray) -> np.ndarray:
    return np.array(values, np.float32, order="C").reshape(len(values), SLOT_COUNT, 3)


def _ordered(events: np.ndarray) -> np.ndarray:
    sort_slots(events, FIRST_SLOTS)
    return events.reshape(len(events), FEATURE_COUNT)


@numba.njit(cache=True, nogil=True)
def _smear(
    values: np.ndarray,
    numbers: np.ndarray,
    momenta: np.ndarray,
    width: int,
    strength: float,
    relative: bool,
    key: np.uint64,
) -> None:
    """Smears in place. If a pT falls to 0 or below, it and the next `width - 1` values become 0."""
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
                values[event, column] = pt + strength * normal * (pt if relative else 1.0)
                if values[event, column] <= 0:
                    values[event, column : column + width] = 0


@numba.njit(cache=True, nogil=True)
def sort_slots(events: np.ndarray, first_slots: np.ndarray) -> None:
    for event in range(len(events)):
        for slot in range(SLOT_COUNT):
            at = slot
            while at > first_slots[slot] and events[event, at, 0] > events[event, at - 1, 0]:
                for field in range(3):
                    above = events[event, at - 1, field]
                    events[event, at - 1, field] = events[event, at, field]
                    events[event, at, field] = above
                at -= 1
