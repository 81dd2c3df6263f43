"""Input formats as people declare them, in a recipe or in a YAML file. The shipped ones are in this folder."""

import math
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from qtrigger.core.errors import InputError
from qtrigger.core.settings import Count, Positive, Settings
from qtrigger.core.yaml_files import checked, read_yaml
from qtrigger.events import codes
from qtrigger.events.layout import Layout, Slots

ShippedFormat = Literal["default", "cms-run3", "cms-ugt"]
SHIPPED_FORMATS = ("default", "cms-run3", "cms-ugt")
MAX_SLOTS = 256
# A port is called COLLECTION_FIELD, and with these that could be another port, or a word of Verilog or VHDL.
_RESERVED = {"in", "out", "std", "to", "shift", "rising", "numeric", "always", "join", "wait"}


def _not_reserved(name: str) -> str:
    if name in _RESERVED:
        raise ValueError("this name is taken in the firmware")
    return name


FieldName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9]*(_[a-z0-9]+)*$", max_length=40)]
CollectionName = Annotated[FieldName, AfterValidator(_not_reserved)]


class InputField(Settings):
    """An angle may give the `bins` of a full circle in place of its `step`. See `codes.Field` for `from_one`."""

    width: int = Field(ge=0, le=codes.MAX_FIELD_WIDTH)
    step: Positive = 1.0
    bins: Count | None = None
    signed: bool = False
    offset: float = 0.0
    from_one: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.signed and self.width == 0:
            raise ValueError("a field of width 0 is not sent, so it cannot be signed")
        if self.bins and self.step != 1:
            raise ValueError("give a step or bins, not both")
        if self.from_one and (self.signed or self.offset):
            raise ValueError("a field that counts from one is unsigned, and has no offset")
        return self

    def as_field(self) -> codes.Field:
        step = math.tau / self.bins if self.bins else self.step
        return codes.Field(self.width, step, self.signed, -step if self.from_one else self.offset, self.from_one)


class ScalarField(InputField):
    """An `energy`, such as HT, is encoded, smeared and scanned as a pT is."""

    energy: bool = False


class CollectionSettings(Settings):
    """What is left out is as in the format that this one starts from. No slots, or a field of null, removes it."""

    slots: int | None = Field(default=None, ge=0, le=MAX_SLOTS)
    sum: bool | None = None
    fields: dict[FieldName, InputField | None] = Field(default={})

    def changed(self, change: "CollectionSettings") -> "CollectionSettings":
        given = {key: value for key, value in vars(change).items() if value is not None}
        return self.model_copy(update=given | {"fields": self.fields | change.fields})


class LayoutChanges(Settings):
    """`fields` is short for those of `collections`. Objects below the `floors` are dropped before the model."""

    order: Literal["pt", "hardware"] | None = None
    collections: dict[CollectionName, CollectionSettings] = Field(default={})
    fields: dict[CollectionName, dict[FieldName, InputField | None]] = Field(default={})
    scalars: dict[CollectionName, ScalarField | None] = Field(default={})
    floors: dict[CollectionName, dict[FieldName, Positive]] = Field(default={})


class ObjectInputs(LayoutChanges):
    """Changes to a shipped `format`, or without one a whole layout."""

    format: ShippedFormat | None = None

    @model_validator(mode="after")
    def _makes_a_format(self) -> Self:
        layout = self.as_format().slots
        for name, least in self.floors.items():
            if name not in layout or layout[name].kind != "objects":
                raise ValueError(f"floors: {name} is not one of its collections of objects")
            if unknown := set(least) - {*layout[name].fields, *(["quality"] if name == "muon" else [])}:
                raise ValueError(f"floors: {name} has no field {min(unknown)}")
        return self

    def changed(self, change: LayoutChanges) -> "ObjectInputs":
        collections = dict(self.collections)
        shorthand = {name: CollectionSettings(fields=fields) for name, fields in change.fields.items()}
        for name, each in (*change.collections.items(), *shorthand.items()):
            collections[name] = collections.get(name, CollectionSettings()).changed(each)
        merged = {"scalars": self.scalars | change.scalars, "floors": self.floors | change.floors}
        return self.model_copy(update=merged | {"collections": collections, "order": change.order or self.order})

    def whole(self) -> "ObjectInputs":
        """The same layout, with nothing left to a shipped format."""
        return (_shipped(self.format) if self.format else ObjectInputs.model_construct()).changed(self)

    def as_format(self) -> codes.InputFormat:
        """What the model reads. Any `floors` come before that."""
        whole, parts = self.whole(), []
        for name, each in whole.collections.items():
            if each.slots is None and not each.sum:
                raise ValueError(f"{name} needs its number of slots, or `sum: true`")
            if each.slots != 0:
                fields = {field: given for field, given in each.fields.items() if given}
                kind: Any = "sum" if each.sum else "objects"
                parts.append(_part(name, 1 if each.sum else each.slots or 0, kind, fields, whole.order))
        for name, scalar in whole.scalars.items():
            if scalar:
                field, kind = ("pt", "sum") if scalar.energy else ("value", "count")
                parts.append(_part(name, 1, kind, {field: scalar}, whole.order))
        layout = Layout(tuple(slots for slots, _ in parts))
        if not layout.with_pt or layout.size > codes.MAX_FEATURES:
            raise ValueError(f"a layout needs a format or a collection, and has at most {codes.MAX_FEATURES:,} values")
        for names in ([slots.name for slots in layout.collections], layout.names):
            if twice := [name for name, count in Counter(names).items() if count > 1]:
                raise ValueError(f"two of its parts are called {twice[0]}")
        return codes.InputFormat(tuple(field for _, fields in parts for field in fields), layout)


def _part(
    name: str, count: int, kind: Any, fields: dict[str, InputField], order: str | None
) -> tuple[Slots, list[codes.Field]]:
    pt = fields.get("pt")
    if kind != "count" and (not pt or pt.signed or pt.offset or pt.width < 2):
        raise ValueError(f"{name} needs a pt field: unsigned, with at least 2 bits and no offset, so that 0 is absent")
    not_sent = {field: 0.0 for field, given in fields.items() if not given.width}
    slots = Slots(name, count, tuple(fields), kind, order == "hardware", defaults=not_sent)
    return slots, [given.as_field() for given in fields.values()] * count


@cache
def _shipped(name: str) -> ObjectInputs:
    return _read(Path(__file__).with_name(f"{name}.yaml"))


def _read(path: Path) -> ObjectInputs:
    document = read_yaml(path, "layout")
    for key in ("format", "order"):
        if isinstance(document.get(key), str):
            document[key] = document[key].lower()
    return checked(ObjectInputs, document, str(path))


def declared_inputs(name_or_file: str | Path, folder: Path = Path()) -> ObjectInputs:
    """A shipped format by its name, or a YAML file, whose path starts from `folder`."""
    if (name := str(name_or_file).lower()) in SHIPPED_FORMATS:
        return ObjectInputs.model_validate({"format": name})
    if not (path := folder / Path(name_or_file).expanduser()).is_file():
        raise InputError(f"{path}: no such file or input format. The shipped ones are {', '.join(SHIPPED_FORMATS)}.")
    return _read(path)


@cache
def shipped_format(name: str) -> codes.InputFormat:
    return _shipped(name).as_format()
