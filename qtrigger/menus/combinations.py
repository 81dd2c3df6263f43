"""Compiled loops over each event's objects. Those of event e are index[starts[e]:starts[e + 1]].

Each does in one call what would be several of NumPy's, since threads trade the interpreter's lock at every call.
"""

import numba
import numpy as np

_compiled = numba.njit(cache=True, nogil=True)
# An unsigned place needs no test for counting from the end.
_place = np.uint64


@_compiled
def picked(values: np.ndarray, index: np.ndarray) -> np.ndarray:
    """values[index], which NumPy does only after widening and checking the index."""
    found = np.empty(len(index), values.dtype)
    for at in range(len(index)):
        found[at] = values[_place(index[at])]
    return found


@_compiled
def kept(values: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """values[keep], without a branch to mispredict."""
    found, size = np.empty(len(values) + 1, values.dtype), 0
    for at in range(len(values)):
        found[_place(size)] = values[at]
        size += keep[at]
    return found[:size] if 2 * size > len(values) else found[:size].copy()


@_compiled
def within(index: np.ndarray, values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Those of the index whose values lie in a closed range."""
    found, size = np.empty(len(index) + 1, index.dtype), 0
    for at in index:
        found[_place(size)] = at
        size += (low <= values[_place(at)]) & (values[_place(at)] <= high)
    return found[:size] if 2 * size > len(index) else found[:size].copy()


@_compiled
def starts_of(index: np.ndarray, event_of: np.ndarray, events: int) -> np.ndarray:
    starts = np.zeros(events + 1, np.int32)
    for at in range(len(index)):
        starts[_place(event_of[_place(index[at])] + 1)] = at + 1
    last = 0
    for event in range(events + 1):
        last = max(last, starts[event])
        starts[event] = last
    return starts


@_compiled
def falling(index: np.ndarray, event_of: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The index with each event's objects by falling value. Ties keep their order."""
    order = index.copy()
    for at in range(1, len(order)):
        moved, to = _place(order[at]), at
        while to:
            before = _place(order[_place(to - 1)])
            if not (values[before] < values[moved]) & (event_of[before] == event_of[moved]):
                break
            order[_place(to)] = before
            to -= 1
        order[_place(to)] = moved
    return order


@_compiled
def at_rank(
    order: np.ndarray, event_of: np.ndarray, values: np.ndarray, rank: int, events: int, absent: float
) -> np.ndarray:
    """The value of each event's object in that place of the order, from 1."""
    found = np.full(events, absent)
    # Going backwards, the last to be written is the first object that has rank - 1 others of its event before it.
    for at in range(len(order) - 1, rank - 2, -1):
        own = _place(order[_place(at)])
        event = event_of[own]
        far_enough = event == event_of[_place(order[_place(at - rank + 1)])]
        found[_place(event)] = values[own] if far_enough else found[_place(event)]
    return found


@_compiled
def tuple_count(events: np.ndarray, starts: np.ndarray) -> int:
    """How many objects those events have in all."""
    size = 0
    for event in events:
        size += starts[_place(event + 1)] - starts[_place(event)]
    return size


@_compiled
def extend_tuples(
    events: np.ndarray, first: np.ndarray, last: np.ndarray, starts: np.ndarray, identities: np.ndarray, rising: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each tuple with each further object of its event: the tuple's place, the object's, and their event.

    Tuples have one or two members, of identities `first` and `last`. If `rising`, the object must come after them.
    """
    found, size = np.empty((3, tuple_count(events, starts) + 1), np.int32), 0
    for row, event in enumerate(events):
        for at in range(starts[_place(event)], starts[_place(event + 1)]):
            found[0, _place(size)], found[1, _place(size)], found[2, _place(size)] = row, at, event
            identity = identities[_place(at)]
            size += identity > last[row] if rising else (identity != first[row]) & (identity != last[row])
    return found[0, :size], found[1, :size], found[2, :size]


@_compiled
def best_assignment(starts: np.ndarray, identities: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Over the ways to take a different object from each list, the highest of their lowest level.

    `starts` has a row for each list. Levels fall within an event, so of n lists only the first n objects can matter.
    """
    lists, events = starts.shape[0], starts.shape[1] - 1
    found, possible = np.full(events, -np.inf), np.ones(events, np.bool_)
    for row in range(lists):
        for each in range(events):
            possible[each] &= starts[row, each] < starts[row, each + 1]
    chosen, lowest = np.empty(lists, np.int64), np.full(lists + 1, np.inf)
    for event in np.flatnonzero(possible):
        depth, best = 0, -np.inf
        chosen[0] = starts[0, event] - 1
        while depth >= 0 and best < np.inf:
            chosen[depth] += 1
            at = chosen[depth]
            stop = min(starts[depth, event + 1], starts[depth, event] + lists)
            if at >= stop or min(lowest[depth], levels[at]) <= best:
                depth -= 1
                continue
            free = True
            for earlier in range(depth):
                free &= identities[chosen[earlier]] != identities[at]
            if not free:
                continue
            lowest[depth + 1] = min(lowest[depth], levels[at])
            if depth + 1 == lists:
                best = float(lowest[lists])
            else:
                depth += 1
                chosen[depth] = starts[depth, event] - 1
        found[event] = best
    return found


@_compiled
def raise_to(found: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    """numpy.fmax.at, without the interpreter's lock."""
    for at in range(len(places)):
        place = _place(places[at])
        found[place] = values[at] if values[at] > found[place] else found[place]


@_compiled
def add_looked_up(
    found: np.ndarray,
    codes: tuple[np.ndarray, np.ndarray],
    indexes: tuple[np.ndarray, np.ndarray],
    by_eta: np.ndarray,
    by_phi: np.ndarray,
    times_pt: bool,
) -> None:
    """For pairs of objects, whose codes are rows of (eta, phi, pT), adds two tables' entries for their differences."""
    first, second = codes
    for at in range(len(found)):
        one, other = _place(indexes[0][at]), _place(indexes[1][at])
        eta, phi = abs(first[one, 0] - second[other, 0]), abs(first[one, 1] - second[other, 1])
        value = by_eta[_place(min(eta, len(by_eta) - 1))] + by_phi[_place(min(phi, len(by_phi) - 1))]
        found[at] += value * first[one, 2] * second[other, 2] if times_pt else value


@_compiled
def rounded_roots(squares: np.ndarray, unit: float, precision: float) -> np.ndarray:
    return np.rint(np.sqrt(squares / unit) * precision) / precision
