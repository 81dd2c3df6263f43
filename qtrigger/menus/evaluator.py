"""Works out the terms of cuts on a chunk of events, each only once however many seeds share it.

A missing number, such as the pT of an absent object, is NaN and fails every comparison. A condition gives booleans or,
if it depends on the threshold, levels: the highest threshold at which it holds.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from qtrigger.menus.combinations import at_rank, best_assignment, falling, kept, picked, raise_to, within
from qtrigger.menus.measures import measured
from qtrigger.menus.quantities import Scope, Selection, Tuples, spans, tuples_of
from qtrigger.menus.terms import THRESHOLD, CutTerm

MAX_CACHED_BYTES = 200_000_000

_ARITHMETIC = (np.add, np.subtract, np.multiply, np.divide, np.negative, np.absolute)
_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal)
_ELEMENTWISE: dict[str, Callable[..., Any]] = {each.__name__: each for each in (*_ARITHMETIC, *_COMPARISONS)}
_ELEMENTWISE["differs"] = lambda left, right: np.less(left, right) | np.greater(left, right)
_ELEMENTWISE["nonzero"] = lambda values: np.abs(values) > 0
_ELEMENTWISE["not"] = np.logical_not


@lru_cache(maxsize=4096)
def _window(condition: CutTerm) -> tuple[str, float, float] | None:
    """The field and its closed range, for the commonest condition: one field against a constant."""
    if [part.operation for part in condition.parts] != ["field", "constant"]:
        return None
    name, value = condition.parts[0].detail[2], condition.parts[1].detail
    ranges = {
        "less": (-math.inf, math.nextafter(value, -math.inf)),
        "less_equal": (-math.inf, value),
        "greater": (math.nextafter(value, math.inf), math.inf),
        "greater_equal": (value, math.inf),
    }
    return (name, *ranges[condition.operation]) if condition.operation in ranges else None


def _levels(condition: np.ndarray) -> np.ndarray:
    return np.where(condition, np.inf, -np.inf) if condition.dtype == bool else condition


@dataclass
class CutEvaluator:
    scope: Scope
    _cache: dict[Any, Any] = field(default_factory=dict)
    _cached_bytes: int = 0

    def of_events(self, term: CutTerm) -> np.ndarray:
        """A number, a decision or a level for each event."""
        with np.errstate(all="ignore"):
            found = self._value(term)
        return found if found.ndim else np.full(self.scope.events, found)

    def _cached(self, key: Any, work: Callable[[], Any]) -> Any:
        if (found := self._cache.get(key)) is None:
            found = work()
            if self._cached_bytes > MAX_CACHED_BYTES:
                self._cache, self._cached_bytes = {}, 0
            self._cache[key] = found
            self._cached_bytes += found.nbytes
        return found

    def _value(self, term: CutTerm, rows: Tuples | None = None) -> Any:
        """For each of the rows, or without any for each event."""
        if term.operation == "constant":
            return np.float64(term.detail)
        if rows is None:
            return self._cached(term.text, lambda: self._worked_out(term, None))
        if not term.of_rows:
            found = self._value(term)
            return picked(found, rows.events) if found.ndim else found
        if term.operation in ("measure", "nearest", "charges") and rows.key:
            return self._cached((rows.key, term.text), lambda: self._of_rows(term, rows))
        return self._worked_out(term, rows)

    def _for_each(self, term: CutTerm, rows: Tuples) -> np.ndarray:
        found = self._value(term, rows)
        return found if found.ndim else np.full(len(rows), found)

    def _worked_out(self, term: CutTerm, rows: Tuples | None) -> Any:
        operation, parts = term.operation, term.parts
        if operation in _ELEMENTWISE and term.varies:
            assert parts[1] == THRESHOLD
            number = self._value(parts[0], rows)
            return np.fmax(np.nextafter(number, -np.inf) if operation == "greater" else number, -np.inf)
        if operation in _ELEMENTWISE:
            return _ELEMENTWISE[operation](*[self._value(part, rows) for part in parts])
        if operation in ("and", "or"):
            values = [self._value(part, rows) for part in parts]
            if term.varies:
                return reduce(np.minimum if operation == "and" else np.maximum, map(_levels, values))
            return reduce(np.logical_and if operation == "and" else np.logical_or, values)
        return self._of_event(term) if rows is None else self._of_rows(term, rows)

    def _of_event(self, term: CutTerm) -> Any:
        scope = self.scope
        match term.operation:
            case "column" | "score":
                return scope.named[term.detail].astype(np.float64)
            case "entry":
                return scope.field(*term.detail)
            case "collection":
                return Selection.whole(scope, term.detail)
            case "any" | "highest":
                return self._over_tuples(term)
            case "distinct":
                return self._distinct([self._value(part) for part in term.parts], term.varies)
        objects: Selection = self._value(term.parts[0])
        match term.operation:
            case "where":
                return self._where(objects, term.parts[1])
            case "leading":
                ranks = np.arange(len(objects.index)) - objects.starts[objects.events]
                return Selection(scope, objects.collection, np.sort(objects.by_pt[ranks < term.detail]))
            case "count":
                return np.diff(objects.starts).astype(np.float64)
            case "sum":
                pt = picked(scope.field(objects.collection, "pt"), objects.index)
                return np.bincount(objects.events, pt, scope.events).astype(np.float64, copy=False)
            case "ranked":
                values = scope.field(objects.collection, term.detail[0])
                return at_rank(
                    objects.by_pt, scope.event_of(objects.collection), values, term.detail[1], scope.events, np.nan
                )
        least = min(term.detail, len(objects.index) + 1)
        if objects.levels is None:
            return np.diff(objects.starts) >= max(least, 0)
        if least < 1:
            return np.full(scope.events, np.inf)
        return at_rank(_by_level(objects), objects.events, objects.levels, least, scope.events, -np.inf)

    def _of_rows(self, term: CutTerm, rows: Tuples) -> np.ndarray:
        match term.operation:
            case "field":
                return rows.field(term.detail[0], term.detail[2])
            case "measure":
                return measured(term.detail[0], rows, term.detail[1])
            case "charges":
                same, members = term.detail
                first, *others = (rows.field(at, "charge") for at in members)
                products = [first * each for each in others]
                lowest = reduce(np.minimum, products)
                if same:
                    return lowest > 0
                return lowest < 0 if len(others) == 1 else (lowest < 0) & (products[0] * products[1] != 0)
        members, closest = [rows.selections[0], self._value(term.parts[0])], np.full(len(rows), -np.inf)
        for span in spans(members):
            pairs = tuples_of(members, False, span)
            raise_to(closest, pairs.places[0], -measured(term.detail, pairs, (0, 1)))
        return -closest

    def _where(self, objects: Selection, condition: CutTerm) -> Selection:
        if objects.levels is None and (window := _window(condition)):
            values = self.scope.field(objects.collection, window[0])
            return Selection(self.scope, objects.collection, within(objects.index, values, *window[1:]))
        holds, levels = self._for_each(condition, Tuples((objects,))), objects.levels
        if condition.varies:
            levels = holds if levels is None else np.minimum(levels, holds)
            holds = levels > -np.inf
        index = kept(objects.index, holds)
        return Selection(self.scope, objects.collection, index, None if levels is None else kept(levels, holds))

    def _tuples(self, term: CutTerm) -> Iterator[Tuples]:
        """All at once, to be shared with other seeds, unless they are too many."""
        members, key = [self._value(part) for part in term.parts[1:]], (term.detail, *term.parts[1:])
        parts = self._cached(("spans", *key), lambda: spans(members))
        if len(parts) == 1:
            yield self._cached(key, lambda: tuples_of(members, term.detail, parts[0], key))
        else:
            yield from (tuples_of(members, term.detail, span) for span in parts)

    def _over_tuples(self, term: CutTerm) -> np.ndarray:
        decides = term.operation == "any" and not term.varies
        found = np.zeros(self.scope.events, bool) if decides else np.full(self.scope.events, -np.inf)
        for rows in self._tuples(term):
            values = self._for_each(term.parts[0], rows)
            if term.varies:
                values = reduce(np.minimum, rows.levels(), _levels(values))
            raise_to(found, rows.events, values)
        return found

    def _distinct(self, members: list[Selection], varies: bool) -> np.ndarray:
        identities, levels, starts, first = [], [], [], 0
        for each in members:
            order = slice(None) if each.levels is None else _by_level(each)
            identities.append(each.identities[order])
            levels.append(np.full(len(each.index), np.inf) if each.levels is None else each.levels[order])
            starts.append(each.starts + first)
            first += len(each.index)
        found = best_assignment(np.array(starts), np.concatenate(identities), np.concatenate(levels))
        return found if varies else found > 0


def _by_level(objects: Selection) -> np.ndarray:
    """The places in the selection, by falling level within each event."""
    return falling(np.arange(len(objects.index), dtype=np.int32), objects.events, objects.levels)
