"""What a reader is told about a file that the file does not say itself."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator, model_validator

from qtrigger.core.errors import InputError
from qtrigger.core.settings import Settings
from qtrigger.events.layout import FEATURE_COUNT, KINDS

_UNITS = {"gev": "GeV", "mev": "MeV"}
Unit = Annotated[Literal["GeV", "MeV"], BeforeValidator(lambda unit: _UNITS.get(str(unit).lower(), unit))]


class Collection(Settings):
    """The columns of one kind of object. An object is kept only if its `where` columns have the given values."""

    pt: str
    eta: str | None = None
    phi: str
    where: dict[str, float] = {}  # noqa: RUF012


class Branches(Settings):
    """Where a file keeps its objects. A kind that is left out stays empty."""

    tree: str | None = None
    unit: Unit | None = None
    level1: bool = False
    met: Collection | None = None
    electron: Collection | None = None
    muon: Collection | None = None
    jet: Collection | None = None

    @property
    def collections(self) -> dict[str, Collection]:
        return {kind: getattr(self, kind) for kind in KINDS if getattr(self, kind)}

    @model_validator(mode="after")
    def _eta_of_objects(self) -> "Branches":
        for kind, collection in self.collections.items():
            if kind != "met" and not collection.eta:
                raise ValueError(f"{kind} needs a column for eta")
        return self


@dataclass(frozen=True)
class Reading:
    """Objects are read through `branches`, and plain features from a table by the names in `columns`.

    `features` is their number, where it is known; at 0 no values are read at all. With `background_only`, a labelled
    table gives only its rows of label 0.
    """

    objects: bool = True
    features: int | None = FEATURE_COUNT
    unit: str | None = None
    branches: Branches | None = None
    columns: tuple[str, ...] = ()
    label: str | None = None
    background_only: bool = False

    def __post_init__(self) -> None:
        if self.unit and self.unit.lower() not in _UNITS:
            raise InputError(f"the unit of pT is GeV or MeV, not {self.unit}.")
        if self.unit and not self.objects and self.features != 0:
            raise InputError("plain features are taken in the units that they were trained in; leave out the unit.")
        object.__setattr__(self, "unit", self.unit and _UNITS[self.unit.lower()])


OBJECTS = Reading()
