"""A cut once it is read: a tree of terms, whose text is the same wherever two cuts say the same thing.

| Gives | Operation (detail): parts |
|---|---|
| Objects | collection (name); where: objects, condition; leading (number): objects |
| A number | constant (value); threshold; column (name); score (trigger); entry (sum, field); count, sum: objects; |
|  | ranked (field, rank): objects; highest (unordered): number, objects...; NumPy's add, negative and so on |
| A number of each row | field (member, collection, field); measure (name, members); nearest (measure): objects |
| A condition | NumPy's less, equal and so on; differs; nonzero; and, or, not; at_least (number): objects; |
|  | any (unordered): condition, objects...; distinct: objects...; charges (same, members), of each row |

A row is one object inside brackets, or one tuple of objects inside `any`. Its objects are its members.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

LEPTONS = ("electron", "muon")
SUMS = ("met", "mht", "met_hf", "mht_hf", "ht", "sum_et", "ecal_et")
COUNTS = (
    "tower_count",
    *(f"min_bias_{side}{level}" for level in (0, 1) for side in ("plus", "minus")),
    *(f"muon_shower{kind}" for kind in range(3)),
)
OBJECTS = ("collection", "where", "leading")
LOWER_BOUNDS = ("greater", "greater_equal")
_OF_ROWS = ("field", "measure", "nearest", "charges")
_OVER_ROWS = ("where", "any", "highest")
_MEASURED_FIELDS = {
    "mass": ("eta", "phi"),
    "delta_r": ("eta", "phi"),
    "delta_eta": ("eta",),
    "delta_phi": ("phi",),
    "transverse_mass": ("phi",),
}
MEASURES = tuple(_MEASURED_FIELDS)
MAX_DEPTH = 200


@dataclass(frozen=True)
class CutTerm:
    """It `varies` if it depends on the threshold, and is `of_rows` if it has a value for each row."""

    operation: str = field(compare=False)
    parts: tuple["CutTerm", ...] = field(default=(), compare=False)
    detail: Any = field(default=None, compare=False)
    text: str = field(init=False)
    varies: bool = field(init=False, compare=False)
    of_rows: bool = field(init=False, compare=False)
    depth: int = field(init=False, compare=False)

    def __post_init__(self) -> None:
        operation, parts = self.operation, self.parts
        vars(self).update(
            text=f"{operation}:{self.detail!r}({','.join(part.text for part in parts)})",
            varies=operation == "threshold" or any(part.varies for part in parts),
            of_rows=operation in _OF_ROWS or (operation not in _OVER_ROWS and any(part.of_rows for part in parts)),
            depth=1 + max((part.depth for part in parts), default=0),
        )
        if self.depth > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} deep")

    def walk(self) -> Iterator["CutTerm"]:
        waiting = [self]
        while waiting:
            yield (term := waiting.pop())
            waiting += term.parts[::-1]

    def details(self, operation: str) -> set[Any]:
        return {term.detail for term in self.walk() if term.operation == operation}

    @property
    def collection(self) -> str:
        """Of objects, the collection that they are chosen from."""
        return self.detail if self.operation == "collection" else self.parts[0].collection


THRESHOLD = CutTerm("threshold")


def constant(value: float) -> CutTerm:
    return CutTerm("constant", (), float(value))


@lru_cache(maxsize=4096)
def with_threshold(term: CutTerm, threshold: float | None) -> CutTerm:
    """The same cut at one threshold, which is decided on booleans."""
    if not term.varies:
        return term
    assert threshold is not None
    if term == THRESHOLD:
        return constant(threshold)
    return CutTerm(term.operation, tuple(with_threshold(part, threshold) for part in term.parts), term.detail)


@lru_cache(maxsize=4096)
def needed_fields(term: CutTerm) -> frozenset[tuple[str, str]]:
    """The (collection, field) pairs that a file must have."""
    return frozenset(
        (each, "pt" if name == "position" else name)
        for collection, name in _fields(term, ())
        for each in (LEPTONS if collection == "lepton" else (collection,))
    )


def _fields(term: CutTerm, members: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    match term.operation:
        case "collection":
            yield term.detail, "pt"
        case "entry":
            yield term.detail
        case "field":
            yield term.detail[1:]
        case "ranked":
            yield term.collection, term.detail[0]
        case "measure":
            yield from ((members[at], name) for at in term.detail[1] for name in _MEASURED_FIELDS[term.detail[0]])
        case "nearest":
            yield from (
                (each, name) for each in (members[0], term.collection) for name in _MEASURED_FIELDS[term.detail]
            )
        case "charges":
            yield from ((members[at], "charge") for at in term.detail[1])
        case "where":
            members = (term.collection,)
        case "any" | "highest":
            members = tuple(part.collection for part in term.parts[1:])
    for part in term.parts:
        yield from _fields(part, members)


def least_passing(operation: str, bound: float) -> int:
    """The least integer that meets one of the `LOWER_BOUNDS`."""
    return math.floor(bound) + 1 if operation == "greater" else math.ceil(bound)


def thresholded(term: CutTerm) -> list[CutTerm]:
    """The comparisons of a number with the threshold."""
    return [each for each in term.walk() if THRESHOLD in each.parts]


def pt_of(number: CutTerm) -> str | None:
    """The collection whose pT this number is, if it is one."""
    match number.operation, number.detail:
        case ("entry", (collection, "pt")) | ("field", (_, collection, "pt")):
            return str(collection)
        case "ranked", ("pt", _):
            return number.collection
    return None
