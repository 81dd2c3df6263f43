"""Whether a cut could decide otherwise if it also saw the objects below a file's floors.

It is settled from the cut alone, so it holds for any events. A cut that it cannot show to be safe counts as unsafe.
"""

import math
from collections.abc import Iterator

from qtrigger.events.layout import Floors
from qtrigger.menus.terms import LEPTONS, LOWER_BOUNDS, OBJECTS, CutTerm, pt_of

_Bounds = dict[str, float]


def soft_collections(term: CutTerm, floors: Floors) -> list[str]:
    """Those whose missing objects it may see. Its threshold must be fixed."""
    return sorted(set(_seen(term, floors, {})))


def floors_text(collections: list[str], floors: Floors) -> str:
    """The floors as a cut would ask for them."""
    conditions = {
        name: " and ".join(f"{field} >= {at:g}" for field, at in floors[name].items()) for name in collections
    }
    return ", ".join(f"{name}[{each}]" for name, each in conditions.items())


def _seen(term: CutTerm, floors: Floors, bounds: _Bounds) -> Iterator[str]:
    """Of objects, only those that meet the `bounds` can matter to what is done with them."""
    operation, parts = term.operation, term.parts
    if operation in ("collection", "column"):
        for name in LEPTONS if term.detail == "lepton" else (term.detail,):
            if any(bounds.get(field, -math.inf) < least for field, least in floors.get(name, {}).items()):
                yield name
    elif operation == "leading":
        # An object that is harder takes a place, whatever else it is.
        yield from _seen(parts[0], floors, {"pt": bounds.get("pt", -math.inf)})
    elif operation in ("where", "any"):
        condition, members = (parts[1], parts[:1]) if operation == "where" else (parts[0], parts[1:])
        for at, objects in enumerate(members):
            yield from _seen(objects, floors, _both(bounds, _bounds(condition, at)))
        for _, collection, _ in (each for each in condition.details("field") if each[2] == "position"):
            yield from _seen(CutTerm("collection", (), collection), floors, {"pt": math.inf})
        yield from _seen(condition, floors, {})
    elif operation in LOWER_BOUNDS and parts[0].operation == "ranked" and parts[1].operation == "constant":
        yield from _seen(parts[0].parts[0], floors, {"pt": parts[1].detail} if pt_of(parts[0]) else {})
    elif operation in LOWER_BOUNDS and [part.operation for part in parts] == ["column", "constant"]:
        yield from _seen(parts[0], floors, {"pt": parts[1].detail} if parts[0].detail.lower().endswith("_pt") else {})
    else:
        assert operation not in OBJECTS
        for part in parts:
            yield from _seen(part, floors, {})


def _both(first: _Bounds, second: _Bounds) -> _Bounds:
    return {field: max(first.get(field, -math.inf), second.get(field, -math.inf)) for field in first | second}


def _bounds(condition: CutTerm, member: int) -> _Bounds:
    """The least values of that member's fields in a row that meets the condition."""
    parts = condition.parts
    if condition.operation in ("and", "or"):
        each = [_bounds(part, member) for part in parts]
        pick = max if condition.operation == "and" else min
        return {field: pick(one.get(field, -math.inf) for one in each) for some in each for field in some}
    if condition.operation in (*LOWER_BOUNDS, "equal") and [part.operation for part in parts] == ["field", "constant"]:
        return {parts[0].detail[2]: parts[1].detail} if parts[0].detail[0] == member else {}
    return {}
