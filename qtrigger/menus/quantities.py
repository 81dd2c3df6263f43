"""What a cut works with: sets of objects, their counts, sums and pairs, for a chunk of events at a time.

Arrays have events along their last axis. A missing number, such as the pT of an absent object, is NaN and fails
every comparison.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from qtrigger.events.layout import KINDS, LEPTON_SLOTS, SLOT_COUNT

COLLECTIONS = {kind: KINDS[kind] for kind in ("electron", "muon", "jet")} | {"lepton": LEPTON_SLOTS}


@dataclass(frozen=True)
class Scope:
    """The events as (events, 57) values, and the stored columns and scores that cuts name."""

    values: np.ndarray
    named: dict[str, np.ndarray]

    @cached_property
    def fields(self) -> np.ndarray:
        """Indexed (pT, eta or phi; slot; event)."""
        fields = np.empty((3, SLOT_COUNT, len(self.values)))
        # In pieces that stay in the cache.
        for start in range(0, len(self.values), 512):
            fields[:, :, start : start + 512] = self.values[start : start + 512].reshape(-1, SLOT_COUNT, 3).T
        return fields


@dataclass(frozen=True)
class Condition:
    """Booleans; or, if it depends on the threshold, levels: the highest threshold at which it holds."""

    holds: np.ndarray

    @property
    def varies(self) -> bool:
        return self.holds.dtype != bool

    @property
    def levels(self) -> np.ndarray:
        return self.holds if self.varies else np.where(self.holds, np.inf, -np.inf)

    def __and__(self, other: "Condition") -> "Condition":
        return self._joined(other, np.minimum)

    def __or__(self, other: "Condition") -> "Condition":
        return self._joined(other, np.maximum)

    def _joined(self, other: "Condition", join: np.ufunc) -> "Condition":
        return Condition(
            join(self.levels, other.levels) if self.varies or other.varies else join(self.holds, other.holds)
        )


@dataclass(frozen=True)
class Objects:
    """Those of some slots that meet a condition."""

    slots: range
    fields: np.ndarray
    chosen: Condition

    @staticmethod
    def of(scope: Scope, collection: str) -> "Objects":
        slots = COLLECTIONS[collection]
        fields = scope.fields[:, slots.start : slots.stop]
        return Objects(slots, fields, Condition(fields[0] > 0))

    def where(self, condition: Condition) -> "Objects":
        return Objects(self.slots, self.fields, self.chosen & condition)

    def ranks(self) -> np.ndarray:
        """From 1 by falling pT, and 0 for those that are not chosen."""
        chosen, pt = self.chosen.holds, self.fields[0]
        ranks = chosen.astype(np.int8)
        if self.slots != LEPTON_SLOTS:
            for slot in range(1, len(ranks)):
                ranks[slot] += ranks[slot - 1]
            return ranks * chosen
        for first, second in itertools.combinations(range(len(ranks)), 2):
            ahead = pt[first] >= pt[second]
            ranks[second] += ahead & chosen[first]
            ranks[first] += ~ahead & chosen[second]
        return ranks * chosen

    def field(self, field: int, rank: int) -> np.ndarray:
        found, wanted = np.full(self.fields.shape[2], np.nan), self.ranks() == rank
        for values, rows in zip(self.fields[field], wanted, strict=True):
            np.copyto(found, values, where=rows)
        return found

    def scalar_sum(self) -> np.ndarray:
        return reduce(np.add, self.fields[0] * self.chosen.holds)

    def at_least(self, count: int) -> Condition:
        """For objects that are chosen by the threshold: the level of the one in that place."""
        events = self.fields.shape[2]
        if not 1 <= count <= len(self.slots):
            return Condition(np.full(events, np.inf if count < 1 else -np.inf))
        best = np.full((count, events), -np.inf)
        for levels in self.chosen.levels:
            for held in best:
                held[:], levels = np.maximum(held, levels), np.minimum(held, levels)
        return Condition(best[-1])


@dataclass(frozen=True)
class Pairs:
    """A number for each pair of objects, and its event. A comparison holds if it does for any pair."""

    values: np.ndarray
    events: np.ndarray

    @staticmethod
    def of(measure: Callable[[np.ndarray, np.ndarray], np.ndarray], first: Objects, second: Objects) -> "Pairs":
        values, events = [np.empty(0)], [np.empty(0, np.int64)]
        for one, slot in enumerate(first.slots):
            rows = np.flatnonzero(first.chosen.holds[one])
            for other, partner in enumerate(second.slots):
                if partner > slot or (partner < slot and first is not second):
                    events.append(both := rows[second.chosen.holds[other, rows]])
                    values.append(measure(first.fields[:, one, both], second.fields[:, other, both]))
        return Pairs(np.concatenate(values), np.concatenate(events))

    def any(self, condition: Condition, count: int) -> Condition:
        found = np.full(count, -np.inf) if condition.varies else np.zeros(count, bool)
        np.maximum.at(found, self.events, condition.holds)
        return Condition(found)


def _delta_phi(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.abs((first[2] - second[2] + math.pi) % math.tau - math.pi)


def _mass(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.sqrt(2 * first[0] * second[0] * (np.cosh(first[1] - second[1]) - np.cos(first[2] - second[2])))


PAIR_MEASURES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "mass": _mass,
    "delta_eta": lambda first, second: np.abs(first[1] - second[1]),
    "delta_phi": _delta_phi,
    "delta_r": lambda first, second: np.hypot(first[1] - second[1], _delta_phi(first, second)),
}
