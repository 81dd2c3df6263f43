"""Named columns of a file, whatever its format. A column has one number, or one list of numbers, for each event."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import simplified

CHUNK_EVENTS = 1 << 16
_PROBED_EVENTS = 1000
WEIGHT_NAMES = ("genWeight", "Event.Weight", "weight", "weights", "event_weight")
LABEL_NAMES = ("label", "labels", "class label", "signal", "is signal", "class", "target", "y")
# Of those, the names that may as well be those of measured values.
OTHER_MEANINGS = ("signal", "target", "y")
SCORE_NAMES = ("score", "scores", "anomaly score")
# The spellings of each number that identifies an event.
IDENTIFIER_NAMES = (
    ("run", "runNumber"),
    ("luminosityBlock", "lumi", "lumiBlock", "lumiSection"),
    ("event", "eventNumber"),
    ("orbitNumber", "orbit"),
    ("bunchCrossing", "bx", "bcid"),
)
PILEUP_NAMES = ("Pileup_nTrueInt", "PV_npvsGood", "PV_npvs", "Vertex_size", "pileup", "npv", "npu")


@dataclass(frozen=True)
class Lists:
    """A column with `counts[i]` of the `values` in event i."""

    counts: np.ndarray
    values: np.ndarray

    @property
    def events(self) -> np.ndarray:
        """The event of each value."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @property
    def highest(self) -> np.ndarray:
        """The highest value of each event, or NaN if it has none."""
        highest = np.full(len(self.counts), np.nan)
        np.fmax.at(highest, self.events, self.values)
        return highest


Column = np.ndarray | Lists


@dataclass(frozen=True)
class ColumnReader:
    """`read(start, stop)` gives some events of the chosen columns, in the order that they were asked for."""

    count: int
    read: Callable[[int, int], list[Column]]
    chunk_events: int = CHUNK_EVENTS


@dataclass(frozen=True)
class Columns:
    """The columns of the file `origin`, whose format is `kind`. `select(names)` gives a reader of some of them.

    `named` is false for a table with no header, whose columns are called by their numbers from 0. A file may say itself
    that its events are `synthetic`, or that its objects were `offline` ones or central NanoAOD's `reduced` ones.
    The `unreadable` columns hold text or arrays. Where blanks separate, the `names_may_be_prose`: a title's words.
    `aliases` lead from other names to the columns' own.
    """

    origin: str
    kind: str
    names: tuple[str, ...]
    select: Callable[[Sequence[str]], ColumnReader]
    named: bool = True
    synthetic: bool = False
    offline: bool = False
    reduced: bool = False
    unreadable: tuple[str, ...] = ()
    names_may_be_prose: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)

    def find(self, *candidates: str) -> str | None:
        """The column of the first candidate that is there. Without an exact match, case and punctuation are ignored."""
        for candidate in (self.aliases.get(name, name) for name in candidates):
            alike = self._by_simplified_name.get(simplified(candidate), [])
            found = [name for name in alike if name == candidate] or alike
            if len(found) > 1:
                raise InputError(f"{self.origin}: {candidate} could be any of the columns {listed(found)}.")
            if found:
                return found[0]
        return None

    @cached_property
    def _by_simplified_name(self) -> dict[str, list[str]]:
        return _by_simplified_name(self.names)

    def of_role(self, usual: Iterable[str], way_out: str) -> list[str]:
        """All the columns with one of those names, in any spelling. It is an error if one is unreadable."""
        keys = dict.fromkeys(map(simplified, usual))
        for name in (name for name in self.unreadable if simplified(name) in keys):
            raise InputError(f"{self.origin}: {name} holds text or arrays, and not one number an event. {way_out}")
        return [name for key in keys for name in self._by_simplified_name.get(key, [])]

    def head(self, name: str, events: int) -> Column:
        """The first events of one column."""
        reader = self.select([name])
        return reader.read(0, min(reader.count, events))[0] if reader.count else np.zeros(0)

    def holds_lists(self, name: str) -> bool:
        return isinstance(self.head(name, 1), Lists)

    def has_one_an_event(self, name: str) -> bool:
        """As a list of one number may be, going by the first events."""
        return not isinstance(head := self.head(name, _PROBED_EVENTS), Lists) or bool((head.counts == 1).all())

    def require(self, name: str) -> str:
        if found := self.find(name):
            return found
        if simplified(name) in map(simplified, self.unreadable):
            raise InputError(f"{self.origin}: {name} holds text or arrays, where numbers are needed.")
        near = difflib.get_close_matches(name, self.names, n=3)
        hint = f"The nearest are {listed(near)}" if near else f"It has {listed(self.names) or 'none'}"
        raise InputError(f"{self.origin}: has no column of numbers called {name}. {hint}.")


@lru_cache(maxsize=32)
def _by_simplified_name(names: tuple[str, ...]) -> dict[str, list[str]]:
    """Cached by the names and not by the file, since the files of a data set have the same thousands of columns."""
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(simplified(name), []).append(name)
    return found


def joined(parts: Sequence[Any]) -> Column:
    """Consecutive parts of one column as a whole. A single part is not copied."""
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], Lists):
        return Lists(np.concatenate([part.counts for part in parts]), np.concatenate([part.values for part in parts]))
    return np.concatenate(parts)


def is_none(given: object) -> bool:
    """Whether an option that names a column says to use no column."""
    return isinstance(given, str) and given.lower() == "none"


def is_like_weights(name: str) -> bool:
    """As mcWeight or sample_weight is, and weighted_eta is not."""
    return bool(re.search(r"weight(?!ed)|wgt", name, re.IGNORECASE))


def in_numbered_order(names: Sequence[str]) -> list[str] | None:
    """If the names differ only in their numbers, as x0, x1 and x10 do: the names by those numbers."""
    if len({re.sub(r"\d+", "0", name) for name in names}) > 1:
        return None
    return sorted(names, key=lambda name: list(map(int, re.findall(r"\d+", name))))


def listed(names: Iterable[str], most: int = 20) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def memory_reader(arrays: Sequence[np.ndarray]) -> ColumnReader:
    return ColumnReader(len(arrays[0]), lambda start, stop: [array[start:stop] for array in arrays])


def memory_columns(origin: str, kind: str, arrays: Mapping[str, np.ndarray]) -> Columns:
    return Columns(origin, kind, tuple(arrays), lambda names: memory_reader([arrays[name] for name in names]))


def side_by_side(columns: Columns, names: Sequence[str], found: Sequence[Any]) -> np.ndarray:
    """The columns `found` as one (events, columns) array of float64."""
    for name, column in zip(names, found, strict=True):
        if isinstance(column, Lists):
            raise InputError(f"{columns.origin}: {name} holds a list in each event, where one number is needed.")
    return np.column_stack(found).astype(np.float64, copy=False)
