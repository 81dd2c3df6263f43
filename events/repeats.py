"""Recognises events that were met before, by a digest of each, in whatever file and order they come.

Distinct events can be equal by chance, as empty crossings are. So each test weighs the matches that it finds against
how often events repeat within one file.
"""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numba
import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.hashing import GOLDEN_STEP, scramble

MOST_WITNESSES = 1 << 15
# A pass over several files keeps the digests of about this many events.
_SKETCHED_EVENTS = 500_000
# Matches count once they are this many times what chance gives, and more than a handful.
_TIMES_CHANCE, _HANDFUL = 8, 4
_WINDOW_EVENTS, _PREFIX_SHIFT = 4096, np.uint64(44)


def digests(rows: np.ndarray) -> np.ndarray:
    """64 bits for each row of codes, or of values, which count in single precision."""
    if rows.dtype.kind == "f":
        # Adding 0 turns -0 into 0.
        rows = (np.clip(rows, -1e30, 1e30).astype(np.float32) + np.float32(0)).view(np.int32)
    return _digests(np.ascontiguousarray(rows))


@numba.njit(cache=True, nogil=True)
def _digests(rows: np.ndarray) -> np.ndarray:
    factors, found = np.empty(rows.shape[1], np.uint64), np.empty(len(rows), np.uint64)
    for column in range(len(factors)):
        factors[column] = scramble(GOLDEN_STEP * np.uint64(column + 1))
    for event in range(len(rows)):
        total = GOLDEN_STEP
        for column in range(len(factors)):
            total += factors[column] * np.uint64(np.int64(rows[event, column]))
        found[event] = scramble(total)
    return found


@dataclass(frozen=True, eq=False)
class Witnesses:
    """The sorted digests of some distinctive events of a sample. Another event equals one of them by that `chance`.

    `pairs` is how many pairs of equal events there would be among as many events of that sample.
    """

    digests: np.ndarray
    chance: float
    pairs: float

    @staticmethod
    def of(rows: np.ndarray) -> "Witnesses":
        """From the fuller half of the events, those that occur once."""
        filled = np.count_nonzero(rows, axis=1)
        found, counts = np.unique(digests(rows)[filled >= np.median(filled)], return_counts=True)
        single = found[counts == 1]
        kept, pairs = min(MOST_WITNESSES / max(len(single), 1), 1.0), np.count_nonzero(counts == 2)
        # Good and Turing's estimate of how often a new event equals one that was seen once.
        return Witnesses(single[:MOST_WITNESSES], (2 * pairs + 1) / len(rows) * kept, (pairs + 1) * kept**2)

    def save(self, path: Path) -> None:
        np.savez(path, digests=self.digests, chance=self.chance, pairs=self.pairs)

    @staticmethod
    def parse(stored: bytes) -> "Witnesses":
        with np.load(io.BytesIO(stored)) as arrays:
            return Witnesses(arrays["digests"], float(arrays["chance"]), float(arrays["pairs"]))

    @cached_property
    def _prefixes(self) -> np.ndarray:
        """Rules out nearly every event with one look-up."""
        present = np.zeros(1 << 64 - int(_PREFIX_SHIFT), bool)
        present[self.digests >> _PREFIX_SHIFT] = True
        return present

    def appear_in(self, rows: np.ndarray) -> bool:
        """Whether a chunk, or a stretch of it, has more of them than chance explains."""
        found = digests(rows)
        places = np.flatnonzero(self._prefixes[found >> _PREFIX_SHIFT])
        _, firsts, _ = np.intersect1d(found[places], self.digests, return_indices=True)
        if len(firsts) <= _HANDFUL:
            return False
        windows = np.bincount(places[firsts] // _WINDOW_EVENTS)
        densest = found[windows.argmax() * _WINDOW_EVENTS :][:_WINDOW_EVENTS]
        for matches, events in ((len(firsts), found), (windows.max(), densest)):
            pairs = int(np.sum(np.unique(events, return_counts=True)[1] == 2))
            if matches > _HANDFUL + _TIMES_CHANCE * max(self.chance * len(events), _most_shared(self.pairs, pairs)):
                return True
        return False


def _most_shared(first_pairs: float, second_pairs: float) -> float:
    """About the most events that two samples share by chance, however they differ, from the equal pairs within each."""
    return 2 * math.sqrt(first_pairs * second_pairs)


def sketch(found: np.ndarray, total_events: int) -> np.ndarray:
    """The digests to keep of a sample of that size. Equal events are kept or dropped together."""
    return found[found % np.uint64(total_events // _SKETCHED_EVENTS + 1) == 0]


def require_distinct(sketches: Mapping[str, Sequence[np.ndarray]]) -> None:
    """It is an error if two of the named files share events, of those that each holds once."""
    if len(sketches) < 2:
        return
    tallies = [np.unique(np.concatenate(parts), return_counts=True) for parts in sketches.values()]
    singles = [found[counts == 1] for found, counts in tallies]
    within = [np.count_nonzero(counts == 2) + 1 for _, counts in tallies]
    found = np.concatenate(singles)
    order = np.argsort(found, kind="stable")
    files = np.repeat(np.arange(len(singles)), list(map(len, singles)))[order]
    again = np.flatnonzero(np.diff(found[order]) == 0)
    pairs = np.column_stack([files[again], files[again + 1]])
    for (first, second), matches in zip(*np.unique(pairs, axis=0, return_counts=True), strict=True):
        if matches > _HANDFUL + _TIMES_CHANCE * _most_shared(within[first], within[second]):
            names = list(sketches)
            raise InputError(
                f"{names[second]}: has events that {names[first]} has too, so they would count twice. "
                "Leave out the file that was copied or merged from the other."
            )
