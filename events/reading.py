"""What a reader is told about a file that the file does not say itself."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from qtrigger.core.errors import InputError
from qtrigger.core.settings import Settings
from qtrigger.events.layout import ADC2021, FEATURE_COUNT, Layout

_UNITS = {"gev": "GeV", "mev": "MeV"}
Unit = Annotated[Literal["GeV", "MeV"], BeforeValidator(lambda unit: _UNITS.get(str(unit).lower(), unit))]
RowsRead = Literal["all", "background", "signal"]


class Collection(Settings):
    """The column of each field of a collection. An object is kept only if its `where` columns have the given values."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str | None] = Field(init=False)

    pt: str | None = None
    eta: str | None = None
    phi: str | None = None
    where: dict[str, float] = Field(default={})

    @property
    def columns(self) -> dict[str, str]:
        return {field: column for field, column in self.model_dump(exclude={"where"}).items() if column}


def _scalar(given: Any) -> Any:
    return {"value": given} if isinstance(given, str) else given


class Branches(Settings):
    """Where a file keeps its objects. Every other key names a collection, or gives the column of a scalar."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Annotated[Collection | None, BeforeValidator(_scalar)]] = Field(init=False)

    tree: str | None = None
    unit: Unit | None = None
    level1: bool = False
    met: Collection | None = None
    electron: Collection | None = None
    muon: Collection | None = None
    jet: Collection | None = None

    @property
    def collections(self) -> dict[str, Collection]:
        return {name: each for name, each in self if isinstance(each, Collection)}

    @model_validator(mode="after")
    def _whole_objects(self) -> Self:
        for name, each in self.collections.items():
            needed = ADC2021[name].fields if name in ADC2021 else () if "value" in each.columns else ("pt",)
            for field in needed:
                if field not in each.columns and (name, field) != ("met", "eta"):
                    raise ValueError(f"{name} needs a column for {field}")
        return self


@dataclass(frozen=True)
class Reading:
    """Objects are read through `branches`, and plain features from a table by the names in `columns`.

    `features` is their number, where it is known; at 0 no values are read at all. A flat array or table may be in the
    `layout`. A file that has none of the columns of `branches` is read as if there were none, unless the reading is
    `strict`. Besides the layout's, it is enough for a file to have one of the `collections`.

    `rows` says which rows of a file with a label are read. The `label` is a column's name, or "none"; a file that
    lacks it may have a usual one, unless the reading `requires_label`. The column of `weights` is no feature.
    With `mev_expected`, a file whose pT cannot be in GeV is read as MeV without being told.
    """

    objects: bool = True
    features: int | None = FEATURE_COUNT
    unit: str | None = None
    branches: Branches | None = None
    columns: tuple[str, ...] = ()
    label: str | None = None
    rows: RowsRead = "all"
    layout: Layout = ADC2021
    strict: bool = False
    collections: tuple[str, ...] = ()
    requires_label: bool = False
    weights: str | None = None
    mev_expected: bool = False

    def of_background(self, label: str | None = None) -> "Reading":
        """`label` is one that the user names now, so the files must have it."""
        named = replace(self, label=label, requires_label=True) if label else self
        return replace(named, rows="background")

    def of_signal(self, label: str | None = None) -> "Reading":
        return replace(self, label=label or self.label, rows="signal", strict=False, requires_label=False)

    def __post_init__(self) -> None:
        if self.unit and self.unit.lower() not in _UNITS:
            raise InputError(f"the unit of pT is GeV or MeV, not {self.unit}.")
        if self.unit and not self.objects and self.features != 0:
            raise InputError("plain features are taken in the units that they were trained in; leave out the unit.")
        object.__setattr__(self, "unit", self.unit and _UNITS[self.unit.lower()])


OBJECTS = Reading()
