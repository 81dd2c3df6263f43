"""Compiled loops over each event's objects. Those of event e are index[starts[e]:starts[e + 1]]."""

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
def at_rank(starts: np.ndarray, order: np.ndarray, values: np.ndarray, rank: int, absent: float) -> np.ndarray:
    """The value of each event's object in that place, from 1."""
    found = np.full(len(starts) - 1, absent)
    for event in range(len(found) if len(order) else 0):
        at = starts[event] + rank - 1
        value = values[_place(order[_place(min(at, len(order) - 1))])]
        found[event] = value if at < starts[event + 1] else absent
    return found


@_compiled
def extend_tuples(
    events: np.ndarray, taken: np.ndarray, starts: np.ndarray, identities: np.ndarray, rising: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each tuple with each further object of its event that is not in it yet: the tuple's and the object's places.

    `taken` has the identities of the tuples' members. If `rising`, the object must come after the last of them.
    """
    size = 1
    for event in events:
        size += starts[_place(event + 1)] - starts[_place(event)]
    tuples, objects, size = np.empty(size, np.int32), np.empty(size, np.int32), 0
    for row in range(len(events)):
        first, last = taken[0, row], taken[-1, row]
        for at in range(starts[_place(events[row])], starts[_place(events[row] + 1)]):
            tuples[_place(size)], objects[_place(size)] = row, at
            identity = identities[_place(at)]
            size += identity > last if rising else (identity != first) & (identity != last)
    return tuples[:size], objects[:size]


@_compiled
def best_assignment(starts: np.ndarray, identities: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Over the ways to take a different object from each list, the highest of their lowest level.

    `starts` has a row for each list. Levels fall within an event, so of n lists only the first n objects can matter.
    """
    lists, events = starts.shape[0], starts.shape[1] - 1
    found, possible = np.full(events, -np.inf), np.ones(events, np.bool_)
    for row in range(lists):
        for event in range(events):
            possible[event] &= starts[row, event] < starts[row, event + 1]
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
                best = lowest[lists]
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
def looked_up(
    first: np.ndarray,
    second: np.ndarray,
    first_index: np.ndarray,
    second_index: np.ndarray,
    by_eta: np.ndarray,
    by_phi: np.ndarray,
) -> np.ndarray:
    """For pairs of objects, whose (eta, phi) codes are the rows of `first` and `second`, the sum of two tables."""
    found = np.empty(len(first_index))
    for at in range(len(found)):
        one, other = _place(first_index[at]), _place(second_index[at])
        eta, phi = abs(first[one, 0] - second[other, 0]), abs(first[one, 1] - second[other, 1])
        found[at] = by_eta[_place(min(eta, len(by_eta) - 1))] + by_phi[_place(min(phi, len(by_phi) - 1))]
    return found
