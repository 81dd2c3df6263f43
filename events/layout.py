"""A layout: the slots that a trigger has for each collection of objects, and the fields of each slot."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from qtrigger.core.numerals import simplified

# The least value of some fields, by collection. An object below any of its floors is left out.
Floors = dict[str, dict[str, float]]
# Central NanoAOD keeps only these of the Level-1 objects.
NANOAOD_FLOORS: Floors = {
    "electron": {"pt": 10.0},
    "tau": {"pt": 24.0},
    "jet": {"pt": 30.0},
    "muon": {"pt": 3.0, "quality": 8.0},
}
NANOAOD_PREFIXES = {"electron": "L1EG", "muon": "L1Mu", "jet": "L1Jet", "tau": "L1Tau"}


def floors_of(floors: Floors, name: str) -> dict[str, float]:
    """Those of a collection, which may also go by NanoAOD's name for it, for one of its columns, or for its count."""
    spellings = {simplified(name.partition("_")[0]).removeprefix("n"), simplified(name).removesuffix("pt")}
    kinds = [kind for kind, prefix in NANOAOD_PREFIXES.items() if simplified(prefix) in spellings]
    return floors.get(name) or (floors.get(kinds[0], {}) if kinds else {})


@dataclass(frozen=True)
class Slots:
    """The slots of one collection. An absent object is all zero.

    A `sum`, such as MET or HT, has one slot, which is always filled. So has a `count`, whose one field is `value`.
    With `hardware_order`, Level-1 objects stay in the order that they come in; all others go by falling pT.
    `defaults` fill the fields that a file need not hold. With `raw_angles`, muons' angles are not those at the vertex.
    `floors` are those that the firmware applies, and `spare` of the slots are only there to make up for what they cut.
    """

    name: str
    count: int
    fields: tuple[str, ...]
    kind: Literal["objects", "sum", "count"] = "objects"
    hardware_order: bool = False
    raw_angles: bool = False
    defaults: dict[str, float] = field(default_factory=dict)
    floors: dict[str, float] = field(default_factory=dict)
    spare: int = 0

    @property
    def names(self) -> list[str]:
        numbers = range(1, self.count + 1) if self.kind == "objects" else [""]
        return [f"{self.name}{number}_{field}" for number in numbers for field in self.fields]


@dataclass(frozen=True)
class Layout:
    """An event is one row: collection after collection, slot after slot, field after field."""

    collections: tuple[Slots, ...]

    def __getitem__(self, name: str) -> Slots:
        return {slots.name: slots for slots in self.collections}[name]

    def __contains__(self, name: str) -> bool:
        return name in self.places

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Of the columns, and so of the firmware's ports."""
        return tuple(name for slots in self.collections for name in slots.names)

    @property
    def size(self) -> int:
        return len(self.names)

    @cached_property
    def places(self) -> dict[str, np.ndarray]:
        """The columns of each collection, indexed (slot, field)."""
        parts = np.split(np.arange(self.size), np.cumsum([len(slots.names) for slots in self.collections])[:-1])
        return {slots.name: part.reshape(slots.count, -1) for slots, part in zip(self.collections, parts, strict=True)}

    def columns(self, field: str, collections: str | Sequence[str] | None = None) -> np.ndarray:
        """The columns of that field in the named collections, or in all that have it."""
        names = [collections] if isinstance(collections, str) else collections
        found = [
            self.places[slots.name][:, slots.fields.index(field)]
            for slots in self.collections
            if field in slots.fields and (names is None or slots.name in names)
        ]
        return np.concatenate([np.zeros(0, np.int64), *found])

    @property
    def objects(self) -> list[Slots]:
        """The collections that can have any number of objects."""
        return [slots for slots in self.collections if slots.kind == "objects"]

    @property
    def with_pt(self) -> list[Slots]:
        """Those and the sums."""
        return [slots for slots in self.collections if slots.kind != "count"]

    def applies(self, floors: Floors) -> bool:
        """Whether a trigger scores events alike with and without the objects below those floors."""
        return all(
            slots.floors.get(field, 0) >= least
            for slots in self.collections
            for field, least in floors_of(floors, slots.name).items()
        )


# The 19 slots of the ADC2021 data set, which arrays and the synthetic generator use.
FIELDS = ("pt", "eta", "phi")
KINDS = {"met": range(0, 1), "electron": range(1, 5), "muon": range(5, 9), "jet": range(9, 19)}
SLOT_KINDS = tuple(kind for kind, slots in KINDS.items() for _ in slots)
SLOT_COUNT = len(SLOT_KINDS)
FEATURE_COUNT = SLOT_COUNT * len(FIELDS)
LEPTON_SLOTS = range(KINDS["electron"].start, KINDS["muon"].stop)
ADC2021 = Layout(
    (
        Slots("met", 1, FIELDS, "sum", defaults={"eta": 0.0}),
        *(Slots(kind, len(slots), FIELDS) for kind, slots in KINDS.items() if kind != "met"),
    )
)
FEATURE_NAMES = ADC2021.names
